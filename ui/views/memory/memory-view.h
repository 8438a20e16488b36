// The call paths that allocate, each with all its figures and its sizes.
#pragma once

#include "ui/widgets/view.h"

#define TT_TYPE_MEMORY_VIEW (tt_memory_view_get_type())
G_DECLARE_FINAL_TYPE(TtMemoryView, tt_memory_view, TT, MEMORY_VIEW, TtView)
