// What threads waited for, which of them were idle, and the tree of processes.
#pragma once

#include "ui/widgets/view.h"

#define TT_TYPE_WAITS_VIEW (tt_waits_view_get_type())
G_DECLARE_FINAL_TYPE(TtWaitsView, tt_waits_view, TT, WAITS_VIEW, TtView)
