#include "collector/host/sample/sources/preempter.h"

#include <sched.h>

enum {
    // A stop in the kernel adds this to a score, and any other takes off one. So a score stays
    // higher for as long as one stop in this many is in the kernel.
    KERNEL_POINTS = 64,
    HIGHEST_SCORE = 4 * KERNEL_POINTS,
    FEWEST_STOPS = 16, // Until a thread has had these, the score of all threads stands for its own.
    // Ticks that take longer, as among hundreds of active threads, would hold up the thread too
    // much.
    MOST_WORK_NANOSECONDS = 200000,
    NOWHERE = -1,
};

struct TtPreempter {
    cpu_set_t allowed; // As they were at first.
    int processor;     // The one that the sampler is bound to, or NOWHERE.
    guint score;
    GPid next; // The thread that has waited longest for its turn, or 0.
    gint64 next_preempted;
    gint64 needed; // When there last was one.
};

TtPreempter *tt_preempter_new(void) {
    TtPreempter preempter = {.processor = NOWHERE};
    sched_getaffinity(0, sizeof preempter.allowed, &preempter.allowed);
    return g_memdup2(&preempter, sizeof preempter);
}

void tt_preempter_free(TtPreempter *preempter) {
    g_free(preempter);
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
    return preempter->processor != NOWHERE &&
                   find_processor(preempter, thread) == preempter->processor
               ? TT_PROBE_LOCAL
               : TT_PROBE_BIASED;
}

// A biased sample is better than none between two reports of the thread's clocks.
gboolean tt_preempter_admits(TtPreempter *preempter, TtFollowedThread *thread, gint64 now) {
    TtProbeHistory *probe = &thread->probe;
    probe->kind = classify(preempter, thread);
    gint64 preempted = probe->kind == TT_PROBE_LOCAL ? now : probe->preempted;
    if (probe->kind != TT_PROBE_REMOTE &&
        (!preempter->next || preempted < preempter->next_preempted)) {
        preempter->next = thread->tid;
        preempter->next_preempted = preempted;
    }
    probe->ticks = ++probe->skipped;
    if (probe->kind == TT_PROBE_BIASED && now - preempted < TT_REPORT_NANOSECONDS)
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

static void bind_to(TtPreempter *preempter, int processor) {
    if (processor == preempter->processor)
        return;
    cpu_set_t one;
    CPU_ZERO(&one);
    if (processor != NOWHERE)
        CPU_SET(processor, &one);
    if (processor == NOWHERE || sched_setaffinity(0, sizeof one, &one) != 0) {
        sched_setaffinity(0, sizeof preempter->allowed, &preempter->allowed);
        processor = NOWHERE;
    }
    if ((processor == NOWHERE) != (preempter->processor == NOWHERE))
        g_debug("Threads are %s preempted before they are stopped",
                processor == NOWHERE ? "no longer" : "now");
    preempter->processor = processor;
}

// A thread that was stopped here has gone on wherever a processor was free.
gboolean tt_preempter_move(TtPreempter *preempter, const TtThreadList *list, gint64 now) {
    TtFollowedThread *next = tt_thread_list_find(list, preempter->next);
    preempter->next = 0;
    if (next && list->work <= MOST_WORK_NANOSECONDS && !list->progress.has_short_lives) {
        preempter->needed = now;
        bind_to(preempter, find_processor(preempter, next));
        if (next->probe.counts_preemptions)
            count_preemptions(next);
    } else if (now - preempter->needed > TT_REPORT_NANOSECONDS) {
        bind_to(preempter, NOWHERE);
    }
    return preempter->processor != NOWHERE;
}
