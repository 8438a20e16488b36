#include "collector/host/sample/sampler.h"

#include "collector/host/process/inspect.h"
#include "collector/host/process/task.h"
#include "collector/host/sample/profile.h"
#include "collector/host/sample/sources/source.h"
#include "collector/library/cycles.h"
#include "data/util/error.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MAX_RATE = 10000,
    SECOND = 1000000000,
    SPACING_TICKS = 16,
    PREEMPTING_DUTY = 16,
    LONGEST_TICK = SECOND / 100, // So that short processes and the end are noticed at any rate.
    SHORTEST_SLICE = 100000,     // The least that the scheduler grants.
};

// Ticks are uneven by this share of a period, so that they keep step with no timer of the program.
#define JITTER 0.3

struct TtSampler {
    TtProfile *profile;
    TtEventQueue *queue;    // NULL once it has stopped.
    TtSampleSource *source; // It belongs to `thread`, which frees it.
    const char *source_name;
    GThread *thread;
    gboolean started;
    gboolean stopping, has_ended; // Atomic.
};

TtSampler *tt_sampler_new(const TtRecordOptions *options, const TtSamplerHost *host,
                          GError **error) {
    g_return_val_if_fail(options, NULL);
    if (options->sample_rate > MAX_RATE) {
        g_set_error(error, TT_ERROR, TT_ERROR_USAGE, _("The sampling rate is at most %d Hz."),
                    MAX_RATE);
        return NULL;
    }
    TtSchedule schedule = tt_schedule_new(options->sample_rate, FALSE);
    TtProfile *profile = tt_profile_new(options, host ? host : &(TtSamplerHost){0},
                                        tt_schedule_longest_period(&schedule), error);
    if (!profile)
        return NULL;
    return g_memdup2(&(TtSampler){profile, .queue = tt_event_queue_new(tt_profile_handle, profile)},
                     sizeof(TtSampler));
}

void tt_sampler_free(TtSampler *sampler) {
    tt_sampler_stop(sampler);
    tt_profile_free(sampler->profile);
    g_free(sampler);
}

static void explain_refusal(GPid pid, int perf_number, int ptrace_number, GError **error) {
    const char *obstacle =
        !tt_process_has_ended(pid) ? tt_inspect_process_obstacle(pid) : _("It has ended.");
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

// A tick that waited for the program to give way would find it only where it does so. Since Linux
// 6.12, a thread that asks for short slices gets a processor at once.
static void ask_for_punctuality(void) {
    struct {
        guint32 size, policy;
        guint64 flags;
        gint32 nice;
        guint32 priority;
        guint64 runtime, deadline, period;
    } attributes = {0};
    prctl(PR_SET_TIMERSLACK, 1UL);
    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0 ||
        attributes.policy != SCHED_OTHER)
        return;
    attributes.runtime = SHORTEST_SLICE;
    syscall(SYS_sched_setattr, 0, &attributes, 0);
}

static void sleep_until(TtSampleSource *source, gint64 time) {
    if (source->prober)
        time = tt_prober_prepare_tick(source->prober, time, source->period);
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
                           &(struct timespec){time / SECOND, time % SECOND}, NULL) == EINTR)
        continue;
    source->woken = tt_source_now();
    source->is_late = source->woken - time > TT_WAKING_NANOSECONDS;
}

static void submit_tick(TtSampler *sampler, gint64 time) {
    tt_event_queue_push(sampler->queue, &(TtSourceEvent){TT_SOURCE_TICK, .time = time});
}

// A tick that preempts a thread takes its time from that thread, so dear ones come less often.
static gint64 choose_period(const TtSampleSource *source, TtSamplingProgress progress) {
    gint64 period = tt_schedule_period(&source->schedule, progress);
    if (!source->prober || !tt_prober_is_preempting(source->prober))
        return period;
    gint64 longest = MIN(2 * period, tt_schedule_longest_period(&source->schedule));
    return CLAMP(PREEMPTING_DUTY * source->threads->work, period, longest);
}

// However many threads there are, the sampler rests for as long as it works.
static void run_ticks(TtSampler *sampler) {
    TtSampleSource *source = sampler->source;
    g_autoptr(GRand) random = g_rand_new();
    gint64 next_sample = 0, previous = 0;
    source->woken = tt_source_now();
    for (guint64 ticks = 0; !g_atomic_int_get(&sampler->stopping); ticks++) {
        TtSamplingProgress progress = source->threads->progress;
        if (!source->is_probing)
            progress = (TtSamplingProgress){.samples = MAX(progress.samples, ticks)};
        gint64 period = source->period = choose_period(source, progress);
        gint64 now = source->woken, tick = source->threads->tick = MIN(period, LONGEST_TICK);
        gint64 *spacing = &source->threads->spacing;
        *spacing = ticks ? *spacing + (now - previous - *spacing) / SPACING_TICKS : tick;
        previous = now;
        source->is_sampling = period == tick || now >= next_sample;
        if (source->is_sampling)
            next_sample = MAX(next_sample, now - period) + period;
        guint64 cpu_time = tt_read_system_clock(CLOCK_THREAD_CPUTIME_ID);
        if (!source->tick(source, now))
            return;
        submit_tick(sampler, now);
        gint64 work = (gint64)(tt_read_system_clock(CLOCK_THREAD_CPUTIME_ID) - cpu_time);
        TtThreadList *list = source->threads;
        list->work += (MAX(work - list->remote_work, 0) - list->work) / SPACING_TICKS;
        list->remote_work = 0;
        gint64 uneven =
            (gint64)((double)tick * g_rand_double_range(random, 1 - JITTER, 1 + JITTER));
        sleep_until(source, now + MAX(uneven, 2 * work));
    }
}

static gpointer follow(gpointer data) {
    TtSampler *sampler = data;
    ask_for_punctuality();
    run_ticks(sampler);
    sampler->source->close(sampler->source);
    submit_tick(sampler, tt_source_now());
    g_atomic_int_set(&sampler->has_ended, TRUE);
    return NULL;
}

gboolean tt_sampler_open(TtSampler *sampler, TtRecording *recording, gboolean launching,
                         GError **error) {
    g_return_val_if_fail(sampler->queue && !sampler->source_name && recording->pid > 0, FALSE);
    sampler->source = tt_perf_open(recording, launching, sampler->queue);
    int perf_number = errno;
    if (!sampler->source) {
        g_debug("Perf events are refused: %s", g_strerror(perf_number));
        sampler->source = tt_tracer_open(recording, launching, sampler->queue);
    }
    if (!sampler->source) {
        explain_refusal(recording->pid, perf_number, errno, error);
        return FALSE;
    }
    sampler->source_name = sampler->source->name;
    g_debug("Sample source: %s", sampler->source_name);
    // On a busy machine, a short run might be over before a thread that was made later got its
    // turn.
    sampler->thread = g_thread_new("sampler", follow, sampler);
    return TRUE;
}

void tt_sampler_start(TtSampler *sampler) {
    g_return_if_fail(sampler->thread && !sampler->started);
    sampler->started = TRUE;
    tt_event_queue_start(sampler->queue);
}

void tt_sampler_stop(TtSampler *sampler) {
    g_atomic_int_set(&sampler->stopping, TRUE);
    if (sampler->thread)
        g_thread_join(g_steal_pointer(&sampler->thread));
    g_clear_pointer(&sampler->queue, tt_event_queue_free);
    tt_profile_close(sampler->profile);
}

gboolean tt_sampler_is_running(TtSampler *sampler) {
    return sampler->started && !g_atomic_int_get(&sampler->has_ended);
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
    g_return_if_fail(tt_builder_session(builder)->threads->len == 0);
    tt_profile_build(sampler->profile, builder, status);
    tt_builder_session(builder)->info.sampling.source =
        tt_builder_intern(builder, sampler->source_name);
}

void tt_sampler_add_waits(TtSampler *sampler, TtBuilder *builder) {
    tt_profile_add_waits(sampler->profile, builder);
}
