#include "collector/host/sample/sample.h"

#include "collector/host/process/inspect.h"
#include "collector/host/process/spawn.h"
#include "collector/host/process/task.h"
#include "collector/host/sample/source.h"
#include "data/error.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <unistd.h>

enum { MAX_RATE = 10000 };

// The sampler notes the end itself, and each wake-up takes CPU time that the program may want.
enum { POLL_MICROSECONDS = 20000 };

// Late timers in a virtual machine, and the last period of each thread, account for this much.
#define NOTABLE_SHARE 0.1
enum { NOTABLE_SAMPLES = 25 };

typedef struct {
    TtRecording recording;
    TtProfile *profile;
    TtSource *source; // It belongs to `thread` while that runs.
    GThread *thread;
    gboolean running, stopping; // Atomic.
    guint rate;
    const char *blind_spot;
    char *note;
    const char *refusal; // Why the system will give no samples of the program, or NULL.
} Sampler;

static gpointer follow(gpointer data) {
    Sampler *sampler = data;
    while (!g_atomic_int_get(&sampler->stopping) && sampler->source->step(sampler->source))
        continue;
    TtSource *source = g_steal_pointer(&sampler->source);
    source->close(source);
    tt_profile_close(sampler->profile);
    g_atomic_int_set(&sampler->running, FALSE);
    return NULL;
}

static gboolean is_running(TtRecording *recording) {
    return g_atomic_int_get(&((Sampler *)recording)->running);
}

static gboolean finish(TtRecording *recording, GError **error) {
    Sampler *sampler = (Sampler *)recording;
    g_atomic_int_set(&sampler->stopping, TRUE);
    if (sampler->thread)
        g_thread_join(g_steal_pointer(&sampler->thread));
    else if (sampler->source)
        sampler->source->close(sampler->source);
    if (sampler->profile)
        tt_profile_close(sampler->profile);
    return TRUE;
}

static void set_paused(TtRecording *recording, gboolean paused) {
    tt_profile_set_paused(((Sampler *)recording)->profile, paused);
}

static void reset(TtRecording *recording) {
    tt_profile_reset(((Sampler *)recording)->profile);
    recording->started = g_get_real_time();
}

static void warn_of_gaps(Sampler *sampler, TtProfileExtent extent, TtBuilder *builder) {
    double due = (double)extent.cpu_time * sampler->rate / 1e9;
    double missing = due - (double)(extent.samples + extent.lost);
    if (extent.samples == 0 && sampler->refusal)
        tt_builder_warn(builder, "%s", sampler->refusal);
    else if (missing > NOTABLE_SAMPLES && missing > NOTABLE_SHARE * due)
        tt_builder_warn(builder, _("About %.0f%% of the program’s CPU time drew no samples. %s"),
                        100 * missing / due, sampler->blind_spot);
    else if (extent.samples == 0)
        tt_builder_warn(builder,
                        _("No samples were taken. Sampling sees only CPU time, and the "
                          "program used too little of it. Run it longer, or raise --rate."));
}

static TtSession *snapshot(TtRecording *recording) {
    Sampler *sampler = (Sampler *)recording;
    TtBuilder *builder = tt_builder_new(TT_UNIT_SAMPLES);
    if (sampler->note)
        tt_builder_warn(builder, "%s", sampler->note);
    if (recording->options.clock && !g_str_equal(recording->options.clock, "cpu"))
        tt_builder_warn(builder,
                        _("Sampling always follows CPU time, so the clock “%s” was not used."),
                        recording->options.clock);
    TtProfileExtent extent =
        tt_profile_build(sampler->profile, builder, tt_recording_get_status(recording));
    // Until the end, samples that are still on their way would count as missing.
    if (recording->finished)
        warn_of_gaps(sampler, extent, builder);
    tt_recording_describe(recording, builder);
    TtInfo *info = &tt_builder_draft(builder)->info;
    info->ticks_per_second = sampler->rate;
    info->method = tt_builder_intern(builder, "sample");
    info->clock = tt_builder_intern(builder, "cpu");
    info->elapsed = extent.elapsed;
    info->lost = extent.lost;
    return tt_builder_finish(builder);
}

static void clear(TtRecording *recording) {
    Sampler *sampler = (Sampler *)recording;
    g_clear_pointer(&sampler->profile, tt_profile_free);
    g_free(sampler->note);
}

static const TtBackend backend = {is_running, finish, set_paused, reset, snapshot, clear, NULL};

static TtRecording *new_sampler(const TtRecordOptions *options, const char *note, GError **error) {
    if (options->sample_rate > MAX_RATE) {
        g_set_error(error, TT_ERROR, TT_ERROR_USAGE, _("The sampling rate is at most %d Hz."),
                    MAX_RATE);
        return NULL;
    }
    g_autoptr(TtRecording) recording = tt_recording_new(sizeof(Sampler), &backend, options);
    Sampler *sampler = (Sampler *)recording;
    recording->poll_microseconds = POLL_MICROSECONDS;
    sampler->note = g_strdup(note);
    sampler->profile = tt_profile_new(&recording->options, error);
    return sampler->profile ? g_steal_pointer(&recording) : NULL;
}

static gboolean is_running_at_all(GPid pid) {
    g_autoptr(GArray) threads = tt_task_list_threads(pid);
    return threads->len > 1 || !tt_task_has_ended(pid);
}

static void explain_refusal(GPid pid, int perf_number, int ptrace_number, GError **error) {
    const char *obstacle =
        is_running_at_all(pid) ? tt_inspect_process_obstacle(pid) : _("It has ended.");
    if (obstacle)
        g_set_error(error, TT_ERROR, TT_ERROR_REFUSED, _("Cannot sample process %d. %s"), pid,
                    obstacle);
    else if (ptrace_number == ENOTSUP)
        g_set_error(error, TT_ERROR, TT_ERROR_REFUSED,
                    _("Cannot sample process %d through perf events (%s), and on this processor "
                      "there is no other way. The process must be your own, and "
                      "kernel.perf_event_paranoid must be 2 or less."),
                    pid, g_strerror(perf_number));
    else
        g_set_error(
            error, TT_ERROR, TT_ERROR_REFUSED,
            _("Cannot sample process %d through perf events (%s) or through ptrace (%s). The "
              "process must be your own and not under a debugger, and either "
              "kernel.perf_event_paranoid must be 2 or less or kernel.yama.ptrace_scope must "
              "be 0."),
            pid, g_strerror(perf_number), g_strerror(ptrace_number));
}

static gboolean open_source(Sampler *sampler, gboolean launching, GError **error) {
    TtRecording *recording = &sampler->recording;
    sampler->source = tt_perf_open(recording, launching, sampler->profile);
    int perf_number = errno;
    if (!sampler->source)
        sampler->source = tt_tracer_open(recording, launching, sampler->profile);
    if (!sampler->source) {
        explain_refusal(recording->pid, perf_number, errno, error);
        return FALSE;
    }
    sampler->rate = sampler->source->rate;
    sampler->blind_spot = sampler->source->blind_spot;
    return TRUE;
}

static gboolean open_before_exec(TtRecording *recording, GError **error) {
    return open_source((Sampler *)recording, TRUE, error);
}

static void start(Sampler *sampler) {
    sampler->running = TRUE;
    sampler->thread = g_thread_new("sampler", follow, sampler);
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
    g_autoptr(TtRecording) recording = new_sampler(options, note, error);
    if (!recording || !tt_spawn(recording, command, open_before_exec, error))
        return NULL;
    Sampler *sampler = (Sampler *)recording;
    sampler->refusal = foresee_refusal(command);
    start(sampler);
    return g_steal_pointer(&recording);
}

TtRecording *tt_sample_attach(GPid pid, const TtRecordOptions *options, const char *note,
                              GError **error) {
    TtTaskReport task;
    if (pid <= 0 || !tt_task_report(pid, &task)) {
        g_set_error(error, TT_ERROR, TT_ERROR_FAILED, _("There is no process %d."), pid);
        return NULL;
    }
    g_autoptr(TtRecording) recording = new_sampler(options, note, error);
    if (!recording)
        return NULL;
    Sampler *sampler = (Sampler *)recording;
    recording->pid = task.pid; // `pid` may be a thread's id.
    recording->title = tt_task_command(recording->pid);
    if (!open_source(sampler, FALSE, error))
        return NULL;
    start(sampler);
    return g_steal_pointer(&recording);
}
