// The state of a narrowing at work, which its parts share.
#pragma once

#include "data/analysis/contexts.h"
#include "data/analysis/selection.h"
#include "data/builder.h"

// What became of a node.
typedef struct {
    TtId anchor;     // The new node of itself or its nearest kept ancestor.
    guint32 focuses; // How many focuses its path has entered; TT_NO_ID outside the kept threads.
    gboolean kept;
    gboolean timed; // Its func time goes to `anchor`.
} TtFate;

typedef struct {
    const TtSession *session;
    const TtSelection *selection;
    const TtContexts *contexts;
    TtBuilder *builder;
    TtFate *fates;   // By node.
    TtId *threads;   // By thread: its new id, or TT_NO_ID.
    TtId *functions; // By function: its new id or its group's, or TT_NO_ID.
    guint8 *partial; // By function: some of its calls were left out.
    GHashTable *groups;
    gboolean cut; // Recursive calls could not be followed.
} TtNarrower;

// The function's new id, or its group's. It is added if it has none yet.
TtId tt_narrower_map_function(TtNarrower *narrower, TtId id);

// Carries over the exact counts that are kept beside sampled paths, once the nodes stand.
void tt_narrow_counts(TtNarrower *narrower);

// Carries over the spreads between runs, once the functions stand.
void tt_narrow_spreads(TtNarrower *narrower);

// Carries over sites, durations and slow calls, once the functions and edges stand.
void tt_narrow_details(TtNarrower *narrower);

static inline gboolean tt_narrower_keeps_thread(const TtNarrower *narrower, TtId thread) {
    return !narrower->selection->threads ||
           (thread != TT_NO_ID && narrower->selection->threads[thread]);
}

static inline TtId tt_narrower_thread(const TtNarrower *narrower, TtId thread) {
    return thread == TT_NO_ID ? TT_NO_ID : narrower->threads[thread];
}
