// The state of a filter at work, which its parts share.
#pragma once

#include "data/analysis/callgraph/contexts.h"
#include "data/analysis/filter/edge-index.h"
#include "data/analysis/filter/selection.h"
#include "data/model/builder.h"

// What became of a node.
typedef struct {
    TtId anchor;     // The new node of itself or its nearest kept ancestor.
    guint32 focuses; // How many focuses its path has entered; TT_NO_ID outside the kept threads.
    gboolean kept;
    gboolean timed; // Its func time goes to `anchor`.
} TtNodeOutcome;

typedef struct {
    const TtSession *session;
    const TtSelection *selection;
    const TtContexts *contexts;
    TtBuilder *builder;
    TtNodeOutcome *outcomes; // By node.
    TtId *threads;           // By thread: its new id, or TT_NO_ID.
    TtId *functions;         // By function: its new id or its group's, or TT_NO_ID.
    guint8 *partial;         // By function: some of its calls were left out.
    GHashTable *groups;
    gboolean cut; // Recursive calls could not be followed.
    TtId *frames; // By frame: the new one that has its time, or TT_NO_ID.
} TtFilterPass;

// The function's new id, or its group's. It is added if it has none yet.
TtId tt_filter_pass_map_function(TtFilterPass *pass, TtId id);

// Carries over the exact counts that are kept beside sampled paths, once the nodes stand.
void tt_filter_apply_counts(TtFilterPass *pass);

// Carries over the allocations, and the functions that only their paths have.
void tt_filter_apply_heap(TtFilterPass *pass);

// Carries over the spreads between runs, once the functions stand.
void tt_filter_apply_spreads(TtFilterPass *pass);

// Carries over sites, durations and slow calls, once the functions and edges stand.
void tt_filter_apply_details(TtFilterPass *pass);

// Carries over the waits, once the functions stand.
void tt_filter_apply_waits(TtFilterPass *pass);

// Carries over the samples and the readings of counters, once the functions stand.
void tt_filter_apply_timeline(TtFilterPass *pass);

// Carries over frames and the counts by instruction, once the edges stand.
void tt_filter_apply_lines(TtFilterPass *pass);

static inline gboolean tt_filter_pass_keeps_thread(const TtFilterPass *pass, TtId thread) {
    return !pass->selection->threads || (thread != TT_NO_ID && pass->selection->threads[thread]);
}

static inline TtId tt_filter_pass_thread(const TtFilterPass *pass, TtId thread) {
    return thread == TT_NO_ID ? TT_NO_ID : pass->threads[thread];
}
