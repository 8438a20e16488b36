// Gives each thread its own block of counters, which the stubs reach through its GS base.
//
// Every counter stub of the process has a slot, at the same place in all blocks. A new thread
// inherits its creator's base, but it can enter counted code only through a trampoline, and gets
// its own block there. The same goes for a module that is loaded later and needs larger blocks.
#pragma once

#include "collector/runtime/timing/threads.h"

#pragma GCC visibility push(hidden)

// The first of `count` slots for the plan in that segment; the same again when its module returns.
// For one thread at a time.
uint32_t tt_blocks_reserve(long plan, uint32_t count);

// Forgets the plans, whose segments are those of one recording.
void tt_blocks_forget_plans(void);

// Whether the stubs use the blocks. Otherwise every call looks up its counter.
extern bool tt_blocks_in_use;

// Points the calling thread at its own block, which has all slots. Returns false if it cannot.
bool tt_blocks_prepare(TtThread *thread);

// A block that is no thread's, for threads that stand in counted code and have none; or NULL.
void *tt_blocks_new_spare(void);

// Whether the last of those still has all slots.
bool tt_blocks_spare_fits(void);

// Points the calling thread at a block. Returns false if the system refuses.
bool tt_blocks_point_at(void *block);

#pragma GCC visibility pop
