// Chooses the part of the call graph to draw: small enough for `dot` to lay out at once.
#pragma once

#include "data/analysis/callgraph/pruned-graph.h"

// Around a centre it takes the heaviest calls first. Of a whole program it takes the functions in
// which time is spent or divides, each with its heaviest way in. NULL only if cancelled.
TtPruned *tt_prune(const TtSession *session, const TtCosts *costs, const TtPruneOptions *options,
                   GCancellable *cancellable, GError **error);
void tt_pruned_free(TtPruned *pruned);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TtPruned, tt_pruned_free)
