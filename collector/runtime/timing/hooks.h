// The hooks that -finstrument-functions calls on each entry and exit.
#pragma once

#include "collector/runtime/timing/threads.h"

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the compiler's names.
TT_EXPORT void __cyg_profile_func_enter(void *function, void *return_address);
TT_EXPORT void __cyg_profile_func_exit(void *function, void *return_address);
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

#pragma GCC visibility push(hidden)

// Where the fast paths give up. `thread` is NULL if it has yet to be acquired; they release it.
void tt_hook_enter_slowly(uintptr_t function, uintptr_t return_address, uintptr_t hook,
                          uintptr_t sp, TtRuntimeThread *thread);
void tt_hook_leave_slowly(uintptr_t function, bool frame_gone, uintptr_t sp,
                          TtRuntimeThread *thread);

// As tt_timing_enter() and tt_timing_leave(), and they release the thread.
void tt_hook_enter_timed(TtRuntimeThread *thread, TtArc *arc, uintptr_t sp);
void tt_hook_leave_timed(TtRuntimeThread *thread);

// The same for tt_brief_leave().
void tt_hook_leave_briefly(TtRuntimeThread *thread, int64_t cycles);

#pragma GCC visibility pop
