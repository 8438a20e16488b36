// Completes the call graph of a callgrind file, once all its lines are read.
//
// Until then a function's `tree` is the cost of its own lines and of its calls, at the outermost
// level of its recursion, and its `calls` are 0.
#pragma once

#include "data/model/builder.h"

// What the file has said of a function.
typedef enum {
    TT_CALLGRIND_HAS_COSTS = 1 << 0,
    TT_CALLGRIND_OBJECT_STATED = 1 << 1, // By cob=, in a call to it.
    TT_CALLGRIND_FILE_STATED = 1 << 2,   // By cfi= or cfl=.
} TtCallgrindFacts;

// Copies the functions, edges, lines and sites of `read`, which has a byte of `facts` for each
// function.
//
// A call that states no object or file means the caller's, but pprof and others leave them out of
// every call. So a callee with no costs at that place becomes the one function of its name that has
// costs and fits what was stated.
void tt_callgrind_resolve_callees(const TtSession *read, const guint8 *facts, TtBuilder *builder);

typedef struct {
    gboolean has_calls;       // Cachegrind records none.
    gboolean has_counts;      // A sampler knows only what calls cost.
    gboolean marks_recursion; // A call of a function that is running has no cost in the edges.
    gint64 total;
} TtCallgrindGraph;

// Sets each function's calls and tree time.
void tt_callgrind_settle(TtBuilder *builder, const TtCallgrindGraph *graph);
