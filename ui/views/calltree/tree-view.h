// The call tree, top-down or bottom-up, as a table whose rows open and close.
#pragma once

#include "ui/widgets/view.h"

#define TT_TYPE_TREE_VIEW (tt_tree_view_get_type())
G_DECLARE_FINAL_TYPE(TtTreeView, tt_tree_view, TT, TREE_VIEW, TtView)
