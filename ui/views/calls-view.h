// Single calls: how their durations spread, which were slowest, and when they ran.
#pragma once

#include "ui/view.h"

#define TT_TYPE_CALLS_VIEW (tt_calls_view_get_type())
G_DECLARE_FINAL_TYPE(TtCallsView, tt_calls_view, TT, CALLS_VIEW, TtView)
