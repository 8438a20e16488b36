// The first view: the findings, the hot path, the top functions, and how far the profile can be
// trusted.
#pragma once

#include "ui/widgets/view.h"

#define TT_TYPE_OVERVIEW_VIEW (tt_overview_view_get_type())
G_DECLARE_FINAL_TYPE(TtOverviewView, tt_overview_view, TT, OVERVIEW_VIEW, TtView)
