#include "app/cli/save.h"

#include "app/cli/input.h"
#include "data/analysis/merge/merge.h"
#include "data/formats/overwrite.h"
#include "data/util/error.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define SESSION "ticktree"
#define TRACE_LOG "trace-log"

static gboolean fail(const char *path, GError **error) {
    g_set_error(error, TT_ERROR, TT_ERROR_FAILED, _("Cannot add to “%s”: %s"), path,
                g_strerror(errno));
    return FALSE;
}

static const char *format_by_name(const char *path) {
    return g_str_has_suffix(path, ".log") ? TRACE_LOG : SESSION;
}

void tt_save_add_options(TtSaveOptions *options, const TtInvocation *invocation) {
    const GOptionEntry entries[] = {
        {"append", 'a', 0, G_OPTION_ARG_NONE, &options->append,
         N_("Add to the profile in the output file"), NULL},
        {"force", 0, 0, G_OPTION_ARG_NONE, &options->force,
         N_("Replace the output file even if it is not a profile"), NULL},
        G_OPTION_ENTRY_NULL,
    };
    tt_command_add_options(invocation, entries);
}

gboolean tt_save_as(const TtSession *session, const char *format, const char *path,
                    TtWriteOptions options, GError **error) {
    // A limit on file size then fails the write, and does not end the process.
    (void)signal(SIGXFSZ, SIG_IGN);
    g_autoptr(GPtrArray) notes = options.notes = g_ptr_array_new_with_free_func(g_free);
    if (!tt_formats_write(session, format, path, &options, error))
        return FALSE;
    for (guint i = 0; i < notes->len; i++)
        tt_say("%s", (const char *)notes->pdata[i]);
    return TRUE;
}

// The profile to add to, and the format to write it back in.
static TtSession *read_earlier(const char *path, const char **format, GError **error) {
    g_autoptr(TtSession) earlier = tt_formats_read(path, NULL, error);
    if (!earlier)
        return NULL;
    // A session's `info.format` does not tell: it names the format that it was first read from.
    const TtFormat *present = tt_formats_identify(path);
    *format = present ? present->name : "";
    if (g_str_equal(*format, SESSION) || g_str_equal(*format, TRACE_LOG))
        return g_steal_pointer(&earlier);
    g_set_error(error, TT_ERROR, TT_ERROR_UNSUPPORTED,
                _("Cannot add to “%s”: it is neither a Ticktree session nor a trace.log. Choose "
                  "another output."),
                path);
    return NULL;
}

// The session as a trace.log holds it, in ticks and without modules, so that it matches one.
static TtSession *as_trace_log(const TtSession *session, const char *path, GError **error) {
    int memory = memfd_create("trace.log", MFD_CLOEXEC);
    FILE *stream = memory < 0 ? NULL : fdopen(memory, "w");
    if (!stream) {
        fail(path, error);
        return NULL;
    }
    const TtFormat *format = tt_formats_find_writer(TRACE_LOG, NULL);
    const char *obstacle = tt_format_obstacle(format, session);
    g_autofree char *name = g_strdup_printf("/proc/self/fd/%d", memory);
    TtSession *log = NULL;
    if (obstacle)
        g_set_error_literal(error, TT_ERROR, TT_ERROR_UNSUPPORTED, obstacle);
    else if (format->write(session, stream, &(TtWriteOptions){0}, error) &&
             (fflush(stream) == 0 || fail(path, error)))
        log = tt_formats_read(name, NULL, error);
    fclose(stream);
    return log;
}

static gboolean add_to(const TtSession *session, const char *path, GError **error) {
    const char *format;
    g_autoptr(TtSession) earlier = read_earlier(path, &format, error);
    if (!earlier)
        return FALSE;
    gboolean is_log = g_str_equal(format, TRACE_LOG);
    if (is_log)
        tt_input_say_warnings(earlier);
    g_autoptr(TtSession) later =
        is_log ? as_trace_log(session, path, error) : tt_session_ref(session);
    g_autoptr(TtMerger) merger = tt_merger_new();
    if (!later || !tt_merger_add(merger, earlier, error) || !tt_merger_add(merger, later, error)) {
        g_prefix_error(error, _("Cannot add to “%s”. "), path);
        return FALSE;
    }
    g_autoptr(TtSession) sum = tt_merger_take(merger);
    // Of what a log leaves out, the sum has only its spread, which is not worth a note each time.
    (void)signal(SIGXFSZ, SIG_IGN);
    return tt_formats_write(sum, format, path, NULL, error);
}

// Opens and locks the file, creating it empty if need be. Returns -1 and sets errno on a failure.
static int lock(const char *path, struct stat *held) {
    for (;;) {
        int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
        if (file < 0)
            return -1;
        if (TEMP_FAILURE_RETRY(flock(file, LOCK_EX)) != 0 || fstat(file, held) != 0) {
            close(file);
            return -1;
        }
        // Whoever held the lock before has replaced the file, and the lock is on the old one.
        struct stat named;
        if (stat(path, &named) == 0 && named.st_dev == held->st_dev && named.st_ino == held->st_ino)
            return file;
        close(file);
    }
}

static gboolean is_stream(const char *path) {
    struct stat status;
    return g_str_equal(path, "-") || (stat(path, &status) == 0 && !S_ISREG(status.st_mode));
}

// `format` is for a new file.
static gboolean append(const TtSession *session, const char *format, const char *path,
                       GError **error) {
    if (is_stream(path))
        return tt_save_as(session, format, path, (TtWriteOptions){0}, error);
    struct stat held;
    int file = lock(path, &held);
    if (file < 0)
        return fail(path, error);
    gboolean saved = held.st_size > 0
                         ? add_to(session, path, error)
                         : tt_save_as(session, format, path, (TtWriteOptions){0}, error);
    if (!saved && held.st_size == 0 && !g_file_test(path, G_FILE_TEST_IS_SYMLINK))
        unlink(path);
    close(file);
    return saved;
}

gboolean tt_save_suggest_force(GError **error) {
    if (!g_error_matches(*error, TT_ERROR, TT_ERROR_REFUSED))
        return FALSE;
    g_autoptr(GError) refusal = g_steal_pointer(error);
    return tt_command_misuse(error, "%s %s", refusal->message,
                             _("To replace that file, add --force."));
}

void tt_save_mention_backup(const char *backup) {
    if (backup)
        tt_say(_("The earlier profile is kept as “%s”."), backup);
}

gboolean tt_save(const TtSession *session, const char *path, const TtSaveOptions *options,
                 GError **error) {
    if (options->append)
        return append(session, format_by_name(path), path, error);
    g_autofree char *backup = NULL;
    if (!tt_overwrite_check_save(path, options->force, &backup, error))
        return tt_save_suggest_force(error);
    if (!tt_save_as(session, format_by_name(path), path, (TtWriteOptions){.backup = backup}, error))
        return FALSE;
    if (!options->quiet)
        tt_save_mention_backup(backup);
    return TRUE;
}

gboolean tt_save_log(const TtSession *session, const char *path, GError **error) {
    g_autoptr(TtSession) log = as_trace_log(session, path, error);
    return log && append(log, TRACE_LOG, path, error);
}

gboolean tt_save_check_overwrite(const char *path, const TtSaveOptions *options, GError **error) {
    g_autofree char *backup = NULL;
    return options->append || tt_overwrite_check_save(path, options->force, &backup, error) ||
           tt_save_suggest_force(error);
}

gboolean tt_save_check(const char *path, GError **error) {
    if (g_str_equal(path, "-") && isatty(STDOUT_FILENO))
        return tt_command_misuse(error, _("This format is unfit for a terminal. Name a file with "
                                          "-o, or redirect the output."));
    return tt_formats_check_output(path, error);
}

static gboolean check_counts(const char *path, gboolean has_counts, GError **error) {
    return has_counts ||
           tt_command_misuse(error,
                             _("“%s” would be a trace.log, which is made of call counts, and "
                               "sampling has none. Choose a name that does not end in .log."),
                             path);
}

static gboolean check_units(const TtInfo *earlier, gboolean is_log, const char *unit,
                            GError **error) {
    TtInfo later = {.unit = unit, .ticks_per_second = earlier->ticks_per_second};
    if (g_str_equal(unit, TT_UNIT_NS) && is_log) {
        if (earlier->ticks_per_second <= 0)
            return tt_command_misuse(error, _("The frequency of its timer is unknown, so times "
                                              "cannot be added to it. Choose another output."));
        later.unit = TT_UNIT_TICKS;
    }
    return tt_merge_check_units(earlier, &later, error);
}

gboolean tt_save_check_sum(const char *path, const char *unit, gboolean has_counts,
                           GError **error) {
    struct stat status;
    if (is_stream(path) || stat(path, &status) != 0 || status.st_size == 0)
        return TRUE;
    const char *format;
    g_autoptr(TtSession) earlier = read_earlier(path, &format, error);
    if (!earlier)
        return FALSE;
    gboolean is_log = g_str_equal(format, TRACE_LOG);
    if (is_log && !check_counts(path, has_counts, error))
        return FALSE;
    if (!unit || check_units(&earlier->info, is_log, unit, error))
        return TRUE;
    g_prefix_error(error, _("Cannot add to “%s”. "), path);
    return FALSE;
}

gboolean tt_save_check_format(const char *path, gboolean has_counts, GError **error) {
    return !g_str_equal(format_by_name(path), TRACE_LOG) || check_counts(path, has_counts, error);
}

void tt_save_rescue(const TtSession *session) {
    const char *folders[] = {g_get_tmp_dir(), g_get_home_dir(), ".", "/var/tmp", "/dev/shm"};
    for (gsize i = 0; i < G_N_ELEMENTS(folders); i++) {
        g_autofree char *path = g_build_filename(folders[i], "rescued-XXXXXX.ticktree", NULL);
        int file = g_mkstemp(path);
        if (file < 0)
            continue;
        close(file);
        if (tt_save_as(session, SESSION, path, (TtWriteOptions){0}, NULL)) {
            tt_say(_("The recording was saved as “%s” instead."), path);
            return;
        }
        unlink(path);
    }
    tt_say(_("No other folder could take the recording either."));
}
