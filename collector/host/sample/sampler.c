#include "collector/host/sample/sampler.h"

#include "collector/host/process/inspect.h"
#include "collector/host/process/task.h"
#include "collector/host/sample/source.h"
#include "data/error.h"

#include <errno.h>
#include <glib/gi18n.h>

enum { MAX_RATE = 10000 };

struct TtSampler {
    TtProfile *profile;
    TtSource *source; // It belongs to `thread` while that runs.
    const char *source_name;
    GThread *thread;
    gboolean running, stopping; // Atomic.
};

TtSampler *tt_sampler_new(const TtRecordOptions *options, const TtSamplerHost *host,
                          GError **error) {
    g_return_val_if_fail(options, NULL);
    if (options->sample_rate > MAX_RATE) {
        g_set_error(error, TT_ERROR, TT_ERROR_USAGE, _("The sampling rate is at most %d Hz."),
                    MAX_RATE);
        return NULL;
    }
    TtProfile *profile = tt_profile_new(options, host ? host : &(TtSamplerHost){0}, error);
    return profile ? g_memdup2(&(TtSampler){.profile = profile}, sizeof(TtSampler)) : NULL;
}

void tt_sampler_free(TtSampler *sampler) {
    tt_sampler_stop(sampler);
    tt_profile_free(sampler->profile);
    g_free(sampler);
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

gboolean tt_sampler_open(TtSampler *sampler, TtRecording *recording, gboolean launching,
                         GError **error) {
    g_return_val_if_fail(!sampler->source_name && recording->pid > 0, FALSE);
    sampler->source = tt_perf_open(recording, launching, sampler->profile);
    int perf_number = errno;
    const char *name = sampler->source ? "perf" : "ptrace";
    if (!sampler->source) {
        g_debug("Perf events are refused: %s", g_strerror(perf_number));
        sampler->source = tt_tracer_open(recording, launching, sampler->profile);
    }
    if (!sampler->source) {
        explain_refusal(recording->pid, perf_number, errno, error);
        return FALSE;
    }
    sampler->source_name = name;
    tt_profile_set_rate(sampler->profile, sampler->source->rate);
    return TRUE;
}

static gpointer follow(gpointer data) {
    TtSampler *sampler = data;
    while (!g_atomic_int_get(&sampler->stopping) && sampler->source->step(sampler->source))
        continue;
    TtSource *source = g_steal_pointer(&sampler->source);
    source->close(source);
    tt_profile_close(sampler->profile);
    g_atomic_int_set(&sampler->running, FALSE);
    return NULL;
}

void tt_sampler_start(TtSampler *sampler) {
    g_return_if_fail(sampler->source && !sampler->thread);
    sampler->running = TRUE;
    sampler->thread = g_thread_new("sampler", follow, sampler);
}

void tt_sampler_stop(TtSampler *sampler) {
    g_atomic_int_set(&sampler->stopping, TRUE);
    if (sampler->thread)
        g_thread_join(g_steal_pointer(&sampler->thread));
    TtSource *source = g_steal_pointer(&sampler->source);
    if (source)
        source->close(source);
    tt_profile_close(sampler->profile);
}

gboolean tt_sampler_is_running(TtSampler *sampler) {
    return g_atomic_int_get(&sampler->running);
}

void tt_sampler_set_paused(TtSampler *sampler, gboolean paused) {
    tt_profile_set_paused(sampler->profile, paused);
}

void tt_sampler_reset(TtSampler *sampler) {
    tt_profile_reset(sampler->profile);
}

gint64 tt_sampler_progress(TtSampler *sampler) {
    return tt_profile_progress(sampler->profile);
}

TtSampleExtent tt_sampler_extent(TtSampler *sampler) {
    return tt_profile_extent(sampler->profile);
}

void tt_sampler_build(TtSampler *sampler, TtBuilder *builder, int status) {
    g_return_if_fail(tt_builder_draft(builder)->threads->len == 0);
    tt_profile_build(sampler->profile, builder, status);
    tt_builder_draft(builder)->info.sampling.source =
        tt_builder_intern(builder, sampler->source_name);
}
