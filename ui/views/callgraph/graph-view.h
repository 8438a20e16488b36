// The call graph: around the selected function or of the whole program, plain or differential.
#pragma once

#include "data/analysis/compare/compare.h"
#include "ui/widgets/view.h"

#define TT_TYPE_GRAPH_VIEW (tt_graph_view_get_type())
G_DECLARE_FINAL_TYPE(TtGraphView, tt_graph_view, TT, GRAPH_VIEW, TtView)

// Makes it a differential graph. It waits while the comparison is not of the state's session.
void tt_graph_view_set_comparison(TtGraphView *self, const TtComparison *comparison);
