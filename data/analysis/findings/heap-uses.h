// Sums a session's allocations by call path, or by the line of the program that they come from.
#pragma once

#include "data/model/events.h"

typedef struct {
    TtId frame; // The end of its path; by line, that of the path with the most allocations.
    // The innermost frame there that is the program's own, and its line outside system headers. So
    // a block that std::vector or strdup allocates is found where the program used those.
    TtId own_frame, function;
    const char *file; // NULL if unknown.
    guint32 line;
    TtAllocation sum; // `live` leaves out what the runtimes keep, which is `kept`.
    TtBlocks kept;
    TtAllocation most; // The size class with the most blocks.
} TtHeapUse;

typedef enum { TT_HEAP_BY_PATH, TT_HEAP_BY_LINE } TtHeapGrouping;

// These take any view of a session, and give ids of its origin.

// A new array of TtHeapUse, those with the most of an event of the heap first.
GArray *tt_heap_uses_list(const TtSession *session, TtHeapGrouping grouping, TtEventId event);

// Only its figures have a meaning.
TtHeapUse tt_heap_uses_total(const TtSession *session);

// "48 B" or "16 B to 4.10 kB". `with_usual` may add ", mostly 17 B to 32 B".
char *tt_heap_use_sizes(const TtHeapUse *use, gboolean with_usual);
