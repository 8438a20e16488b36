// The call trees and costs that a tab's views share, each made on a worker when first asked for.
//
// Results are borrowed until the session changes, and NULL until TT_CHANGE_DERIVED.
#pragma once

#include "data/analysis/callgraph/estimate.h"
#include "data/analysis/calltree/call-tree.h"
#include "ui/state/state.h"

// One that grows is expanded by the main thread, so no other may read its nodes.
const TtCallTree *tt_shared_trees_get(TtState *state, TtCallTreeDirection direction);

// Holding a reference makes the costs outlast the session's turn, as a worker needs.
typedef struct {
    TtSession *session;
    TtCosts *costs;
} TtSharedCosts;

const TtSharedCosts *tt_shared_trees_get_costs(TtState *state);
TtSharedCosts *tt_shared_costs_ref(const TtSharedCosts *shared);
void tt_shared_costs_unref(TtSharedCosts *shared);
