#include "collector/runtime/heap/lock.h"

enum { SPINS = 64, YIELDS = 16, NAP_NS = 50000 };

// A holder that has lost its processor may need this one, whatever the two priorities are.
void tt_heap_lock_wait(TtHeapLock *lock) {
    for (unsigned tries = 0;
         TT_READ(*lock) || !__sync_bool_compare_and_swap(lock, 0, (uintptr_t)&tt_local); tries++) {
        if (tries < SPINS)
            tt_spin_hint();
        else if (tries < SPINS + YIELDS)
            TT_SYSCALL(SYS_sched_yield);
        else
            tt_nap(NAP_NS);
    }
}
