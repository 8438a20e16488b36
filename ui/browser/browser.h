// Shows a session: the function list beside the switchable views, with search and filtering.
#pragma once

#include "ui/widgets/view.h"

#define TT_TYPE_BROWSER (tt_browser_get_type())
G_DECLARE_FINAL_TYPE(TtBrowser, tt_browser, TT, BROWSER, TtView)

void tt_browser_start_search(TtBrowser *self);

// Frees one of the views that are out of sight. Returns FALSE if there is none.
gboolean tt_browser_drop_hidden_view(TtBrowser *self);
