#include "collector/runtime/timing/pacing.h"

#include "collector/protocol/counter.h"
#include "collector/runtime/timing/timers.h"

#define MILLISECOND ((int64_t)1000000 * TT_TIME_PER_NS)

// What a thread's timers may cost beyond their share before any call is left out. A run that ends
// sooner is too short for samples.
#define ALLOWANCE (4 * MILLISECOND)

enum {
    // A call pays for its timer if it takes this many times as long. No site is timed more often
    // than once in that time.
    SHARE = 100,
    // Shorter calls get one part in this many of the thread's time for their timers. Timing a call
    // now and then costs many times the calibrated price, as the caches and predictors are cold.
    SHORT_CALL_SHARE = 1000,
    // How often those two bounds may be doubled: to about a second, and a tenth of a millisecond.
    MOST_RATE_LEVELS = 17,
    MOST_LENGTH_LEVELS = 4,
    CALLS_PER_REVIEW = 256,
    LONGEST_REVIEW = 20, // Milliseconds.

    LONGEST_STRIDE = INT16_MAX / 2,
    LONGEST_LOCK_STRIDE = 1024, // So that a short spell of contention is seen.
    GROWTH = 3, // Of the stride, with each timed call of a site that is over its share.
    CROWDED_GROWTH = 32,
    STREAK_TO_REST = 1 << 16,

    // A site's debt is in these parts of a timed call.
    CALL = 64,
    BURST = 32 * CALL,          // It may run up this much before calls are left out,
    DEEPEST = BURST + 2 * CALL, // never owes more than this,
    MOST_SAVED = -4096 * CALL,  // and long calls save up to this much for short ones between them.
    CROWDED_BURST = CALL, // The first and the last of those three, in a thread that is crowded.
    CROWDED_SAVED = -4 * CALL,
};

static int64_t cpu_time(const TtRuntimeThread *thread) {
    int64_t used = tt_clock_cpu(0);
    return used < 0 ? thread->shared->last : used;
}

void tt_pacing_begin(TtRuntimeThread *thread) {
    TtBudget *budget = &thread->budget;
    budget->spare = ALLOWANCE;
    budget->reviewed = thread->shared->last;
    budget->reviewed_cpu = cpu_time(thread);
}

// Returns the level at which the timers take at most their share of `time`. Each level up halves
// their `cost`.
static uint8_t adjust(uint8_t level, int64_t cost, int64_t time, uint8_t most) {
    if (cost * SHARE > time)
        return level < most ? level + 1 : most;
    for (cost = cost ? cost : 1; level > 0 && 2 * cost * SHARE < time; cost *= 2)
        level--;
    return level;
}

// A program with tens of thousands of call sites, such as a compiler, overdraws the budget however
// low each site's share is, since each has its burst.
static bool is_crowded(const TtBudget *budget) {
    return budget->spare < -ALLOWANCE;
}

// Short calls are weighed against CPU time, as a thread that mostly waits has little of it to
// distort. Long ones may be waits themselves, and cost too much only when they are deeply nested.
static __attribute__((noinline)) void review(TtRuntimeThread *thread) {
    TtBudget *budget = &thread->budget;
    int64_t start = tt_clock_wall(), now = thread->shared->last, cpu = cpu_time(thread);
    int64_t used = cpu - budget->reviewed_cpu, paid = budget->paid * budget->cost;
    int64_t unpaid = budget->calls > budget->paid ? budget->calls * budget->cost - paid : 0;
    budget->spare += used / SHORT_CALL_SHARE - unpaid;
    budget->spare = budget->spare < ALLOWANCE ? budget->spare : ALLOWANCE;
    if (budget->spare < 0 || tt_pacing_has_gaps()) {
        tt_pacing_note_gap();
        budget->spare = budget->spare > -2 * ALLOWANCE ? budget->spare : -2 * ALLOWANCE;
        budget->rate_level =
            adjust(budget->rate_level, unpaid * (SHORT_CALL_SHARE / SHARE), used, MOST_RATE_LEVELS);
        budget->length_level =
            adjust(budget->length_level, paid / 2, now - budget->reviewed, MOST_LENGTH_LEVELS);
    }
    if (is_crowded(budget)) {
        budget->rate_level = MOST_RATE_LEVELS;
        budget->length_level = MOST_LENGTH_LEVELS;
    }
    budget->calls = budget->paid = 0;
    budget->reviewed = now;
    budget->reviewed_cpu = cpu;
    tt_timing_exclude(thread, tt_clock_wall() - start);
}

static void charge_site(const TtBudget *budget, TtPacing *pacing, int64_t now) {
    int64_t earned = (now - pacing->last) / (budget->cost * SHARE / CALL << budget->rate_level);
    int64_t debt = pacing->debt;
    if (debt > 0 && earned > 0)
        debt = debt > earned ? debt - earned : 0;
    pacing->debt = (int32_t)(debt + CALL < DEEPEST ? debt + CALL : DEEPEST);
    pacing->last = now;
}

uint32_t tt_pacing_enter(TtRuntimeThread *thread, TtPacing *pacing, TtRoute route) {
    const TtCallCost *cost = &tt_runtime.header->cost[route];
    TtBudget *budget = &thread->budget;
    int64_t now = thread->shared->last;
    pacing->weight = pacing->skipped + 1U;
    budget->cost =
        cost->inner + cost->outer > TT_TIME_PER_NS ? cost->inner + cost->outer : TT_TIME_PER_NS;
    if (TT_UNLIKELY(tt_runtime.calibrating))
        return 0;
    if (++budget->calls == CALLS_PER_REVIEW ||
        (tt_pacing_has_gaps() && now - budget->reviewed > LONGEST_REVIEW * MILLISECOND))
        review(thread);
    if (!tt_pacing_has_gaps())
        return 0;
    uint32_t streak =
        pacing->streak < STREAK_TO_REST ? pacing->streak + pacing->weight : STREAK_TO_REST;
    pacing->streak =
        pacing->is_resting || tt_pacing_is_frequent(thread, pacing->weight, now - pacing->last)
            ? streak
            : 0;
    pacing->is_resting = false;
    charge_site(budget, pacing, now);
    bool is_strict = is_crowded(budget) && !pacing->is_lock;
    uint32_t stride = pacing->debt > (is_strict ? CROWDED_BURST : BURST)
                          ? (is_strict ? CROWDED_GROWTH : GROWTH) * (pacing->stride + 1U)
                          : pacing->stride / 2U;
    uint32_t longest = pacing->is_lock ? LONGEST_LOCK_STRIDE : LONGEST_STRIDE;
    pacing->stride = (uint16_t)(stride < longest ? stride : longest);
    // A fixed stride would fall in step with the program's own period.
    thread->random = thread->random * 6364136223846793005U + 1442695040888963407U;
    pacing->skipped = (uint16_t)((thread->random >> 32) * (2U * pacing->stride + 1) >> 32);
    return pacing->skipped;
}

bool tt_pacing_is_frequent(const TtRuntimeThread *thread, uint64_t calls, int64_t time) {
    return time < (int64_t)calls * thread->budget.cost * SHARE;
}

bool tt_pacing_may_rest(const TtPacing *pacing) {
    return pacing->streak >= STREAK_TO_REST && !pacing->is_lock;
}

void tt_pacing_leave(TtRuntimeThread *thread, TtPacing *pacing, int64_t duration) {
    TtBudget *budget = &thread->budget;
    int64_t worth = budget->cost * SHARE << budget->length_level;
    if (duration < worth || worth == 0)
        return;
    int64_t debt = pacing->debt - duration / worth * CALL;
    int32_t least = is_crowded(budget) && !pacing->is_lock ? CROWDED_SAVED : MOST_SAVED;
    pacing->debt = (int32_t)(debt > least ? debt : least);
    pacing->stride /= 2;
    pacing->streak = 0;
    budget->paid++;
}
