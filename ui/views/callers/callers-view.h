// The callers and the callees of the selected function, as two tables.
#pragma once

#include "ui/widgets/view.h"

#define TT_TYPE_CALLERS_VIEW (tt_callers_view_get_type())
G_DECLARE_FINAL_TYPE(TtCallersView, tt_callers_view, TT, CALLERS_VIEW, TtView)
