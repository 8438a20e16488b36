#include "collector/runtime/counters/rests.h"

#include "collector/runtime/counters/counter-word.h"
#include "collector/runtime/timing/pacing.h"
#include "collector/runtime/timing/timers.h"

// Long enough to span the bursts in which a busy site is used.
#define REVIEW_TIME ((int64_t)500000000 * TT_TIME_PER_NS)

void tt_rests_begin(TtRuntimeThread *thread, const TtCountedCall *call, TtCallCounter *counter) {
    counter->flags |= TT_COUNTER_RESTED;
    counter->pacing.skipped = 0;
    counter->pacing.is_resting = true;
    tt_counters_grant(thread, call, counter, TT_LARGEST_GRANT);
}

// Looks at the calls since `pacing.last`, before which there were `lately`.
static void review(TtRuntimeThread *thread, TtCallCounter *counter, int64_t now) {
    TtSharedThread *shared = thread->shared;
    uint64_t total = (uint64_t)tt_counter_total(shared, counter), calls = total - counter->lately;
    bool has_slowed = calls && !tt_pacing_is_frequent(thread, calls, now - counter->pacing.last);
    TT_PUBLISH(counter->lately, total);
    counter->pacing.last = now;
    if (!has_slowed)
        return;
    counter->pacing = (TtPacing){.last = now};
    counter->granted = 0;
    tt_counter_revoke(&counter->own);
    if (counter->slot && counter->slot <= shared->block_slots)
        tt_counter_revoke(&shared->block[counter->slot - 1]);
}

void tt_rests_review(TtRuntimeThread *thread) {
    int64_t now = thread->shared->last;
    if (now - thread->budget.rests_reviewed < REVIEW_TIME || !tt_pacing_has_gaps())
        return;
    int64_t start = tt_clock_wall();
    thread->budget.rests_reviewed = now;
    for (TtCallCounter *counter = thread->shared->counters; counter; counter = counter->older)
        if (counter->pacing.is_resting && now - counter->pacing.last >= REVIEW_TIME)
            review(thread, counter, now);
    tt_timing_exclude(thread, tt_clock_wall() - start);
}
