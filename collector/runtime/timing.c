#include "collector/runtime/timing.h"

#include "collector/runtime/durations.h"
#include "collector/runtime/hooks.h"
#include "collector/runtime/tree.h"

enum {
    // Timing a call this long disturbs it by about a fiftieth.
    SHORT_CALL = 2500 * TT_TIME_PER_NS,
    // An arc is sampled once it has this much credit, which a short call raises by one.
    SAMPLING_CREDIT = 224,
    FULL_CREDIT = UINT8_MAX,
    LARGEST_DEBIT = 32,
    LONGEST_STRIDE = 2048,
};

TT_INLINE int64_t wall_at(int64_t now) {
    return TT_UNLIKELY(tt_runtime.header->clock == TT_CLOCK_CPU) ? tt_clock_wall() : now;
}

void tt_timing_begin(TtThread *thread) {
    TtSharedThread *shared = thread->shared;
    uint64_t pause = TT_READ(tt_runtime.header->pause);
    shared->owner = thread->base->arc->to;
    shared->skew = 0;
    shared->last = tt_clock_now();
    int64_t wall = wall_at(shared->last);
    shared->pause = (uint64_t)tt_paused_time(pause, wall) << 1;
    shared->tick = ((uint64_t)wall & ~(uint64_t)TT_TICK_LOW_BITS) | !tt_is_paused(pause);
}

// Leaves out the pauses since the last event. Returns whether one is still going on.
static __attribute__((noinline)) bool skip_pauses(TtSharedThread *shared, int64_t now) {
    uint64_t pause = TT_READ(tt_runtime.header->pause);
    int64_t paused = tt_paused_time(pause, wall_at(now));
    int64_t fresh = paused - (int64_t)(shared->pause >> 1);
    int64_t passed = now - shared->skew - shared->last;
    shared->skew += fresh < passed ? fresh : passed;
    shared->pause = (uint64_t)paused << 1;
    return tt_is_paused(pause);
}

// Intervals are summed with their sign, so that errors in `overhead` cancel.
TT_INLINE int64_t charge(TtSharedThread *shared, int64_t now, int64_t overhead) {
    if (TT_UNLIKELY(TT_READ(tt_runtime.header->pause) != shared->pause) && skip_pauses(shared, now))
        overhead = 0;
    shared->skew += overhead;
    int64_t time = now - shared->skew;
    shared->owner->self += time - shared->last;
    shared->owner->overhead += overhead;
    shared->last = time;
    return time;
}

int64_t tt_timing_charge(TtThread *thread, int64_t now, int64_t overhead) {
    return charge(thread->shared, now, overhead);
}

TT_INLINE const TtCallCost *cost_of(const TtArc *arc) {
    return &tt_runtime.header->cost[arc->flags & TT_ARC_PATCHED];
}

// Beyond the cap no path says whether a function is already running, so its calls are counted.
static __attribute__((noinline)) bool enter_flat(TtThread *thread, const TtContext *context) {
    TtContext *caller = thread->top->arc->to;
    if (!(caller->flags & TT_CONTEXT_FLAT))
        thread->boundary = caller;
    TtTimes *times = context->times;
    if (times->depth++ > 0)
        return false;
    if (times->checked != thread->boundary) {
        times->on_checked = tt_tree_is_on_path(thread->boundary, context->function);
        times->checked = thread->boundary;
    }
    return !times->on_checked;
}

TT_INLINE void push(TtThread *thread, TtArc *arc, uintptr_t sp, uint64_t stamp) {
    TtFrame *frame = thread->top + 1;
    *frame = (TtFrame){sp, arc, stamp, thread->shared->owner};
    TT_PUBLISH(thread->top, frame);
}

// From here on the hook accounts for its own time, so the host must not.
TT_INLINE int64_t begin_measuring(TtSharedThread *shared) {
    shared->state |= TT_STATE_MEASURED;
    TT_ORDER();
    return tt_clock_now();
}

static void open_timed(TtThread *thread, TtArc *arc, uintptr_t sp, uint64_t flags) {
    TtSharedThread *shared = thread->shared;
    TtContext *context = arc->to;
    int64_t now = begin_measuring(shared);
    int64_t time = charge(shared, now, cost_of(arc)->outer);
    if (TT_UNLIKELY(context->flags & TT_CONTEXT_FLAT) ? enter_flat(thread, context)
                                                      : !(arc->flags & TT_ARC_RECURSIVE)) {
        flags |= TT_STAMP_OUTERMOST;
        context->entered = wall_at(now);
    }
    push(thread, arc, sp, (uint64_t)time << TT_STAMP_SHIFT | TT_STAMP_TIMED | flags);
    if (!(flags & TT_STAMP_PROBE))
        shared->owner = context;
}

// The stride is random, as a fixed one would fall in step with the program's own period. It grows
// with the count, so that probes cost ever less.
static __attribute__((noinline)) void plan_probe(TtThread *thread, TtArc *arc) {
    uint64_t range = arc->calls / 64 + 64;
    thread->random = thread->random * 6364136223846793005U + 1442695040888963407U;
    range = range < LONGEST_STRIDE ? range : LONGEST_STRIDE;
    arc->stride = (uint16_t)(1 + ((thread->random >> 32) * range >> 32));
    arc->next_timed = arc->calls + arc->stride;
}

void tt_timing_enter(TtThread *thread, TtArc *arc, uintptr_t sp) {
    uint64_t counted = !tt_is_paused(TT_READ(tt_runtime.header->pause));
    uint64_t before = arc->calls;
    arc->calls = before + counted;
    if (TT_UNLIKELY(before < arc->next_timed)) {
        push(thread, arc, sp, TT_READ(thread->shared->tick));
        return;
    }
    uint64_t probe = 0;
    if (TT_UNLIKELY(arc->flags & TT_ARC_SAMPLED)) {
        probe = TT_STAMP_PROBE;
        plan_probe(thread, arc);
    } else {
        arc->timed += counted;
    }
    open_timed(thread, arc, sp, counted | probe);
}

void tt_timing_reopen(TtThread *thread, TtArc *arc, uintptr_t sp) {
    if (arc->flags & TT_ARC_EXCLUDED)
        push(thread, arc, sp, 0);
    else
        open_timed(thread, arc, sp, 0);
}

static bool may_be_sampled(const TtThread *thread, const TtArc *arc) {
    return !(arc->to->flags & TT_CONTEXT_FLAT) && !(arc->flags & TT_ARC_REGION) && !thread->outer;
}

static void judge(TtThread *thread, TtArc *arc, int64_t duration) {
    int64_t debit =
        duration < (int64_t)LARGEST_DEBIT * SHORT_CALL ? duration / SHORT_CALL : LARGEST_DEBIT;
    int64_t credit = arc->credit + (debit > 0 ? -debit : 1);
    arc->credit = (uint8_t)(credit < 0 ? 0 : credit > FULL_CREDIT ? FULL_CREDIT : credit);
    if (arc->flags & TT_ARC_SAMPLED) {
        if (credit < SAMPLING_CREDIT - 3 * LARGEST_DEBIT) {
            arc->next_timed = 0;
            arc->flags &= ~TT_ARC_SAMPLED;
        }
    } else if (credit >= SAMPLING_CREDIT && may_be_sampled(thread, arc)) {
        thread->shared->has_sampled = 1;
        arc->flags |= TT_ARC_SAMPLED;
        plan_probe(thread, arc);
    }
}

// An untimed call saw the tick change. It is known to have run since the first tick after its
// entry, which is how a rare slow call gets its duration.
static __attribute__((noinline)) void leave_late(TtThread *thread, const TtFrame *frame) {
    const TtHeader *header = tt_runtime.header;
    TtArc *arc = frame->arc;
    uint64_t tick = TT_READ(thread->shared->tick);
    if (!(frame->stamp & tick & TT_TICK_COUNTING) || (arc->flags & TT_ARC_EXCLUDED))
        return;
    int64_t entry = (int64_t)(frame->stamp & ~(uint64_t)TT_TICK_LOW_BITS);
    bool outermost = !(arc->flags & TT_ARC_RECURSIVE);
    if (outermost)
        arc->inclusive += (int64_t)(tick & ~(uint64_t)TT_TICK_LOW_BITS) - entry;
    uint64_t index = (frame->stamp & TT_TICK_LOW_BITS) >> TT_TICK_INDEX_SHIFT;
    int64_t period = TT_READ(header->tick_period), now = tt_clock_wall();
    int64_t start = entry + period / 2;
    if ((TT_READ(header->ticks[index]) & ~(int64_t)TT_TICK_LOW_BITS) == entry)
        start = TT_READ(header->ticks[(index + 1) % TT_TICK_HISTORY]) - period / 2;
    if (start < entry - period || now - start < period)
        return;
    tt_durations_add(thread, &(TtLongCall){arc->to, outermost ? start : 0, now - start}, 1);
    judge(thread, arc, now - start);
}

static __attribute__((noinline)) void leave_flat(const TtFrame *frame, int64_t duration) {
    TtContext *caller = frame[-1].arc->to;
    frame->arc->to->times->depth--;
    if (!(caller->flags & TT_CONTEXT_FLAT))
        caller->spill += duration;
}

void tt_timing_leave(TtThread *thread) {
    TtSharedThread *shared = thread->shared;
    TtFrame *frame = thread->top;
    uint64_t stamp = frame->stamp;
    if (TT_UNLIKELY(!(stamp & TT_STAMP_TIMED))) {
        if (stamp != TT_READ(shared->tick))
            leave_late(thread, frame);
        TT_PUBLISH(thread->top, frame - 1);
        return;
    }
    TtArc *arc = frame->arc;
    TtContext *context = arc->to;
    int64_t time = charge(shared, begin_measuring(shared), cost_of(arc)->inner);
    TtLongCall call = {context, 0, time - ((int64_t)stamp >> TT_STAMP_SHIFT)};
    shared->owner = frame->owner;
    TT_PUBLISH(thread->top, frame - 1);
    if (stamp & TT_STAMP_OUTERMOST) {
        call.start = context->entered;
        context->entered = 0;
        arc->inclusive += call.duration;
    }
    if (TT_UNLIKELY(context->flags & TT_CONTEXT_FLAT))
        leave_flat(frame, call.duration);
    if (TT_UNLIKELY(thread->outer) && frame - 1 == thread->base)
        thread->outer->shared->owner->stolen += call.duration;
    if (!(stamp & TT_STAMP_COUNTED))
        return;
    // Calls as long as a tick are all seen, so a probe that long stands only for itself.
    bool stands_for_more =
        (stamp & TT_STAMP_PROBE) && call.duration < tt_runtime.header->tick_period;
    tt_durations_add(thread, &call, stands_for_more ? arc->stride : 1);
    if (!tt_runtime.header->time_every_call)
        judge(thread, arc, call.duration);
}

void tt_timing_find_owner(TtThread *thread) {
    const TtFrame *frame = thread->top;
    while (frame > thread->base &&
           (frame->stamp & (TT_STAMP_TIMED | TT_STAMP_PROBE)) != TT_STAMP_TIMED)
        frame--;
    thread->shared->owner = frame->arc->to;
}

// What follows does again what the above does for the common timed call, in the order that makes it
// cheapest. Reading the cycle counter overlaps with other work, but first waits until the address
// of every earlier store is known. So the read comes first, and no address depends on it.

TT_INLINE bool is_common(const TtThread *thread, const TtArc *arc, const TtHeader *header) {
    return !((header->pause ^ thread->shared->pause) | header->clock | (uintptr_t)thread->outer |
             (arc->to->flags & TT_CONTEXT_FLAT));
}

TT_INLINE int64_t charge_common(TtSharedThread *shared, int64_t now, int64_t overhead) {
    TtContext *owner = shared->owner;
    int64_t skew = shared->skew + overhead, time = now - skew;
    shared->skew = skew;
    owner->self += time - shared->last;
    owner->overhead += overhead;
    shared->last = time;
    return time;
}

TT_INLINE int64_t read_cycles(TtSharedThread *shared, const TtHeader *header, uintptr_t sp) {
    __atomic_store_n(&shared->state, sp | TT_STATE_MEASURED, __ATOMIC_RELAXED);
    TT_ORDER();
    return tt_time_of(ticktree_read_cycles() - header->epoch_ticks, header->scale);
}

static __attribute__((noinline)) void enter_uncommon(TtThread *thread, TtArc *arc, uintptr_t sp) {
    tt_timing_enter(thread, arc, sp);
    tt_thread_release(thread);
}

void tt_hook_enter_timed(TtThread *thread, TtArc *arc, uintptr_t sp) {
    const TtHeader *header = tt_runtime.header;
    TtSharedThread *shared = thread->shared;
    if (TT_UNLIKELY(arc->next_timed || !is_common(thread, arc, header))) {
        enter_uncommon(thread, arc, sp);
        return;
    }
    int64_t now = read_cycles(shared, header, sp);
    uint64_t stamp =
        (uint64_t)charge_common(shared, now, header->cost[arc->flags & TT_ARC_PATCHED].outer)
        << TT_STAMP_SHIFT;
    TtContext *context = arc->to;
    arc->calls++;
    arc->timed++;
    if (TT_LIKELY(!(arc->flags & TT_ARC_RECURSIVE))) {
        stamp |= TT_STAMP_OUTERMOST;
        context->entered = now;
    }
    push(thread, arc, sp, stamp | TT_STAMP_TIMED | TT_STAMP_COUNTED);
    shared->owner = context;
    tt_thread_release(thread);
}

static __attribute__((noinline)) void leave_uncommon(TtThread *thread) {
    tt_timing_leave(thread);
    tt_thread_release(thread);
}

static __attribute__((noinline)) void finish_rare(TtThread *thread, TtArc *arc, int64_t start,
                                                  int64_t duration) {
    tt_durations_add(thread, &(TtLongCall){arc->to, start, duration}, 1);
    if (!tt_runtime.header->time_every_call)
        judge(thread, arc, duration);
    tt_thread_release(thread);
}

void tt_hook_leave_timed(TtThread *thread) {
    const TtHeader *header = tt_runtime.header;
    TtSharedThread *shared = thread->shared;
    TtFrame *frame = thread->top;
    TtArc *arc = frame->arc;
    const uint64_t common = TT_STAMP_TIMED | TT_STAMP_COUNTED;
    if (TT_UNLIKELY((frame->stamp & (common | TT_STAMP_PROBE)) != common ||
                    !is_common(thread, arc, header))) {
        leave_uncommon(thread);
        return;
    }
    int64_t now = read_cycles(shared, header, frame->sp);
    int64_t duration = charge_common(shared, now, header->cost[arc->flags & TT_ARC_PATCHED].inner) -
                       ((int64_t)frame->stamp >> TT_STAMP_SHIFT);
    TtContext *context = arc->to;
    int64_t start = 0;
    shared->owner = frame->owner;
    TT_PUBLISH(thread->top, frame - 1);
    if (TT_LIKELY(frame->stamp & TT_STAMP_OUTERMOST)) {
        start = context->entered;
        context->entered = 0;
        arc->inclusive += duration;
    }
    if (TT_LIKELY(header->time_every_call &&
                  tt_durations_add_later(thread, context->times, duration)))
        tt_thread_release(thread);
    else
        finish_rare(thread, arc, start, duration);
}
