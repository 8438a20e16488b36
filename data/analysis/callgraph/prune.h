// Chooses the part of the call graph to draw: small enough for `dot` to lay out at once.
#pragma once

#include "data/analysis/callgraph/estimate.h"

#define TT_PRUNE_ANY_DEPTH G_MAXUINT

typedef enum {
    TT_PRUNED_FUNCTION,
    TT_PRUNED_MORE_CALLERS, // "N more": stands for the callers of `function` that are not shown.
    TT_PRUNED_MORE_CALLEES,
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
    guint caller_depth, callee_depth; // From the centre. With none, `callee_depth` is from roots.
    double min_share;                 // Of the centre's tree time, or with none of the total.
    guint max_nodes, max_edges;       // Placeholders aside; 0 for a default that keeps dot quick.
    const TtExpansion *expansions;
    guint expansion_count;
} TtPruneOptions;

typedef struct {
    TtPrunedKind kind;
    TtId function;  // For a placeholder, the function that it hangs on.
    guint32 hidden; // For a placeholder, its N.
} TtPrunedNode;

typedef struct {
    guint32 from, to; // Indexes of `nodes`; equal for direct recursion.
    TtId edge;        // TT_NO_ID to or from a placeholder, where the figures are sums.
    gint64 calls, time;
} TtPrunedEdge;

typedef struct {
    GArray *nodes;                          // TtPrunedNode: the centre first, placeholders last.
    GArray *edges;                          // TtPrunedEdge
    guint32 hidden_functions, hidden_edges; // Of the whole session.
    gboolean estimated;                     // Edge times are estimates.
} TtPruned;

// Takes the heaviest first, and each function with an edge that leads to it. NULL only if
// cancelled.
TtPruned *tt_prune(const TtSession *session, const TtCosts *costs, const TtPruneOptions *options,
                   GCancellable *cancellable, GError **error);
void tt_pruned_free(TtPruned *pruned);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TtPruned, tt_pruned_free)
