// The flame graph: upright or inverted, plain or differential.
#pragma once

#include "data/analysis/compare/compare.h"
#include "ui/widgets/view.h"

#define TT_TYPE_FLAME_VIEW (tt_flame_view_get_type())
G_DECLARE_FINAL_TYPE(TtFlameView, tt_flame_view, TT, FLAME_VIEW, TtView)

// Makes it a differential graph. It waits while the comparison is not of the state's session.
void tt_flame_view_set_comparison(TtFlameView *self, const TtComparison *comparison);
