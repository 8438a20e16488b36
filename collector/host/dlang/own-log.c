#include "collector/host/dlang/own-log.h"

#include "collector/host/dlang/log-names.h"
#include "collector/host/dlang/symbols.h"
#include "collector/host/patterns.h"
#include "collector/host/process/inspect.h"
#include "collector/host/process/preload.h"
#include "collector/host/process/spawn.h"
#include "collector/host/sample/sample.h"
#include "collector/library/dlang.h"
#include "data/formats/formats.h"
#include "data/model/copy.h"
#include "data/util/error.h"

#include <fcntl.h>
#include <glib/gi18n.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct {
    TtRecording recording;
    gint64 elapsed;
    TtPreload preload;
    int log;    // In memory; or -1.
    char *path; // Where a static program writes it instead, or NULL.
    gboolean asked_to_steer;
} Collector;

gboolean tt_dlang_needs_care(TtElf *program, const TtRecordOptions *options) {
    if (options->method == TT_METHOD_SAMPLE)
        return tt_dlang_writes_log(program) || tt_dlang_imports_hooks(program);
    return tt_inspect_takes_own_log(program, options->method);
}

// The functions that write the log and that read an earlier one. Old D runtimes give them C names.
static const struct {
    const char *pattern;
    int bound;
} openers[] = {
    {"_D2rt5trace*_sharedStaticDtor*FZv", 0},
    {"trace_term", 0},
    {"_D2rt5trace*11trace_mergeF*", 2},
    {"trace_merge", 2},
};

static void append_openers(GString *value, TtElf *program) {
    guint64 bounds[TT_DLANG_BOUNDS] = {0};
    guint count;
    const TtElfFunction *functions = tt_elf_functions(program, &count);
    for (const TtElfFunction *function = functions; function < functions + count; function++) {
        for (gsize i = 0; i < G_N_ELEMENTS(openers); i++) {
            if (g_pattern_match_simple(openers[i].pattern, function->symbol)) {
                bounds[openers[i].bound] = function->address;
                bounds[openers[i].bound + 1] = function->address + function->size;
            }
        }
    }
    for (gsize i = 0; i < G_N_ELEMENTS(bounds); i++)
        g_string_append_printf(value, "%" G_GINT64_MODIFIER "x ", bounds[i]);
}

// With a `log` of -1, the program's log is discarded.
static GStrv divert(const TtCommand *command, TtElf *program, const TtPreload *preload, int log) {
    GStrv environment = command->environment ? g_strdupv(command->environment) : g_get_environ();
    const char *theirs = g_environ_getenv(environment, "LD_PRELOAD");
    g_autofree char *libraries =
        g_strconcat(preload->dlang.path, theirs ? ":" : NULL, theirs, NULL);
    g_autoptr(GString) value = g_string_new(NULL);
    append_openers(value, program);
    if (log >= 0)
        g_string_append_printf(value, "/proc/%d/fd/%d", getpid(), log);
    environment = g_environ_setenv(environment, "LD_PRELOAD", libraries, TRUE);
    return g_environ_setenv(environment, TT_DLANG_VARIABLE, value->str, TRUE);
}

static gboolean is_running(TtRecording *recording) {
    return tt_recording_get_status(recording) == -1;
}

static gboolean finish(TtRecording *recording, GError **error) {
    Collector *self = (Collector *)recording;
    self->elapsed = (g_get_real_time() - recording->started) * 1000;
    // A program that runs on will write there yet, so the file has to stay private.
    if (self->path && !is_running(recording)) {
        self->log = open(self->path, O_RDONLY | O_CLOEXEC);
        unlink(self->path);
    }
    return TRUE;
}

static void reset(TtRecording *recording) {
    ((Collector *)recording)->asked_to_steer = TRUE;
}

static void set_paused(TtRecording *recording, gboolean paused) {
    reset(recording);
}

static TtBuilder *read_log(Collector *self) {
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", self->log);
    gboolean ended = !is_running(&self->recording);
    g_autoptr(TtSession) log = ended ? tt_formats_read(path, NULL, NULL) : NULL;
    TtBuilder *builder = log ? tt_copy_begin(log) : tt_builder_new(TT_UNIT_TICKS);
    for (TtId id = 0; log && id < log->functions->len; id++)
        tt_copy_function(builder, tt_session_function(log, id));
    if (log)
        g_array_append_vals(tt_builder_session(builder)->edges, log->edges->data, log->edges->len);
    else if (ended || self->recording.finished)
        tt_builder_warn(builder,
                        ended ? _("The program left no log. The D runtime writes one only when "
                                  "the program ends normally.")
                              : _("The recording was stopped before the program ended, and the D "
                                  "runtime writes its log only then."));
    return builder;
}

static TtSession *snapshot(TtRecording *recording) {
    Collector *self = (Collector *)recording;
    const TtRecordOptions *options = &recording->options;
    TtBuilder *builder = read_log(self);
    tt_builder_warn(
        builder,
        _("This D program measures itself, and the profile is its own log. That lacks the calls of "
          "threads that are still running at the end, such as a pool’s. For exact counts and real "
          "time units, build it with LDC and without -static, or without profiling options."));
    if (self->asked_to_steer || options->start_paused || options->clock ||
        tt_patterns_any(options->include) || tt_patterns_any(options->exclude))
        tt_builder_warn(builder, _("Pausing, resetting, patterns and the choice of clock have no "
                                   "effect on a D program’s own log."));
    tt_recording_describe(recording, builder);
    tt_builder_session(builder)->info.elapsed = recording->finished ? self->elapsed : TT_UNKNOWN;
    return tt_builder_finish(builder);
}

static void clear(TtRecording *recording) {
    Collector *self = (Collector *)recording;
    tt_preload_clear(&self->preload);
    if (self->log >= 0)
        close(self->log);
    g_free(self->path);
}

static const TtBackend backend = {is_running, finish, set_paused, reset, snapshot, clear, NULL};

static TtRecording *launch_collecting(const TtCommand *command, TtElf *program,
                                      const TtRecordOptions *options, GError **error) {
    g_autoptr(TtRecording) recording = tt_recording_new(sizeof(Collector), &backend, options);
    Collector *self = (Collector *)recording;
    self->log = -1;
    if (tt_elf_info(program)->is_static) {
        self->path = tt_dlang_spawn_renamed(recording, command, program, error);
        return self->path ? g_steal_pointer(&recording) : NULL;
    }
    if (!tt_preload_init(&self->preload, error))
        return NULL;
    self->log = memfd_create("trace.log", MFD_CLOEXEC);
    TtCommand diverted = *command;
    g_auto(GStrv) environment = divert(command, program, &self->preload, self->log);
    diverted.environment = environment;
    return tt_spawn(recording, &diverted, NULL, error) ? g_steal_pointer(&recording) : NULL;
}

static gboolean is_in_folder(const TtCommand *command, const char *name) {
    g_autofree char *path = g_build_filename(command->folder ? command->folder : ".", name, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

static TtRecording *launch_sampling(const TtCommand *command, TtElf *program,
                                    const TtRecordOptions *options, GError **error) {
    if (tt_elf_info(program)->is_static &&
        (is_in_folder(command, "trace.log") || is_in_folder(command, "trace.def"))) {
        g_set_error_literal(error, TT_ERROR, TT_ERROR_FAILED,
                            _("This D program would damage the trace.log or trace.def in its "
                              "folder. Move them, or leave out --method sample."));
        return NULL;
    }
    if (tt_elf_info(program)->is_static)
        return tt_sample_launch(command, options, NULL, error);
    TtPreload preload;
    if (!tt_preload_init(&preload, error))
        return NULL;
    TtCommand diverted = *command;
    g_auto(GStrv) environment = divert(command, program, &preload, -1);
    diverted.environment = environment;
    preload.dlang.descriptor = -1; // It stays open, for the loader to use when it gets to it.
    tt_preload_clear(&preload);
    return tt_sample_launch(&diverted, options, NULL, error);
}

TtRecording *tt_dlang_launch(const TtCommand *command, TtElf *program,
                             const TtRecordOptions *options, GError **error) {
    return options->method == TT_METHOD_SAMPLE
               ? launch_sampling(command, program, options, error)
               : launch_collecting(command, program, options, error);
}
