// Finds the signs that a program has an allocator of its own, whose blocks the figures lack.
#pragma once

#include "collector/host/heap/call-paths.h"

// For a function that took so much memory from the kernel, outside any allocator that is known.
void tt_heap_warn_of_mapper(TtBuilder *builder, const TtCodeFunction *function, guint64 bytes);

// Compares the calls of functions such as a program's own operator new with the allocations that
// were seen below them. `counts` has those of each TtHeapStep that is an allocator.
void tt_heap_warn_of_pools(TtBuilder *builder, GHashTable *counts);
