// The short cut for a call that was seen before, from the expected caller, for the hooks that are
// written in C: D's, and those of processors without assembly.
//
// x86_64/steps.inc takes the same steps, and the two change together. That one cannot be C, as it
// runs on entry to patched functions, which must keep every register. This one cannot go, as the
// cost that calibrate.c takes off each call is that of these steps, and not that of the search in
// shadow-stack.c.
#pragma once

#include "collector/runtime/timing/shadow-stack.h"
#include "collector/runtime/timing/timers.h"

// Marks the calling thread as inside a hook, if it is plainly outside one.
TT_INLINE bool tt_fast_acquire(TtRuntimeThread *thread, uintptr_t sp) {
    return TT_LIKELY(TT_READ(tt_gate.open)) && tt_thread_take(thread, sp);
}

// The arc of a call that was seen before, if the top frame is plainly still its caller and there
// is room for another.
TT_INLINE TtArc *tt_fast_find(const TtRuntimeThread *thread, const TtFrame *top, uintptr_t function,
                              uintptr_t site, uintptr_t sp) {
    TtArc *arc = tt_tree_cached(thread, top->arc->to, function, site);
    if (TT_UNLIKELY(!arc || !tt_callers_is_usual(top, arc, sp) || top == thread->limit))
        return NULL;
    return arc;
}

// Counts the call, opens its frame and releases the thread, unless the call is due to be timed.
TT_INLINE bool tt_fast_enter(TtRuntimeThread *thread, TtSharedThread *shared, TtFrame *top,
                             TtArc *arc, uintptr_t sp) {
    uint64_t calls = arc->calls;
    if (TT_UNLIKELY(calls >= arc->next_timed))
        return false;
    uint64_t tick = TT_READ(shared->tick);
    arc->calls = calls + (tick & TT_TICK_COUNTING);
    top[1].sp = sp;
    top[1].arc = arc;
    top[1].stamp = tick;
    TT_ORDER();
    thread->top = top + 1;
    tt_thread_release(thread);
    return true;
}

// Closes the top frame and releases the thread, unless the call was timed or saw a tick.
TT_INLINE bool tt_fast_leave(TtRuntimeThread *thread, TtSharedThread *shared, TtFrame *top) {
    if (TT_UNLIKELY(top->stamp != TT_READ(shared->tick)))
        return false;
    thread->top = top - 1;
    tt_thread_release(thread);
    return true;
}
