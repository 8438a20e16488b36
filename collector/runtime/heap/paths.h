// Finds the account of an allocation from the stack that it is made on.
//
// A thread keeps the stack of its last allocation. The next one unwinds only until it meets a frame
// of that stack, and then checks that the words which led on from there are unchanged. That is one
// load for each frame, and none of them waits for another.
#pragma once

#include "collector/runtime/base/chunks.h"
#include "collector/runtime/heap/unwinder.h"

#pragma GCC visibility push(hidden)

typedef struct TtKeptFrame TtKeptFrame;

// It starts as zeros, but for the first two.
typedef struct {
    TtSharedHeapThread *shared;
    void *owner; // For its accounts.
    TtArena arena;
    TtKeptFrame *kept;  // Outermost first.
    TtKeptFrame *fresh; // Those that were just unwound, innermost first.
    size_t depth, room;
    uint32_t removals; // Of modules, as far as it has allowed for them.
    const TtHeapNode *whole, *cut, *beyond_cap;
    TtHashTable *steps, *accounts;
    TtUnwinder unwinder;
} TtHeapPaths;

// For a new record of the process.
void tt_heap_paths_begin_process(void);

// `caller` is the frame that called `allocator`. NULL if there is no memory.
TtHeapAccount *tt_heap_paths_account(TtHeapPaths *paths, const TtCursor *caller,
                                     uintptr_t allocator, uint64_t size);

#pragma GCC visibility pop
