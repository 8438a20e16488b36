// Finds the widgets inside GTK's own that its API does not give.
//
// A new GTK may arrange them otherwise. Nothing else in the window relies on their places, and the
// test `gtk-internals` checks each function.
#pragma once

#include <gtk/gtk.h>

// The list of rows, which has the actions that scroll to a row and select it.
GtkWidget *tt_gtk_column_view_list(GtkColumnView *view);

// The title of the column that was appended last, and the box of its text and its arrow.
GtkWidget *tt_gtk_column_view_last_title(GtkColumnView *view);
GtkWidget *tt_gtk_column_title_content(GtkWidget *title);

// The row that shows a list item's child in a column view; NULL while the child is in none.
GtkWidget *tt_gtk_column_view_row_of(GtkWidget *child);

// The button that takes the focus for a GtkMenuButton or a GtkDropDown.
GtkWidget *tt_gtk_inner_button(GtkWidget *widget);

// The button for a stack's page.
GtkWidget *tt_gtk_stack_switcher_button(GtkStackSwitcher *switcher, guint page);
