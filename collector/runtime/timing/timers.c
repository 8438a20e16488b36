#include "collector/runtime/timing/timers.h"

#include "collector/runtime/timing/brief.h"
#include "collector/runtime/timing/context-tree.h"
#include "collector/runtime/timing/durations.h"
#include "collector/runtime/timing/pacing.h"

// A shorter interval hardly has room for a wait, and the system call that tells would distort it.
enum { SHORTEST_WAIT = 10000 * TT_TIME_PER_NS };

void tt_timing_begin(TtRuntimeThread *thread) {
    TtSharedThread *shared = thread->shared;
    uint64_t pause = TT_READ(tt_runtime.header->pause);
    shared->owner = thread->base->arc->to;
    tt_brief_begin(thread);
    shared->skew = shared->final_off_cpu = 0;
    shared->last = tt_clock_wall();
    shared->off_cpu = shared->last - tt_clock_cpu(0);
    shared->pause = (uint64_t)tt_paused_time(pause, shared->last) << 1;
    shared->tick = !tt_is_paused(pause);
    tt_pacing_begin(thread);
}

// Leaves out the pauses since the last event. Returns whether one is still going on.
static __attribute__((noinline)) bool skip_pauses(TtSharedThread *shared, int64_t now) {
    uint64_t pause = TT_READ(tt_runtime.header->pause);
    int64_t paused = tt_paused_time(pause, now);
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

// An interval comes out negative where `overhead` was too high. It is added all the same, so that
// it cancels those where `overhead` was too low.
TT_INLINE int64_t advance(TtSharedThread *shared, int64_t now, int64_t overhead) {
    TtContext *owner = shared->owner;
    int64_t skew = shared->skew + overhead, time = now - skew;
    shared->skew = skew;
    owner->self += time - shared->last;
    owner->overhead += overhead;
    shared->last = time;
    return time;
}

// The thread has waited for as long as its CPU clock has fallen behind the wall clock. That is read
// only after a long interval, so the whole wait is put down to this one.
static __attribute__((noinline)) void note_waiting(TtRuntimeThread *thread, int64_t now,
                                                   int64_t interval) {
    TtSharedThread *shared = thread->shared;
    if (tt_pacing_has_gaps() && !thread->has_regions)
        return;
    int64_t used = tt_clock_cpu(0), after = tt_clock_wall();
    if (used < 0) {
        tt_pacing_note_gap();
        return;
    }
    int64_t waited = after - used - shared->off_cpu;
    shared->off_cpu = after - used;
    shared->owner->waiting += waited < 0 ? 0 : waited < interval ? waited : interval;
    shared->skew += after - now;
    shared->owner->overhead += after - now;
}

TT_INLINE int64_t charge(TtRuntimeThread *thread, int64_t now, int64_t overhead) {
    TtSharedThread *shared = thread->shared;
    // A pause changes the header first and the tick after it, so they are read the other way round.
    uint64_t tick = __atomic_load_n(&shared->tick, __ATOMIC_ACQUIRE);
    bool paused =
        TT_UNLIKELY(TT_READ(tt_runtime.header->pause) != shared->pause) && skip_pauses(shared, now);
    if (TT_UNLIKELY(thread->times_briefly))
        thread->settled = !paused && (tick & TT_TICK_COUNTING) ? tick : TT_NO_TICK;
    int64_t before = shared->last, time = advance(shared, now, paused ? 0 : overhead);
    if (TT_UNLIKELY(time - before > SHORTEST_WAIT))
        note_waiting(thread, now, time - before);
    return time;
}

// Beyond the cap on paths, no path says whether a function is already running, so its open calls
// are counted. Returns whether this call is its outermost.
static __attribute__((noinline)) bool enter_flat(TtRuntimeThread *thread, TtContext *caller,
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

// Returns the stamp of a timed call from `caller`. It began at `now` by the wall clock, which is
// `time` by the thread's own.
TT_INLINE uint64_t begin_call(TtRuntimeThread *thread, const TtFrame *caller, const TtArc *arc,
                              int64_t now, int64_t time) {
    TtContext *context = arc->to;
    uint64_t stamp = (uint64_t)time << TT_STAMP_SHIFT | TT_STAMP_TIMED;
    if (TT_UNLIKELY(context->flags & TT_CONTEXT_FLAT)
            ? !enter_flat(thread, caller->arc->to, context)
            : arc->flags & TT_ARC_RECURSIVE)
        return stamp;
    context->entered = now;
    return stamp | TT_STAMP_OUTERMOST;
}

// Makes a brief call a timed one after all. `spent` is the cost of the brief calls since the last
// timed event, which its start is short of.
static void promote(TtRuntimeThread *thread, TtFrame *frame, int64_t spent) {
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

static __attribute__((noinline)) void settle_brief_calls(TtRuntimeThread *thread) {
    int64_t spent = tt_brief_collect(thread);
    TtFrame *frame = thread->top;
    while ((frame->stamp & (TT_STAMP_TIMED | TT_STAMP_COUNTED)) == TT_STAMP_COUNTED)
        frame--;
    while (frame < thread->top)
        promote(thread, ++frame, spent);
    thread->shared->skew += spent;
}

// Comes before anything else that this file does to a thread.
TT_INLINE void settle(TtRuntimeThread *thread) {
    if (TT_UNLIKELY(thread->times_briefly))
        settle_brief_calls(thread);
}

int64_t tt_timing_charge(TtRuntimeThread *thread, int64_t now, int64_t overhead) {
    settle(thread);
    return charge(thread, now, overhead);
}

void tt_timing_exclude(TtRuntimeThread *thread, int64_t spent) {
    settle(thread);
    thread->shared->skew += spent;
    thread->shared->owner->overhead += spent;
    // So long a time was a wait for the host. note_waiting() must not take it for the program's.
    if (spent > SHORTEST_WAIT)
        thread->shared->off_cpu += spent;
}

TT_INLINE void push(TtRuntimeThread *thread, TtArc *arc, uintptr_t sp, uint64_t stamp) {
    TtFrame *frame = thread->top + 1;
    *frame = (TtFrame){sp, arc, stamp, {thread->shared->owner}};
    TT_PUBLISH(thread->top, frame);
}

static void open_timed(TtRuntimeThread *thread, TtArc *arc, uintptr_t sp, uint64_t flags) {
    int64_t now = tt_clock_wall();
    int64_t time = charge(thread, now, cost_of(arc)->outer);
    push(thread, arc, sp, begin_call(thread, thread->top, arc, now, time) | flags);
    thread->shared->owner = arc->to;
}

void tt_timing_enter(TtRuntimeThread *thread, TtArc *arc, uintptr_t sp) {
    settle(thread);
    uint64_t counted = !tt_is_paused(TT_READ(tt_runtime.header->pause));
    uint64_t before = arc->calls;
    arc->calls = before + counted;
    if (TT_UNLIKELY(before < arc->next_timed)) {
        push(thread, arc, sp, TT_READ(thread->shared->tick));
        return;
    }
    arc->timed += counted;
    open_timed(thread, arc, sp, counted);
    if (arc->paced_by == &arc->pacing)
        arc->next_timed = arc->calls + tt_pacing_enter(thread, &arc->pacing, arc->route);
}

void tt_timing_reopen(TtRuntimeThread *thread, TtArc *arc, uintptr_t sp) {
    settle(thread);
    if (arc->flags & TT_ARC_EXCLUDED)
        push(thread, arc, sp, 0);
    else
        open_timed(thread, arc, sp, 0);
}

static __attribute__((noinline)) void leave_flat(const TtFrame *frame, int64_t duration) {
    TtContext *caller = frame[-1].arc->to;
    frame->arc->to->times->depth--;
    if (!(caller->flags & TT_CONTEXT_FLAT))
        caller->overflow_time += duration;
}

// The context that the time of a handler in this nested level falls to.
static TtContext *interrupted_by(const TtRuntimeThread *level) {
    const TtRuntimeThread *outer = level->outer;
    return outer->times_briefly ? outer->top->arc->to : outer->shared->owner;
}

TT_INLINE void note_duration(TtRuntimeThread *thread, const TtArc *arc, const TtLongCall *call,
                             uint64_t stamp) {
    TtPacing *pacing = arc->paced_by;
    tt_durations_add(thread, call, pacing && pacing->weight ? pacing->weight : 1);
    if (pacing && (stamp & TT_STAMP_OUTERMOST))
        tt_pacing_leave(thread, pacing, call->duration);
}

void tt_timing_leave(TtRuntimeThread *thread) {
    settle(thread);
    TtSharedThread *shared = thread->shared;
    TtFrame *frame = thread->top;
    uint64_t stamp = frame->stamp;
    if (TT_UNLIKELY(!(stamp & TT_STAMP_TIMED))) {
        TT_PUBLISH(thread->top, frame - 1);
        return;
    }
    TtArc *arc = frame->arc;
    TtContext *context = arc->to;
    int64_t time = charge(thread, tt_clock_wall(), cost_of(arc)->inner);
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

void tt_timing_find_owner(TtRuntimeThread *thread) {
    settle(thread);
    const TtFrame *frame = thread->top;
    while (frame > thread->base && !(frame->stamp & TT_STAMP_TIMED))
        frame--;
    thread->shared->owner = frame->arc->to;
}
