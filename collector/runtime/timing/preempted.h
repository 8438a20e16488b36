// Finds a coroutine's frames in the thread's other levels.
//
// A signal handler that interrupts a hook runs in a nested level. If it switches to another
// coroutine, as a pre-emptive scheduler does, that one runs there too until the hook is resumed.
// Each level has a tree and a clock of its own, so the timers' figures are rough.
#pragma once

#include "collector/runtime/timing/threads.h"

#pragma GCC visibility push(hidden)

// Suspends the frames that were left in the levels within `thread`.
void tt_preempted_suspend(TtRuntimeThread *thread, uintptr_t sp);

// Opens in `thread` the frames above `sp` on its stack, if a level that is inside a hook has them.
bool tt_preempted_copy(TtRuntimeThread *thread, uintptr_t sp);

#pragma GCC visibility pop
