#include "collector/host/sample/sample.h"

#include "collector/host/process/inspect.h"
#include "collector/host/process/spawn.h"
#include "collector/host/process/task.h"
#include "collector/host/sample/sampler.h"
#include "data/util/error.h"

#include <glib/gi18n.h>
#include <unistd.h>

typedef struct {
    TtRecording recording;
    TtSampler *sampler;
    char *note;
    const char *refusal; // Why the system will give no samples of the program, or NULL.
} SampleRecording;

static TtSampler *sampler_of(TtRecording *recording) {
    return ((SampleRecording *)recording)->sampler;
}

static gboolean is_running(TtRecording *recording) {
    return tt_sampler_is_running(sampler_of(recording));
}

static gboolean finish(TtRecording *recording, GError **error) {
    if (sampler_of(recording))
        tt_sampler_stop(sampler_of(recording));
    return TRUE;
}

static void set_paused(TtRecording *recording, gboolean paused) {
    tt_sampler_set_paused(sampler_of(recording), paused);
}

static void reset(TtRecording *recording) {
    tt_sampler_reset(sampler_of(recording));
    recording->started = g_get_real_time();
}

static TtSession *snapshot(TtRecording *recording) {
    const SampleRecording *self = (SampleRecording *)recording;
    TtBuilder *builder = tt_builder_new(TT_UNIT_NS);
    if (self->note)
        tt_builder_warn(builder, "%s", self->note);
    tt_sampler_build(self->sampler, builder, tt_recording_get_status(recording));
    TtSession *draft = tt_builder_session(builder);
    for (guint i = 0; i < draft->sites->len; i++)
        g_array_index(draft->sites, TtSite, i).calls = TT_UNKNOWN;
    for (guint i = 0; i < draft->modules->len; i++)
        g_array_index(draft->modules, TtModule, i).method = tt_builder_intern(builder, "sample");
    tt_builder_derive_from_nodes(builder);
    tt_recording_describe(recording, builder);
    TtInfo *info = &draft->info;
    if (recording->finished && self->refusal)
        tt_builder_warn(builder, "%s", self->refusal);
    gboolean cpu = g_strcmp0(recording->options.clock, "cpu") == 0;
    info->method = tt_builder_intern(builder, "sample");
    info->clock = tt_builder_intern(builder, cpu ? "cpu" : "wall");
    info->default_event = cpu ? TT_EVENT_RUNNING : TT_EVENT_ELAPSED;
    return tt_builder_finish(builder);
}

static void clear(TtRecording *recording) {
    SampleRecording *self = (SampleRecording *)recording;
    g_clear_pointer(&self->sampler, tt_sampler_free);
    g_free(self->note);
}

static const TtBackend backend = {
    .is_running = is_running,
    .finish = finish,
    .set_paused = set_paused,
    .reset = reset,
    .snapshot = snapshot,
    .clear = clear,
};

static TtRecording *new_recording(const TtRecordOptions *options, const char *note,
                                  GError **error) {
    g_autoptr(TtRecording) recording = tt_recording_new(sizeof(SampleRecording), &backend, options);
    SampleRecording *self = (SampleRecording *)recording;
    self->note = g_strdup(note);
    self->sampler = tt_sampler_new(&recording->options, NULL, error);
    return self->sampler ? g_steal_pointer(&recording) : NULL;
}

static gboolean open_before_exec(TtRecording *recording, GError **error) {
    return tt_sampler_open(sampler_of(recording), recording, TRUE, error);
}

static const char *foresee_refusal(const TtCommand *command) {
    g_autofree char *path = tt_spawn_resolve(command, NULL);
    if (path && access(path, R_OK) != 0)
        return _("No samples were taken: the system does not allow sampling a program whose file "
                 "you cannot read. Record it as root.");
    g_autoptr(TtElf) program = path ? tt_inspect_open(path) : NULL;
    if (program && tt_elf_info(program)->setuid)
        return _("No samples were taken: the system does not allow sampling a "
                 "setuid or setgid program. Profile a copy of it without that mode.");
    return NULL;
}

TtRecording *tt_sample_launch(const TtCommand *command, const TtRecordOptions *options,
                              const char *note, GError **error) {
    g_autoptr(TtRecording) recording = new_recording(options, note, error);
    if (!recording || !tt_spawn(recording, command, open_before_exec, error))
        return NULL;
    tt_sampler_start(sampler_of(recording));
    ((SampleRecording *)recording)->refusal = foresee_refusal(command);
    return g_steal_pointer(&recording);
}

TtRecording *tt_sample_attach(GPid pid, const TtRecordOptions *options, const char *note,
                              GError **error) {
    TtTaskReport task;
    if (pid <= 0 || !tt_task_report(pid, &task)) {
        g_set_error(error, TT_ERROR, TT_ERROR_FAILED, _("There is no process %d."), pid);
        return NULL;
    }
    g_autoptr(TtRecording) recording = new_recording(options, note, error);
    if (!recording)
        return NULL;
    recording->pid = task.pid; // `pid` may be a thread's id.
    recording->title = tt_task_command(recording->pid);
    if (!tt_sampler_open(sampler_of(recording), recording, FALSE, error))
        return NULL;
    tt_sampler_start(sampler_of(recording));
    return g_steal_pointer(&recording);
}
