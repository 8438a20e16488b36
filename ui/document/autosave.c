#include "ui/document/autosave.h"

#include "data/formats/formats.h"
#include "ui/util/job.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/file.h>

// Writing takes at most one part in REST_FACTOR of the time.
enum { INTERVAL_MS = 5000, REST_FACTOR = 50, MAX_TITLE = 40 };

// Each autosave has a folder, which is locked for as long as its window lives.
struct TtAutosave {
    char *folder, *path;
    int lock;
    TtSession *waiting, *writing;
    gint64 began;
    guint timer;
    gboolean urgent, discarded;
};

static char *state_folder(const char *name) {
    return g_build_filename(g_get_user_state_dir(), "ticktree", name, NULL);
}

// Returns a descriptor that holds the lock, or -1.
static int lock_folder(const char *folder) {
    int lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) != 0) {
        close(lock);
        return -1;
    }
    return lock;
}

static char *file_name(const char *title) {
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *date = g_date_time_format(now, "%F %H-%M-%S");
    g_autofree char *brief = g_utf8_substring(title, 0, MIN(g_utf8_strlen(title, -1), MAX_TITLE));
    return g_strdelimit(g_strdup_printf("%s %s.ticktree", brief, date), "/", '-');
}

TtAutosave *tt_autosave_new(const char *title) {
    g_autofree char *parent = state_folder("unsaved");
    g_autofree char *name = file_name(title);
    TtAutosave *autosave = g_new0(TtAutosave, 1);
    autosave->folder = g_build_filename(parent, "XXXXXX", NULL);
    autosave->lock = g_mkdir_with_parents(parent, 0700) == 0 && g_mkdtemp(autosave->folder)
                         ? lock_folder(autosave->folder)
                         : -1;
    if (autosave->lock < 0)
        g_printerr("ticktree: %s: %s\n", parent, g_strerror(errno));
    autosave->path = g_build_filename(autosave->folder, name, NULL);
    return autosave;
}

static void delete_autosave(TtAutosave *autosave) {
    if (autosave->lock >= 0) {
        g_unlink(autosave->path);
        g_rmdir(autosave->folder);
        close(autosave->lock);
    }
    g_free(autosave->path);
    g_free(autosave->folder);
    g_free(autosave);
}

static gpointer write_copy(gpointer input, GCancellable *cancellable, GError **error) {
    TtAutosave *autosave = input;
    tt_formats_write(autosave->writing, "ticktree", autosave->path, NULL, error);
    return NULL;
}

static void start_writing(TtAutosave *autosave);

static gboolean on_rested(gpointer data) {
    TtAutosave *autosave = data;
    autosave->timer = 0;
    start_writing(autosave);
    return G_SOURCE_REMOVE;
}

static void written(gpointer owner, gpointer result, const GError *error) {
    TtAutosave *autosave = owner;
    gint64 cost_ms = (g_get_monotonic_time() - autosave->began) / 1000;
    g_clear_pointer(&autosave->writing, tt_session_unref);
    if (error)
        g_printerr("ticktree: %s\n", error->message);
    if (autosave->discarded)
        delete_autosave(autosave);
    else if (autosave->urgent)
        start_writing(autosave);
    else
        autosave->timer =
            g_timeout_add((guint)MAX(INTERVAL_MS, REST_FACTOR * cost_ms), on_rested, autosave);
}

static void start_writing(TtAutosave *autosave) {
    static const TtJob job = {write_copy, written, NULL, NULL};
    if (!autosave->waiting || autosave->writing || autosave->timer)
        return;
    autosave->writing = g_steal_pointer(&autosave->waiting);
    autosave->began = g_get_monotonic_time();
    tt_job_start_held(&job, autosave, autosave);
}

void tt_autosave_keep(TtAutosave *autosave, const TtSession *session, gboolean more_follows) {
    if (autosave->lock < 0)
        return;
    g_clear_pointer(&autosave->waiting, tt_session_unref);
    autosave->waiting = tt_session_ref(session);
    autosave->urgent = !more_follows;
    if (autosave->urgent)
        g_clear_handle_id(&autosave->timer, g_source_remove);
    start_writing(autosave);
}

void tt_autosave_discard(TtAutosave *autosave) {
    g_clear_handle_id(&autosave->timer, g_source_remove);
    g_clear_pointer(&autosave->waiting, tt_session_unref);
    autosave->discarded = TRUE;
    if (!autosave->writing)
        delete_autosave(autosave);
}

// Returns the new path, which no earlier file had, or NULL.
static char *move_to_recovered(const char *from, const char *name) {
    g_autofree char *folder = state_folder("recovered");
    g_autofree char *stem = g_strndup(name, strrchr(name, '.') - name);
    g_autofree char *to = g_build_filename(folder, name, NULL);
    g_mkdir_with_parents(folder, 0700);
    for (int number = 2; g_file_test(to, G_FILE_TEST_EXISTS); number++) {
        g_free(to);
        to = g_strdup_printf("%s/%s (%d).ticktree", folder, stem, number);
    }
    return g_rename(from, to) == 0 ? g_steal_pointer(&to) : NULL;
}

// An empty folder may be one that another window is about to lock, so it stays.
static void recover(const char *folder, GStrvBuilder *paths) {
    int lock = lock_folder(folder);
    if (lock < 0)
        return;
    gboolean had_files = FALSE;
    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
    for (const char *name; files && (name = g_dir_read_name(files)); had_files = TRUE) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_autofree char *kept = NULL;
        if (!g_str_has_suffix(name, ".ticktree")) // A write that was cut short.
            g_unlink(path);
        else if ((kept = move_to_recovered(path, name)))
            g_strv_builder_add(paths, kept);
    }
    if (had_files)
        g_rmdir(folder);
    close(lock);
}

GStrv tt_autosave_recover(void) {
    g_autofree char *parent = state_folder("unsaved");
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    g_autoptr(GDir) folders = g_dir_open(parent, 0, NULL);
    for (const char *name; folders && (name = g_dir_read_name(folders));) {
        g_autofree char *folder = g_build_filename(parent, name, NULL);
        recover(folder, paths);
    }
    return g_strv_builder_end(paths);
}
