// A sortable table of any length: rows are numbers, and only those in sight are ever formatted.
//
// Signals: "row-selected" (guint row) when the user selects one, "row-activated" (guint row),
// "row-expanded" (guint row, gboolean open), "rows-shown" and "sort-changed".
#pragma once

#include "ui/table/spec.h"
#include "ui/widgets/view.h"

#define TT_TYPE_TABLE (tt_table_get_type())
G_DECLARE_FINAL_TYPE(TtTable, tt_table, TT, TABLE, TtView)

// `spec` must outlive the table, which scrolls by itself.
GtkWidget *tt_table_new(TtState *state, const TtTableSpec *spec);

// Takes `data`, which must not change. `session` is kept for as long as the rows are, and is the
// one whose ids `function` gives; it may be older than the state's, or NULL. The old rows stay
// until the new are sorted. With `keep_place`, so does the scroll position.
void tt_table_set_rows(TtTable *self, const TtSession *session, gpointer data,
                       GDestroyNotify free_data, guint count, gboolean keep_place);

// The data of the rows on show, to which the signals' row numbers refer; NULL before the first.
gconstpointer tt_table_get_data(TtTable *self);

// How many rows are on show, after the search.
guint tt_table_get_count(TtTable *self);

// TT_NO_ID for none. Selecting scrolls to the row, and emits no signal.
guint tt_table_get_selected(TtTable *self);
void tt_table_select(TtTable *self, guint row);

// The same without scrolling.
void tt_table_mark(TtTable *self, guint row);

// Lets Ctrl and Shift select several rows, or none: "row-selected" then gives TT_NO_ID. For a table
// that has no rows yet, and is given them once.
void tt_table_allow_several(TtTable *self);

// The selected rows (guint) among those on show, from the top.
GArray *tt_table_list_selected(TtTable *self);

// Whether the selected row is on show.
gboolean tt_table_has_selection(TtTable *self);

// Takes the keyboard, and selects the first row if none that is on show is.
void tt_table_enter(TtTable *self);

guint tt_table_get_sort(TtTable *self, gboolean *descending);

// Takes a column that the data has no figures for out of the table and its column chooser.
void tt_table_set_column_available(TtTable *self, guint column, gboolean available);

// Shown in place of the rows when there are none.
void tt_table_set_placeholder(TtTable *self, const char *text);
