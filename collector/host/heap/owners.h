// Tells from an allocation's call path whose block it is.
#pragma once

#include "collector/host/heap/call-paths.h"

// The caller that asked for the block: `step`, which is its allocator, is left out, and so are
// functions that are only another name for that, such as operator new.
const TtHeapStep *tt_heap_step_requester(const TtHeapStep *step);

// Whether the C or C++ runtime keeps the block for itself, as it does the buffer of `stdout`. One
// that it hands to the program, as strdup() does, is the program's.
gboolean tt_heap_step_is_runtimes(const TtHeapStep *requester);

// Whether a function of this name hands out blocks that need not come from malloc.
gboolean tt_heap_symbol_may_hide_blocks(const char *symbol);
