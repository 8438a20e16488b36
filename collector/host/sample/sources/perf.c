// Takes samples through perf events, which stop no thread and send no signal.
//
// The kernel also reports each time that a thread gets or leaves a processor. That gives the clocks
// of even the shortest thread, and tells when one is blocked.
//
// Unless perf_event_paranoid is 1 or less, a tick that finds the thread in the kernel gives no
// sample. A thread that misses more than a few is sampled through ptrace for as long as it does.
// So are short-lived threads, which end before that can be told.
#include "collector/host/process/child-tracker.h"
#include "collector/host/ptrace/permission.h"
#include "collector/host/sample/sources/perf-events.h"
#include "collector/host/sample/sources/source.h"
#include "collector/host/sample/sources/stack-copy.h"

enum {
    // In periods: how far a thread's CPU time may be ahead of its samples. Each processor has its
    // own timer, so a thread that moves is a little ahead or behind.
    LEAST_LEAD = -2,
    NOTABLE_LEAD = 4,
    MOST_LEAD = 8,
    // Kernel time up to this fraction of the user time is spread over the samples.
    TOLERANCE_DIVISOR = 32,
    SWITCH_RECORDS_PER_SAMPLE = 8,
};

typedef struct {
    TtFollowedThread base;
    gint64 unsampled, in_line; // Its CPU time and its time ready, since its last sample.
    gint64 lead;               // Of its CPU time over its samples, where they miss the kernel.
    gboolean needs_probes;
    gboolean has_blocked;    // Since its own clock was last read.
    gint64 stopped_at;       // When a probe found it stopped, until it runs again; or 0.
    gint64 cpu_time;         // What its own clock should show by the records,
    gboolean knows_cpu_time; // if its start is known.
} Thread;

typedef struct {
    TtSampleSource source;
    TtPerfEvents *events;
    TtChildTracker *children; // To find those whose records were lost.
    gboolean sees_kernel, has_lost;
    gint64 period;
    guint switches;
    gint64 checked; // When it last asked whether all threads have ended.
} Perf;

static void advance(Thread *thread, gint64 time) {
    gint64 ran = thread->base.activity == TT_THREAD_RUNNING ? time - thread->base.accounted : 0;
    thread->unsampled += ran;
    thread->in_line += thread->base.activity == TT_THREAD_READY ? time - thread->base.accounted : 0;
    thread->lead += ran;
    thread->cpu_time += ran;
    tt_followed_thread_advance(&thread->base, time);
}

// The kernel charges a thread for some microseconds around each switch, and not for time that a
// hypervisor took. While the thread runs, its clock may be behind.
static void match_own_clock(Thread *thread) {
    TtFollowedThread *base = &thread->base;
    TtTaskUsage usage;
    if (!tt_task_files_usage(&base->files, &usage))
        return;
    gint64 missed = (gint64)usage.cpu_time - thread->cpu_time;
    if (base->activity == TT_THREAD_RUNNING && (missed < 0 || !thread->knows_cpu_time))
        return;
    thread->cpu_time += missed;
    if (thread->knows_cpu_time) {
        base->times.running += missed;
        *(thread->has_blocked ? &base->times.blocked : &base->times.ready) -= missed;
    }
    thread->knows_cpu_time = TRUE;
    thread->has_blocked = FALSE;
}

static void end_thread(Perf *perf, Thread *thread, gint64 time) {
    advance(thread, time);
    tt_thread_list_end(perf->source.threads, &thread->base);
}

static void on_switch(Perf *perf, Thread *thread, TtThreadActivity activity, gint64 time) {
    TtFollowedThread *base = &thread->base;
    // One that was ready when it was added was taken to be running.
    if (activity == TT_THREAD_RUNNING && base->activity == TT_THREAD_RUNNING)
        base->activity = TT_THREAD_READY;
    advance(thread, time);
    if (activity == TT_THREAD_RUNNING && thread->stopped_at && time >= thread->stopped_at) {
        gint64 blocked = base->activity == TT_THREAD_BLOCKED ? time - base->blocked_since : 0;
        gint64 in_line = CLAMP(time - thread->stopped_at - TT_WAKING_NANOSECONDS, 0, blocked);
        base->times.blocked -= blocked;
        base->times.stopped += blocked - in_line;
        base->times.ready += in_line;
        thread->in_line += in_line;
        thread->stopped_at = 0;
        base->is_resuming = FALSE;
    }
    thread->has_blocked |=
        activity == TT_THREAD_BLOCKED && !base->interrupted && !base->is_resuming;
    tt_thread_list_set_activity(perf->source.threads, base, activity, time);
}

static gboolean is_probed(const Thread *thread) {
    return thread->needs_probes && thread->base.refusals == 0;
}

static gboolean may_be_short_lived(const Perf *perf, const Thread *thread) {
    return perf->source.threads->progress.has_short_lives &&
           thread->base.cpu_time + thread->base.times.running < TT_SHORT_LIFE_NANOSECONDS;
}

static void on_sample(Perf *perf, Thread *thread, const TtRing *ring, TtRingRecord *record) {
    TtSourceEvent *event = &record->event;
    if (thread->base.activity != TT_THREAD_RUNNING)
        on_switch(perf, thread, TT_THREAD_RUNNING, event->time);
    advance(thread, event->time);
    event->amount = perf->sees_kernel ? MAX(thread->unsampled, 1) : perf->period;
    thread->unsampled = 0;
    thread->lead = MAX(thread->lead - perf->period - perf->period / TOLERANCE_DIVISOR,
                       LEAST_LEAD * perf->period);
    if (is_probed(thread))
        return;
    event->times.ready = MAX(thread->in_line, 0);
    thread->in_line = 0;
    tt_ring_copy_stack(ring, record, thread->base.stack_top);
    gsize timely = event->state.stack_size;
    tt_stack_copy_complete(event->tid, thread->base.stack_top, &event->state);
    event->state.late_size = event->state.stack_size - timely;
    tt_thread_list_submit(perf->source.threads, &thread->base, *event);
}

// Any thread may execute a program. It takes over the first thread's id, and the others end.
static void on_exec(Perf *perf, const TtSourceEvent *event) {
    TtThreadList *list = perf->source.threads;
    Thread *first = tt_thread_list_find(list, event->tid);
    if (!first)
        first = tt_thread_list_add(
            list, &(TtSourceEvent){TT_SOURCE_START, event->pid, event->tid, .time = event->time},
            TT_THREAD_RUNNING);
    for (guint i = list->all->len; first->base.process->threads > 1 && i-- > 0;) {
        Thread *other = list->all->pdata[i];
        if (other != first && other->base.process == first->base.process)
            end_thread(perf, other, event->time);
    }
    advance(first, event->time);
    tt_thread_list_exec(list, &first->base, event->text);
}

static void take_in(Perf *perf, const TtRing *ring, TtRingRecord *record) {
    TtThreadList *list = perf->source.threads;
    TtSourceEvent *event = &record->event;
    Thread *thread = tt_thread_list_find(list, event->tid);
    if (record->is_switch) {
        // The timers are set anew at each switch, which makes a high rate dear.
        list->progress.samples += ++perf->switches % SWITCH_RECORDS_PER_SAMPLE == 0;
        if (thread)
            on_switch(perf, thread, record->activity, event->time);
    } else if (event->kind == TT_SOURCE_EXEC) {
        on_exec(perf, event);
    } else if (event->kind == TT_SOURCE_LOST) {
        perf->has_lost = TRUE;
        tt_event_queue_push(list->queue, event);
    } else if (!thread && event->kind == TT_SOURCE_START) {
        thread = tt_thread_list_add(list, event, TT_THREAD_READY);
        thread->knows_cpu_time = TRUE;
    } else if (!thread) {
        g_free(event->text);
        g_clear_pointer(&event->mappings, g_array_unref);
    } else if (event->kind == TT_SOURCE_SAMPLE) {
        on_sample(perf, thread, ring, record);
    } else if (event->kind == TT_SOURCE_EXIT) {
        end_thread(perf, thread, event->time);
    } else if (event->kind != TT_SOURCE_START) {
        tt_thread_list_submit(list, &thread->base, *event);
    }
}

// Merges the rings by time. Whatever caused a record older than `horizon`, such as the mapping of
// the code that it names, is by now in a ring too.
static void drain(Perf *perf, gint64 horizon) {
    TtRingRecord record;
    for (TtRing *ring; (ring = tt_perf_events_oldest(perf->events, horizon)); tt_ring_skip(ring))
        if (tt_ring_read(ring, &record))
            take_in(perf, ring, &record);
}

static gboolean knows(GPid pid, gpointer perf) {
    return tt_thread_list_find_process(((Perf *)perf)->source.threads, pid) != NULL;
}

// For a thread whose start no record shows.
static void add_present(GPid tid, const TtTaskReport *report, gpointer data) {
    Perf *perf = data;
    TtThreadList *list = perf->source.threads;
    if (tt_thread_list_find(list, tid))
        return;
    gboolean is_new = !knows(report->pid, perf);
    TtSourceEvent start = {TT_SOURCE_START, report->pid, tid, is_new ? report->parent : report->pid,
                           .time = tt_source_now()};
    Thread *thread = tt_thread_list_add(
        list, &start, report->state == 'R' ? TT_THREAD_RUNNING : TT_THREAD_BLOCKED);
    match_own_clock(thread);
    tt_task_files_clear(&thread->base.files);
    if (is_new) {
        tt_thread_list_exec(list, &thread->base, g_strdup(report->name));
        tt_thread_list_submit(list, &thread->base,
                              (TtSourceEvent){TT_SOURCE_MAP, .mappings = tt_mappings_read(tid)});
    }
    tt_thread_list_read_name(list, &thread->base);
}

// Whatever the lost records said, /proc has the outcome.
static void recover(Perf *perf, gint64 now) {
    TtThreadList *list = perf->source.threads;
    g_autoptr(GHashTable) mapped = g_hash_table_new(NULL, NULL);
    g_debug("Perf records were lost, so the threads are read anew");
    perf->has_lost = FALSE;
    for (guint i = list->all->len; i-- > 0;) {
        Thread *thread = list->all->pdata[i];
        TtFollowedThread *base = &thread->base;
        TtTaskPlace place;
        TtTaskActivity activity = tt_task_files_activity(&base->files, &place);
        if (activity == TT_TASK_ENDED) {
            tt_thread_list_end(list, base);
            continue;
        }
        advance(thread, now);
        tt_thread_list_set_activity(list, base, TT_THREAD_READY, now);
        thread->has_blocked = TRUE;
        match_own_clock(thread);
        thread->lead = 0;
        tt_thread_list_set_activity(
            list, base, activity == TT_TASK_BLOCKED ? TT_THREAD_BLOCKED : TT_THREAD_RUNNING, now);
        if (g_hash_table_add(mapped, base->process))
            tt_thread_list_submit(
                list, base,
                (TtSourceEvent){TT_SOURCE_MAP, .mappings = tt_mappings_read(base->tid)});
    }
    tt_child_tracker_scan(perf->children, TRUE);
}

static void on_stop(TtFollowedThread *base, TtThreadState *state, gint64 time, gpointer data) {
    Perf *perf = data;
    Thread *thread = (Thread *)base;
    thread->stopped_at = time;
    base->is_resuming = TRUE;
    if (!state)
        return;
    if (base->probe.kind == TT_PROBE_LOCAL && base->activity == TT_THREAD_READY)
        thread->in_line -= tt_followed_thread_excuse(base, base->interrupted - base->blocked_since);
    TtSourceEvent event = {TT_SOURCE_SAMPLE,
                           .time = time,
                           .amount = perf->source.period * base->probe.ticks,
                           .times.ready = MAX(thread->in_line, 0),
                           .state = *state,
                           .doubts = base->probe.kind == TT_PROBE_BIASED};
    thread->in_line = 0;
    tt_thread_list_submit(perf->source.threads, base, event);
}

// Returns whether the thread is being probed.
static gboolean cover_kernel(Perf *perf, Thread *thread, gboolean is_due) {
    TtFollowedThread *base = &thread->base;
    TtProber *prober = perf->source.prober;
    TtTaskPlace place;
    gint64 excess = thread->lead - NOTABLE_LEAD * perf->period;
    if (excess > 0 && (!prober || base->refusals > 0)) {
        base->times.running -= excess;
        base->times.kernel += excess;
        thread->lead -= excess;
    }
    thread->needs_probes = prober && (excess > 0 || (thread->needs_probes && thread->lead > 0) ||
                                      may_be_short_lived(perf, thread));
    thread->lead = MIN(thread->lead, MOST_LEAD * perf->period);
    if (thread->needs_probes && is_due && !base->interrupted && !base->is_resuming &&
        (base->activity == TT_THREAD_RUNNING ||
         (base->activity == TT_THREAD_READY &&
          base->blocked_since >= perf->source.woken - TT_WAKING_NANOSECONDS)) &&
        tt_prober_may_stop(prober, base) &&
        tt_task_files_activity(&base->files, &place) == TT_TASK_RUNNABLE)
        tt_prober_probe(prober, base);
    return is_probed(thread);
}

static gboolean tick(TtSampleSource *source, gint64 now) {
    Perf *perf = (Perf *)source;
    TtThreadList *list = source->threads;
    drain(perf, now);
    if (perf->has_lost)
        recover(perf, now);
    TtSamplingProgress progress = list->progress;
    progress.has_short_lives &= perf->sees_kernel;
    tt_perf_events_set_rate(perf->events, progress);
    perf->period = tt_schedule_period(&source->schedule, progress);
    source->is_probing = source->prober && list->progress.has_short_lives;
    for (guint i = 0; i < list->active->len; i++) {
        Thread *thread = list->active->pdata[i];
        advance(thread, now);
        if (!thread->knows_cpu_time ? thread->base.activity != TT_THREAD_RUNNING
                                    : now - thread->base.reported >= TT_REPORT_NANOSECONDS)
            match_own_clock(thread);
        if (!perf->sees_kernel)
            source->is_probing |= cover_kernel(perf, thread, source->is_sampling);
    }
    tt_thread_list_tick(list, now);
    if (source->prober)
        tt_prober_reap(source->prober);
    // The record of a thread's end may be lost, with none after it to say so.
    if (list->all->len > 0 && now - perf->checked < TT_REPORT_NANOSECONDS)
        return TRUE;
    perf->checked = now;
    return !tt_perf_events_are_over(perf->events) ||
           tt_perf_events_oldest(perf->events, G_MAXINT64);
}

static void close_perf(TtSampleSource *source) {
    Perf *perf = (Perf *)source;
    g_clear_pointer(&source->prober, tt_prober_free);
    gint64 now = tt_source_now();
    drain(perf, now);
    tt_thread_list_free(source->threads, now);
    tt_perf_events_free(perf->events);
    tt_child_tracker_free(perf->children);
    g_free(perf);
}

TtSampleSource *tt_perf_open(TtRecording *recording, gboolean launching, TtEventQueue *queue) {
    TtSchedule schedule = tt_schedule_new(recording->options.sample_rate, launching);
    TtPerfEvents *events = tt_perf_events_open(recording->pid, launching, &schedule);
    if (!events)
        return NULL;
    Perf *perf = g_new(Perf, 1);
    *perf = (Perf){
        .source = {"perf", tick, close_perf, schedule,
                   tt_thread_list_new(queue, sizeof(Thread), sizeof(TtFollowedProcess), g_free)},
        .events = events,
        .children = tt_child_tracker_new(0, knows, add_present, perf),
        .sees_kernel = tt_perf_events_see_kernel(events),
        .period = tt_schedule_period(&schedule, (TtSamplingProgress){0}),
    };
    if (!perf->sees_kernel && tt_ptrace_is_allowed(recording->pid))
        perf->source.prober =
            tt_prober_new(recording, launching, perf->source.threads, on_stop, perf);
    if (!launching)
        tt_child_tracker_list(perf->children, recording->pid);
    return &perf->source;
}
