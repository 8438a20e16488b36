// The heap's locks, which are held for a few instructions and so never put a thread to sleep.
#pragma once

#include "collector/runtime/timing/threads.h"

// 0, or which thread holds it.
typedef uintptr_t TtHeapLock;

TT_INLINE void tt_heap_lock(TtHeapLock *lock) {
    enum { SPINS = 64, YIELDS = 16, NAP_NS = 50000 };
    // A holder that has lost its processor may need this one, whatever the two priorities are.
    for (unsigned tries = 0; TT_UNLIKELY(
             TT_READ(*lock) || !__sync_bool_compare_and_swap(lock, 0, (uintptr_t)&tt_local));
         tries++) {
        if (tries < SPINS)
            tt_spin_hint();
        else if (tries < SPINS + YIELDS)
            TT_SYSCALL(SYS_sched_yield);
        else
            tt_nap(NAP_NS);
    }
}

TT_INLINE void tt_heap_unlock(TtHeapLock *lock) {
    TT_PUBLISH(*lock, 0);
}

// For a thread whose signal handler has jumped out of the runtime.
TT_INLINE void tt_heap_unlock_if_held(TtHeapLock *lock) {
    if (TT_READ(*lock) == (uintptr_t)&tt_local)
        tt_heap_unlock(lock);
}
