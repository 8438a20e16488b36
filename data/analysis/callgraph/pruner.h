// The state of choosing a graph, for prune.c and whole-program.c.
#pragma once

#include "data/analysis/callgraph/pruned-graph.h"

typedef enum { TT_CALLERS, TT_CALLEES } TtCallSide;

// What is known of a function that is shown.
typedef struct {
    double share;     // How much of its tree time has to do with the centre.
    guint depth;      // Steps from the centre.
    guint8 open[2];   // By side: it is explored that way, and may get a placeholder.
    guint8 wanted[2]; // By side: it gets one however little that stands for.
} TtShown;

typedef struct {
    const TtSession *session;
    const TtCosts *costs;
    const TtPruneOptions *options;
    TtPruned *result;
    guint max_nodes, max_edges;
    double whole;    // The time of the centre, or the total.
    double least;    // The weight below which nothing is shown unasked.
    guint32 *places; // By function: its index among the nodes, plus one; 0 if hidden.
    guint8 *drawn;   // By edge.
    guint8 *passed;  // By edge: an arrow that skips functions begins with it, or runs along it.
    GArray *shown;   // TtShown, by node.
    GArray *tops;    // TtPrunedEdge: from the start, which has no node yet.
} TtPruner;

static inline TtIds tt_pruner_edges(const TtPruner *pruner, TtId function, TtCallSide side) {
    return (side == TT_CALLERS ? tt_session_callers : tt_session_callees)(pruner->session,
                                                                          function);
}

static inline TtId tt_pruner_end(const TtPruner *pruner, TtId edge, TtCallSide side) {
    const TtEdge *row = tt_session_edge(pruner->session, edge);
    return side == TT_CALLERS ? row->caller : row->callee;
}

static inline TtShown *tt_pruner_shown(const TtPruner *pruner, TtId function) {
    return &g_array_index(pruner->shown, TtShown, pruner->places[function] - 1);
}

static inline TtId tt_pruner_function(const TtPruner *pruner, guint node) {
    return g_array_index(pruner->result->nodes, TtPrunedNode, node).function;
}

double tt_pruner_weigh(const TtPruner *pruner, TtId id);
void tt_pruner_show(TtPruner *pruner, TtId function, TtShown shown);

// Draws an edge from the shown function `from`, which is `skipped` calls above the edge's caller.
// Calls between two functions share one arrow.
void tt_pruner_draw(TtPruner *pruner, TtId id, TtId from, guint32 skipped);
