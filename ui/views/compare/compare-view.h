// The changes from a baseline, as a table, a call graph and a flame graph.
#pragma once

#include "ui/widgets/view.h"

#define TT_TYPE_COMPARE_VIEW (tt_compare_view_get_type())
G_DECLARE_FINAL_TYPE(TtCompareView, tt_compare_view, TT, COMPARE_VIEW, TtView)
