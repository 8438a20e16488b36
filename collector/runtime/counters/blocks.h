// Gives each thread its own block of counters, which the stubs reach through its GS base.
//
// Every counter stub of the process has a slot, at the same place in all blocks. A new thread
// inherits its creator's base, but it can enter counted code only through a trampoline, and gets
// its own block there. The same goes for a module that is loaded later and needs larger blocks.
#pragma once

#include "collector/runtime/timing/threads.h"

#pragma GCC visibility push(hidden)

// The first of `count` slots for the plan in that segment; the same again when its module returns.
// It is `wanted` if that is still free. For one thread at a time.
uint32_t tt_blocks_reserve(long plan, uint32_t wanted, uint32_t count);
uint32_t tt_blocks_slot_count(void);

// For a new record of the process. Only a forked child is still in the same recording.
void tt_blocks_begin_process(bool is_forked);

// Whether the stubs use the blocks. Otherwise every call looks up its counter.
extern bool tt_blocks_in_use;

// A block with all slots that nobody reads, for threads that have none of their own; or NULL.
void *tt_blocks_spare(void);

// A slot, plus one, in the block that the calling thread points at; or NULL if that is not its own.
TT_INLINE uint64_t *tt_blocks_own_slot(const TtRuntimeThread *thread, uint32_t slot) {
    return slot && tt_blocks_in_use && thread->shared->block == tt_local.gs_base &&
                   slot <= thread->shared->block_slots
               ? &thread->shared->block[slot - 1]
               : NULL;
}

// Sets the calling thread's GS base.
bool tt_blocks_set_base(void *base);

// These point the calling thread at a block with all slots, or return false. `slot` is as in
// TtCallCounter, and is cleared, so that a stub that leads to the runtime goes on doing so.
bool tt_blocks_use_own(TtRuntimeThread *thread);
bool tt_blocks_use_spare(uint32_t slot);

#pragma GCC visibility pop
