// Copies as much of a thread's stack as unwinding will need.
#pragma once

#include "collector/host/sample/event.h"

// How many bytes above `sp` are wanted.
gsize tt_stack_copy_size(const TtStackTop *top, guint64 sp);

// Reads what the state's copy lacks of those, which may be all.
//
// The kernel's copy for a perf event ends at a page that the thread has never touched. Reading that
// page maps it, so that later copies go past it.
void tt_stack_copy_complete(GPid tid, const TtStackTop *top, TtThreadState *state);
