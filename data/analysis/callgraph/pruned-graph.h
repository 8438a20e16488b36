// The part of a call graph that is drawn, and the options by which prune.h chooses it.
#pragma once

#include "data/analysis/callgraph/estimate.h"

typedef enum {
    TT_PRUNED_FUNCTION,
    TT_PRUNED_MORE_CALLERS, // "N more": stands for the callers of `function` that are not shown.
    TT_PRUNED_MORE_CALLEES,
    TT_PRUNED_START, // Calls the outermost functions of a program that has several.
} TtPrunedKind;

// A placeholder that the user opened. Each one shows the next TT_PRUNE_EXPANSION heaviest of what
// it stood for, whatever the thresholds and the budget; repeat it for more.
typedef struct {
    TtId function;
    TtPrunedKind kind;
} TtExpansion;

enum { TT_PRUNE_EXPANSION = 12 };

typedef struct {
    TtId centre;                      // TT_NO_ID for the whole program.
    guint caller_depth, callee_depth; // From the centre.
    double min_share;                 // Of the centre's tree time, or with none of the total.
    guint max_nodes, max_edges;       // Placeholders aside; 0 for a default that keeps dot quick.
    const TtExpansion *expansions;
    guint expansion_count;
    // For a screen: the outermost functions are joined, and a placeholder that leads away from the
    // centre must stand for much of the time.
    gboolean compact;
} TtPruneOptions;

typedef struct {
    TtPrunedKind kind;
    TtId function;  // For a placeholder, the function that it hangs on. The start has none.
    guint32 hidden; // For a placeholder, its N.
} TtPrunedNode;

typedef struct {
    guint32 from, to; // Indexes of `nodes`; equal for direct recursion.
    TtId edge;        // TT_NO_ID unless both ends are functions; then the figures are sums.
    gint64 calls, time;
    guint32 skipped; // Functions between the two that are not shown. `edge` is the last step.
} TtPrunedEdge;

typedef struct {
    GArray *nodes;                          // TtPrunedNode: the centre first, placeholders last.
    GArray *edges;                          // TtPrunedEdge
    guint32 hidden_functions, hidden_edges; // Of the whole session.
    gboolean estimated;                     // Edge times are estimates.
} TtPruned;
