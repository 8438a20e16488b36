// The blocks that are live in the process, by address. Any thread may use it.
//
// It takes 16 bytes for each slot, and shrinks again as blocks are freed.
#pragma once

#include "collector/protocol/heap.h"

#pragma GCC visibility push(hidden)

typedef struct {
    TtHeapAccount *account; // NULL for no block.
    uint64_t size;
} TtLiveBlock;

// Returns the block that was at this address and whose end was not seen, if any. If there is no
// memory it returns `block` itself, with a size of UINT64_MAX.
TtLiveBlock tt_live_blocks_put(uintptr_t address, TtLiveBlock block);

TtLiveBlock tt_live_blocks_take(uintptr_t address);

// Forgets all blocks. No other thread may be using them, though in a forked child one may have
// been.
void tt_live_blocks_clear(void);

// As tt_heap_unlock_if_held().
void tt_live_blocks_unlock(void);

#pragma GCC visibility pop
