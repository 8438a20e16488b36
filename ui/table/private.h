// What the parts of the table share.
#pragma once

#include "ui/table/positions.h"
#include "ui/table/rows.h"

struct _TtTable {
    TtView parent;

    // From the template.
    GtkColumnView *view;
    GtkScrolledWindow *scroller;
    GtkLabel *placeholder;

    // Borrowed.
    const TtTableSpec *spec;
    GtkWidget *list; // The column view's rows.

    // Owned.
    TtPositions *positions;
    GtkSingleSelection *selection;
    GPtrArray *columns; // GtkColumnViewColumn, in the order of the spec.
    GHashTable *cells;  // The set of TtTableCell that exist.
    GSimpleActionGroup *actions;
    TtRows *rows;   // The newest.
    TtOrder *order; // What is on show, perhaps of older rows.
    GCancellable *ordering, *copying;

    guint sort_column;
    gboolean descending;
    guint64 chosen, unavailable; // A bit for each column.
    guint selected;              // A row of `order`.
    gboolean keep_place;         // When the next order arrives.
    gboolean quiet;              // The selection is being moved from within.
};

// table.c
void tt_table_reorder(TtTable *self, gboolean keep_place);
TtId tt_table_function_of(TtTable *self, guint row);
void tt_table_scroll_to(TtTable *self, guint position);

// columns.c
void tt_table_build_columns(TtTable *self);
GMenuModel *tt_table_columns_menu(TtTable *self);
void tt_table_save_layout(TtTable *self);

// input.c
void tt_table_connect_input(TtTable *self);
gboolean tt_table_focus_row(TtTable *self);
