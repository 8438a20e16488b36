// Books allocations and frees to their accounts, and finds the heap's peak exactly.
//
// A total that every thread updates would pass from cache to cache at each call. Instead, the room
// between the heap's size and its peak is divided among the threads. A free gives its bytes to the
// thread that allocated them, and an allocation takes from its thread's own room. Only a thread
// that has too little turns to the others, and if all of theirs is not enough, that is a new peak.
//
// A peak copies nothing either. It gets a number, and an account that is about to change first
// notes what it holds, if there has been a peak since it last did.
#pragma once

#include "collector/runtime/heap/lock.h"
#include "collector/runtime/heap/paths.h"

#pragma GCC visibility push(hidden)

typedef struct TtHeap TtHeap;

// Its lock guards its accounts too.
struct TtHeapThread {
    TtHeapLock lock;
    uint64_t room;
    uint64_t live, drawn, tolerance; // Its bytes, those on its curve, and how far they may differ.
    bool has_offered;                // It is on its heap's list. Otherwise it has no room.
    TtHeapThread *next_offering, *older;
    TtHeap *heap;
    TtSharedHeap *shared;

    // For its own thread alone.
    uint32_t epoch;
    uint32_t unmeasured;  // Calls to go until the cost of one is measured again,
    int64_t usual_cost;   // which has lately been this.
    uintptr_t last_block; // The last that it allocated.
    TtHeapPaths paths;
};

// The state that goes with a thread's records, since the last reset. NULL if there is no memory.
TtHeapThread *tt_heap_thread_new(const TtSharedThread *records);

// `thread` is the calling one, and the account's owner.
void tt_heap_book_allocation(TtHeapThread *thread, TtHeapAccount *account, uint64_t size);

void tt_heap_book_free(TtHeapAccount *account, uint64_t size, bool is_temporary);

// For a call that could not be recorded.
void tt_heap_book_loss(void);

// For a call at `place` that took memory from the kernel.
void tt_heap_book_mapping(TtHeapThread *thread, TtPlace place, uint64_t size);

// For a new record of the process, which knows of no earlier block.
void tt_heap_accounts_begin_process(void);

// As tt_heap_unlock_if_held().
void tt_heap_accounts_unlock(void);

#pragma GCC visibility pop
