// The heap's locks, which are held for a few instructions, so that letting go need wake no one.
#pragma once

#include "collector/runtime/timing/threads.h"

// 0, or which thread holds it.
typedef uintptr_t TtHeapLock;

// Returns once it holds the lock.
void tt_heap_lock_wait(TtHeapLock *lock) __attribute__((visibility("hidden"), cold));

TT_INLINE void tt_heap_lock(TtHeapLock *lock) {
    if (TT_UNLIKELY(!__sync_bool_compare_and_swap(lock, 0, (uintptr_t)&tt_local)))
        tt_heap_lock_wait(lock);
}

TT_INLINE void tt_heap_unlock(TtHeapLock *lock) {
    TT_PUBLISH(*lock, 0);
}

// For a thread whose signal handler has jumped out of the runtime.
TT_INLINE void tt_heap_unlock_if_held(TtHeapLock *lock) {
    if (TT_READ(*lock) == (uintptr_t)&tt_local)
        tt_heap_unlock(lock);
}
