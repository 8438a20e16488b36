// Single calls: how their durations spread, which were slowest, and when they ran.
#pragma once

#include "ui/widgets/view.h"

#define TT_TYPE_DURATIONS_VIEW (tt_durations_view_get_type())
G_DECLARE_FINAL_TYPE(TtDurationsView, tt_durations_view, TT, DURATIONS_VIEW, TtView)
