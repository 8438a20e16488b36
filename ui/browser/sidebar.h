// Shares a tab's width between the function list and the views.
//
// They stand side by side. A narrow window has room for the names of only one, so there they take
// turns.
#pragma once

#include <gtk/gtk.h>

#define TT_TYPE_SIDEBAR (tt_sidebar_get_type())
G_DECLARE_FINAL_TYPE(TtSidebar, tt_sidebar, TT, SIDEBAR, GObject)

// The list is the start child of `paned`, and `button` shows it. Both outlast the result.
TtSidebar *tt_sidebar_new(GtkPaned *paned, GtkToggleButton *button);

// Brings forward the list or the views, where they take turns.
void tt_sidebar_give_turn(TtSidebar *self, gboolean to_list);
