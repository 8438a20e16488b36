// Applies the host's plans within the process.
//
// Only x86-64 has this. None of it allocates, opens a descriptor or changes errno.
#pragma once

#include "collector/protocol/plan.h"

#include <stdbool.h>

#pragma GCC visibility push(hidden)

// Where an allocator's entry leads; see protocol/heap.h.
extern const char tt_heap_hook[], tt_heap_hook_end[];

// Maps the plan's trampolines near the module loaded at `bias`. The module is not changed yet.
// `segment` is the one that the plan came in.
TtPlanResult tt_patch_map(const TtPlan *plan, long segment, uintptr_t bias, TtArea **area);

// Does both that and tt_patch_write(), from the file of a prelinked plan. `with_code` maps the
// patched code too. Returns the area; or NULL, with the module unchanged.
TtArea *tt_patch_map_prelinked(const TtPlan *plan, long segment, long file, uintptr_t bias,
                               bool with_code);

// Puts the addresses of its routines into a new area. Each of the two runtimes has its own.
void tt_patch_fill_routines(TtArea *area);

// Tells the host where the area is.
void tt_patch_announce(const TtArea *area, long plan, uintptr_t bias);

// For a new record of the process. A forked child tells the host of the areas that it inherited.
void tt_patch_begin_process(bool is_forked);

// Has all counter stubs use the threads' blocks, or look up their counters instead. To begin using
// them, no thread may be in counted code without a block. False if the system refuses.
bool tt_patch_use_blocks(bool use);

// Swaps a stub's `jg` with the `nop` after it, unless that is done or cannot be done just now.
void tt_patch_move_branch(uintptr_t branch);

// Whether some thread is in the middle of either of those.
bool tt_patch_is_changing_stubs(void);

// Where a thread that stands at `pc` has to go on so as to use no more slots.
uintptr_t tt_patch_leave_cache(uintptr_t pc);

// Leaves the GS segment to the program from now on.
void tt_patch_give_up_gs(void);

// Writes all the patches, or none. No other thread may be running the module's code.
TtPlanResult tt_patch_write(const TtPlan *plan, uintptr_t bias, const TtArea *area);

// Restores the module's code, likewise. False if the system no longer allows that.
bool tt_patch_undo(const TtPlan *plan, uintptr_t bias);

// For a module that was unloaded, or whose patches were never written.
void tt_patch_unmap(TtArea *area);

// The area that holds `address`, or NULL. Safe in a signal handler.
const TtArea *tt_patch_area_at(uintptr_t address);

// The instruction that the one at `pc` in the area is a copy of, or else `pc`.
uintptr_t tt_patch_original(const TtArea *area, uintptr_t pc);

#pragma GCC visibility pop
