// The selected function's source, with the calls and time of each call site.
#pragma once

#include "ui/widgets/view.h"

#define TT_TYPE_SOURCE_VIEW (tt_source_view_get_type())
G_DECLARE_FINAL_TYPE(TtSourceView, tt_source_view, TT, SOURCE_VIEW, TtView)
