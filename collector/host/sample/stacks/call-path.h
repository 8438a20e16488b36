// Turns the frames of a stack into the call path that counters would have seen.
//
// An inlined function is a frame of its own only in a module with hooks and debug information,
// since hooks count it. Otherwise its host has the time, and views take it out from there.
#pragma once

#include "collector/host/sample/stacks/stack-walker.h"

// Returns TtStackFrame, innermost first, and at least one; or NULL if the sample is the overhead of
// Ticktree's runtime. It may change `stack`, which must have a frame or be overhead.
GArray *tt_call_path_new(const TtStackWalker *walker, TtAddressSpace *space, TtWalkedStack *stack);

// The steps of that, for a stack that comes frame by frame.

// Whether paths leave out the function, where only such functions are outside it.
gboolean tt_call_path_is_start_up(const TtCodeFunction *function, gboolean is_near_top);

// Appends the frames that one stands for, and those that a jump took from between it and `caller`,
// which may be NULL. Returns its function, under the name that it was reached by.
const TtCodeFunction *tt_call_path_add_frame(const TtStackWalker *walker, TtAddressSpace *space,
                                             GArray *path, const TtStackFrame *frame,
                                             const TtWalkedFrame *caller);
