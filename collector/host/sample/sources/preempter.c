#include "collector/host/sample/sources/preempter.h"

#include <sched.h>
#include <unistd.h>

enum {
    // A stop in the kernel adds this to a score, and any other takes off one. So a score stays
    // higher for as long as one stop in this many is in the kernel.
    KERNEL_POINTS = 64,
    HIGHEST_SCORE = 4 * KERNEL_POINTS,
    FEWEST_STOPS = 16, // Until a thread has had these, the score of all threads stands for its own.
    // Longer ticks, as among some dozens of active threads, would hold up the thread too much.
    MOST_WORK_NANOSECONDS = 200000,
    WATCHDOG_MICROSECONDS = 50000,
    NOWHERE = -1,
};

struct TtPreempter {
    cpu_set_t allowed; // As they were at first.
    guint score;
    GPid next; // The thread that has waited longest for its turn, or 0.
    gint64 next_preempted;
    gint64 chosen;       // When it was,
    gboolean is_earlier; // which was at an earlier tick than this.

    GPid sampler;
    GThread *watchdog;          // NULL until the sampler is first bound.
    GAsyncQueue *stop_requests; // For the watchdog.
    int processor;              // Atomic. The one that the sampler is bound to, or NOWHERE.
    gboolean has_ticked;        // Atomic.
};

TtPreempter *tt_preempter_new(void) {
    TtPreempter *preempter = g_new0(TtPreempter, 1);
    preempter->processor = NOWHERE;
    sched_getaffinity(0, sizeof preempter->allowed, &preempter->allowed);
    preempter->stop_requests = g_async_queue_new();
    return preempter;
}

static int bound_processor(const TtPreempter *preempter) {
    return g_atomic_int_get(&preempter->processor);
}

gboolean tt_preempter_is_bound(const TtPreempter *preempter) {
    return bound_processor(preempter) != NOWHERE;
}

// NOWHERE if the sampler has to stay away from it. A real-time thread would keep it from running.
static int find_processor(const TtPreempter *preempter, TtFollowedThread *thread) {
    TtTaskScheduling scheduling;
    gboolean is_open = tt_task_files_scheduling(&thread->files, &scheduling) &&
                       !scheduling.is_real_time &&
                       CPU_ISSET(scheduling.processor, &preempter->allowed);
    return is_open ? scheduling.processor : NOWHERE;
}

static TtProbeKind classify(const TtPreempter *preempter, TtFollowedThread *thread) {
    guint score = thread->probe.stops < FEWEST_STOPS ? preempter->score : thread->probe.score;
    if (score <= KERNEL_POINTS)
        return TT_PROBE_REMOTE;
    int own = bound_processor(preempter);
    return own != NOWHERE && find_processor(preempter, thread) == own ? TT_PROBE_LOCAL
                                                                      : TT_PROBE_BIASED;
}

// A biased sample is better than none between two reports of the thread's clocks.
gboolean tt_preempter_admits(TtPreempter *preempter, TtFollowedThread *thread, gint64 now) {
    TtProbeHistory *probe = &thread->probe;
    probe->kind = classify(preempter, thread);
    gint64 preempted = probe->kind == TT_PROBE_LOCAL ? now : probe->preempted;
    if (probe->kind != TT_PROBE_REMOTE &&
        (!preempter->next || preempter->is_earlier || preempted < preempter->next_preempted)) {
        preempter->is_earlier = FALSE;
        preempter->chosen = now;
        preempter->next = thread->tid;
        preempter->next_preempted = preempted;
    }
    probe->ticks = ++probe->skipped;
    if (probe->kind == TT_PROBE_BIASED && tt_preempter_is_bound(preempter) &&
        now - preempted < TT_REPORT_NANOSECONDS)
        return FALSE;
    probe->skipped = 0;
    return TRUE;
}

static guint add_to_score(guint score, gboolean in_kernel) {
    return in_kernel ? MIN(score + KERNEL_POINTS, HIGHEST_SCORE) : score - (score > 0);
}

void tt_preempter_note_stop(TtPreempter *preempter, TtFollowedThread *thread, gboolean in_kernel,
                            gint64 now) {
    TtProbeHistory *probe = &thread->probe;
    preempter->score = add_to_score(preempter->score, in_kernel);
    probe->score = add_to_score(probe->score, in_kernel);
    probe->stops += probe->stops < FEWEST_STOPS;
    if (probe->kind == TT_PROBE_LOCAL)
        probe->preempted = now;
}

// Returns whether there have been more.
static gboolean count_preemptions(TtFollowedThread *thread) {
    TtTaskReport report;
    if (!tt_task_report(thread->tid, &report) || report.preemptions == thread->probe.preemptions)
        return FALSE;
    thread->probe.preemptions = report.preemptions;
    return TRUE;
}

gboolean tt_preempter_took_processor(TtFollowedThread *thread) {
    thread->probe.counts_preemptions |= thread->probe.kind == TT_PROBE_LOCAL;
    return thread->probe.kind == TT_PROBE_LOCAL && count_preemptions(thread);
}

static void unbind(TtPreempter *preempter) {
    if (g_atomic_int_exchange(&preempter->processor, NOWHERE) != NOWHERE)
        g_debug("Threads are no longer preempted before they are stopped");
    sched_setaffinity(preempter->sampler, sizeof preempter->allowed, &preempter->allowed);
}

// A real-time thread may take the sampler's processor at any time, and never give it back.
static gpointer watch(gpointer data) {
    TtPreempter *preempter = data;
    while (!g_async_queue_timeout_pop(preempter->stop_requests, WATCHDOG_MICROSECONDS))
        if (!g_atomic_int_exchange(&preempter->has_ticked, FALSE))
            unbind(preempter);
    return NULL;
}

static void bind_to(TtPreempter *preempter, int processor) {
    if (!preempter->watchdog) {
        preempter->sampler = gettid();
        preempter->watchdog = g_thread_new("watchdog", watch, preempter);
    }
    int before = g_atomic_int_exchange(&preempter->processor, processor);
    if (before == NOWHERE)
        g_debug("Threads are now preempted before they are stopped");
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(processor, &one);
    if ((processor != before || sched_getcpu() != processor) &&
        sched_setaffinity(0, sizeof one, &one) != 0)
        unbind(preempter);
}

// A thread that was stopped here has gone on wherever a processor was free.
void tt_preempter_move(TtPreempter *preempter, const TtThreadList *list, gint64 period) {
    gboolean is_needed =
        tt_source_now() - preempter->chosen < MAX(2 * period, TT_REPORT_NANOSECONDS) &&
        list->work <= MOST_WORK_NANOSECONDS && !list->progress.has_short_lives;
    TtFollowedThread *next = is_needed ? tt_thread_list_find(list, preempter->next) : NULL;
    int processor = next ? find_processor(preempter, next) : NOWHERE;
    preempter->is_earlier = TRUE;
    g_atomic_int_set(&preempter->has_ticked, TRUE);
    if (processor != NOWHERE) {
        bind_to(preempter, processor);
        if (next->probe.counts_preemptions)
            count_preemptions(next);
    } else if (!is_needed && tt_preempter_is_bound(preempter)) {
        unbind(preempter);
    }
}

void tt_preempter_free(TtPreempter *preempter) {
    g_async_queue_push(preempter->stop_requests, preempter);
    if (preempter->watchdog) {
        g_thread_join(preempter->watchdog);
        unbind(preempter);
    }
    g_async_queue_unref(preempter->stop_requests);
    g_free(preempter);
}
