// Turns the frames of a stack into the call path that counters would have seen.
#pragma once

#include "collector/host/sample/stacks/stack-walker.h"

// Returns TtStackFrame, innermost first, and at least one; or NULL if the sample is the overhead of
// Ticktree's runtime. It may change `stack`, which must have a frame or be overhead.
GArray *tt_call_path_new(const TtStackWalker *walker, TtAddressSpace *space, TtWalkedStack *stack);
