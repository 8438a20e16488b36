// Chooses the thread that loads the runtime: one that holds no lock which dlopen needs.
//
// It must be outside the allocator and the loader, on a stack with room, and no library's
// constructor may be running. An allocator that is linked into the program is taken to be all that
// its malloc() and the like call directly.
#pragma once

#include "collector/host/attach/target.h"

// Its index, or -1 if there is none just now. `stacks` are those of tt_target_unwind().
int tt_safepoint_choose_thread(const TtThreadStopper *stopper, const GArray *stacks);
