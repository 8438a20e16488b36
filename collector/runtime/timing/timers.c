#include "collector/runtime/timing/timers.h"

#include "collector/runtime/timing/brief.h"
#include "collector/runtime/timing/context-tree.h"
#include "collector/runtime/timing/durations.h"
#include "collector/runtime/timing/gauge.h"

enum {
    // Timing a call this long disturbs it by about a fiftieth.
    SHORT_CALL = 2500 * TT_TIME_PER_NS,
    // An arc is sampled once it has this much credit, which a short call raises by one.
    SAMPLING_CREDIT = 224,
    FULL_CREDIT = UINT8_MAX,
    LARGEST_DEBIT = 32,
    LONGEST_STRIDE = 2048,
    PROBES_PER_GAUGE = 128,
    // A reading that is more than this many times the first was interrupted.
    SLOWEST_GAUGE = 4,
};

TT_INLINE int64_t wall_at(int64_t now) {
    return TT_UNLIKELY(tt_runtime.header->clock == TT_CLOCK_CPU) ? tt_clock_wall() : now;
}

void tt_timing_begin(TtThread *thread) {
    TtSharedThread *shared = thread->shared;
    uint64_t pause = TT_READ(tt_runtime.header->pause);
    shared->owner = thread->base->arc->to;
    tt_brief_begin(thread);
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
    if (paused < (int64_t)(shared->pause >> 1)) // The pause began after `now` was read.
        paused = (int64_t)(shared->pause >> 1);
    int64_t fresh = paused - (int64_t)(shared->pause >> 1);
    int64_t passed = now - shared->skew - shared->last;
    shared->skew += fresh < passed ? fresh : passed;
    shared->pause = (uint64_t)paused << 1;
    return tt_is_paused(pause);
}

TT_INLINE const TtCallCost *cost_of(const TtArc *arc) {
    return &tt_runtime.header->cost[arc->route];
}

// Intervals are summed with their sign, so that errors in `overhead` cancel.
TT_INLINE int64_t advance(TtSharedThread *shared, int64_t now, int64_t overhead) {
    TtContext *owner = shared->owner;
    int64_t skew = shared->skew + overhead, time = now - skew;
    int64_t interval = time - shared->last;
    shared->skew = skew;
    owner->self += interval;
    if (TT_UNLIKELY(interval > owner->longest))
        owner->longest = interval;
    owner->overhead += overhead;
    shared->last = time;
    return time;
}

TT_INLINE int64_t charge(TtThread *thread, int64_t now, int64_t overhead) {
    TtSharedThread *shared = thread->shared;
    // A pause changes the header first and the tick after it, so they are read the other way round.
    uint64_t tick = __atomic_load_n(&shared->tick, __ATOMIC_ACQUIRE);
    bool paused =
        TT_UNLIKELY(TT_READ(tt_runtime.header->pause) != shared->pause) && skip_pauses(shared, now);
    if (TT_UNLIKELY(thread->times_briefly))
        thread->settled = !paused && (tick & TT_TICK_COUNTING) ? tick : TT_NO_TICK;
    return advance(shared, now, paused ? 0 : overhead);
}

// Beyond the cap no path says whether a function is already running, so its calls are counted.
static __attribute__((noinline)) bool enter_flat(TtThread *thread, TtContext *caller,
                                                 const TtContext *context) {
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

// The stamp of a timed call from `caller`, which began at `now`, or `time` by the thread's own.
TT_INLINE uint64_t begin_call(TtThread *thread, const TtFrame *caller, const TtArc *arc,
                              int64_t now, int64_t time) {
    TtContext *context = arc->to;
    uint64_t stamp = (uint64_t)time << TT_STAMP_SHIFT | TT_STAMP_TIMED;
    if (TT_UNLIKELY(context->flags & TT_CONTEXT_FLAT)
            ? !enter_flat(thread, caller->arc->to, context)
            : arc->flags & TT_ARC_RECURSIVE)
        return stamp;
    context->entered = wall_at(now);
    return stamp | TT_STAMP_OUTERMOST;
}

// Makes a brief call a timed one after all. `spent` is the cost of the brief calls since the last
// timed event, which its start is short of.
static void promote(TtThread *thread, TtFrame *frame, int64_t spent) {
    TtSharedThread *shared = thread->shared;
    TtArc *arc = frame->arc;
    if (arc->flags & TT_ARC_EXCLUDED) {
        frame->stamp = 0;
        return;
    }
    int64_t start = tt_time_of(frame->start, tt_runtime.header->scale);
    int64_t time = advance(shared, start, cost_of(arc)->outer);
    uint64_t stamp = begin_call(thread, frame - 1, arc, start + spent, time);
    frame->stamp = 0; // A handler may jump out from here, when the frame is neither.
    TT_ORDER();
    frame->owner = shared->owner;
    TT_PUBLISH(frame->stamp, stamp | TT_STAMP_COUNTED);
    arc->timed++;
    shared->owner = arc->to;
}

static __attribute__((noinline)) void settle_brief_calls(TtThread *thread) {
    int64_t spent = tt_brief_collect(thread);
    TtFrame *frame = thread->top;
    while ((frame->stamp & (TT_STAMP_TIMED | TT_STAMP_COUNTED)) == TT_STAMP_COUNTED)
        frame--;
    while (frame < thread->top)
        promote(thread, ++frame, spent);
    thread->shared->skew += spent;
}

// Comes before anything else that this file does to a thread.
TT_INLINE void settle(TtThread *thread) {
    if (TT_UNLIKELY(thread->times_briefly))
        settle_brief_calls(thread);
}

int64_t tt_timing_charge(TtThread *thread, int64_t now, int64_t overhead) {
    settle(thread);
    return charge(thread, now, overhead);
}

void tt_timing_exclude(TtThread *thread, int64_t spent) {
    settle(thread);
    thread->shared->skew += spent;
    thread->shared->owner->overhead += spent;
}

TT_INLINE void push(TtThread *thread, TtArc *arc, uintptr_t sp, uint64_t stamp) {
    TtFrame *frame = thread->top + 1;
    *frame = (TtFrame){sp, arc, stamp, {thread->shared->owner}};
    TT_PUBLISH(thread->top, frame);
}

// From here on the hook accounts for its own time, so the host must not.
TT_INLINE int64_t begin_measuring(TtSharedThread *shared) {
    shared->state |= TT_STATE_MEASURED;
    TT_ORDER();
    return tt_clock_now();
}

static void open_timed(TtThread *thread, TtArc *arc, uintptr_t sp, uint64_t flags) {
    int64_t now = begin_measuring(thread->shared);
    int64_t time = charge(thread, now, cost_of(arc)->outer);
    push(thread, arc, sp, begin_call(thread, thread->top, arc, now, time) | flags);
    if (!(flags & TT_STAMP_PROBE))
        thread->shared->owner = arc->to;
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

static __attribute__((noinline)) void read_gauge(TtThread *thread) {
    TtSharedThread *shared = thread->shared;
    int64_t start = begin_measuring(shared), reading = tt_gauge_read();
    if (reading < (int64_t)SLOWEST_GAUGE * tt_runtime.header->cost[TT_ROUTE_HOOKS].gauge) {
        shared->gauge_sum += reading;
        shared->gauge_readings++;
    }
    tt_timing_exclude(thread, tt_clock_now() - start);
}

void tt_timing_enter(TtThread *thread, TtArc *arc, uintptr_t sp) {
    settle(thread);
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
        if (++thread->probes % PROBES_PER_GAUGE == 0)
            read_gauge(thread);
    } else {
        arc->timed += counted;
    }
    open_timed(thread, arc, sp, counted | probe);
}

void tt_timing_reopen(TtThread *thread, TtArc *arc, uintptr_t sp) {
    settle(thread);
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

// The context that the time of a handler in this nested level falls to.
static TtContext *interrupted_by(const TtThread *level) {
    const TtThread *outer = level->outer;
    return outer->times_briefly ? outer->top->arc->to : outer->shared->owner;
}

TT_INLINE void note_duration(TtThread *thread, TtArc *arc, const TtLongCall *call, uint64_t stamp) {
    // Calls as long as a tick are all seen, so a probe that long stands only for itself.
    bool is_probe = stamp & TT_STAMP_PROBE;
    int64_t weight = is_probe && call->duration < tt_runtime.header->tick_period ? arc->stride : 1;
    tt_durations_add(thread, call, (uint64_t)weight);
    if (tt_runtime.header->time_every_call)
        return;
    if ((stamp & TT_STAMP_OUTERMOST) && is_probe) {
        arc->probed_time += weight * call->duration;
        arc->probed_calls += weight;
    } else if (stamp & TT_STAMP_OUTERMOST) {
        arc->timed_time += call->duration;
    }
    judge(thread, arc, call->duration);
}

void tt_timing_leave(TtThread *thread) {
    settle(thread);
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
    int64_t time = charge(thread, begin_measuring(shared), cost_of(arc)->inner);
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
        interrupted_by(thread)->stolen += call.duration;
    if (stamp & TT_STAMP_COUNTED)
        note_duration(thread, arc, &call, stamp);
}

void tt_timing_find_owner(TtThread *thread) {
    settle(thread);
    const TtFrame *frame = thread->top;
    while (frame > thread->base &&
           (frame->stamp & (TT_STAMP_TIMED | TT_STAMP_PROBE)) != TT_STAMP_TIMED)
        frame--;
    thread->shared->owner = frame->arc->to;
}
