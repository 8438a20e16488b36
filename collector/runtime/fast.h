// The fast paths in C: a known call from the expected caller. x86_64/entry.S has them too.
#pragma once

#include "collector/runtime/stack.h"
#include "collector/runtime/timing.h"

// Marks the calling thread as inside a hook, if that needs no more than a store.
TT_INLINE bool tt_fast_acquire(TtSharedThread *shared, uintptr_t sp) {
    if (TT_UNLIKELY(!(TT_READ(shared->state) & TT_READ(tt_gate.open))))
        return false;
    __atomic_store_n(&shared->state, sp, __ATOMIC_RELAXED);
    TT_ORDER();
    return true;
}

// The arc of a call that was seen before, if the top frame is plainly still its caller and there
// is room for another.
TT_INLINE TtArc *tt_fast_find(const TtThread *thread, const TtFrame *top, uintptr_t function,
                              uintptr_t site, uintptr_t sp) {
    TtArc *arc = tt_tree_cached(thread, thread->context, function, site);
    if (TT_UNLIKELY(!arc || top->sp - sp - arc->gap >= TT_NEAR || top == thread->limit))
        return NULL;
    return arc;
}

// Counts the call, opens its frame and releases the thread, unless the call is due to be timed.
TT_INLINE bool tt_fast_enter(TtThread *thread, TtSharedThread *shared, TtFrame *top, TtArc *arc,
                             uintptr_t sp) {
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
TT_INLINE bool tt_fast_leave(TtThread *thread, TtSharedThread *shared, TtFrame *top) {
    if (TT_UNLIKELY(top->stamp != TT_READ(shared->tick)))
        return false;
    thread->top = top - 1;
    tt_thread_release(thread);
    return true;
}
