// A table's rows, and the order in which they are shown after sorting and searching.
#pragma once

#include "ui/table/spec.h"

// Immutable, and shared with workers.
typedef struct {
    const TtTableSpec *spec;
    gpointer data;
    GDestroyNotify free_data;
    guint count;
    TtSession *session; // The one whose function ids the rows give; may be NULL.
} TtRows;

// Immutable, and shared with workers.
typedef struct {
    TtRows *rows;
    guint column;
    gboolean descending;
    char *search;
    GArray *sorted; // Every row; NULL for presorted ones.
    GArray *shown;  // Those that the search finds; NULL for all presorted ones.
} TtRowOrder;

TtRows *tt_rows_new(const TtRows *fields);
void tt_rows_unref(TtRows *rows);

// An order that is yet to be computed. It borrows the sorting of `earlier`, if that is the same.
TtRowOrder *tt_row_order_new(TtRows *rows, guint column, gboolean descending, const char *search,
                             const TtRowOrder *earlier);
TtRowOrder *tt_row_order_ref(TtRowOrder *order);
void tt_row_order_unref(TtRowOrder *order);

// Whether tt_row_order_compute() is quick enough for the main thread.
gboolean tt_row_order_is_quick(const TtRowOrder *order);
void tt_row_order_compute(TtRowOrder *order, GCancellable *cancellable);

// These take a NULL order as an empty one, and give TT_NO_ID for what is not shown.
guint tt_row_order_count(const TtRowOrder *order);
guint tt_row_order_row(const TtRowOrder *order, guint position);
guint tt_row_order_position(const TtRowOrder *order, guint row);
guint tt_row_order_find_function(const TtRowOrder *order, TtId function);

// Rows as tab-separated text under a heading line. `columns` has a bit for each one to include.
char *tt_row_order_to_text(const TtRowOrder *order, guint first, guint count, guint64 columns,
                           GCancellable *cancellable);

void tt_cell_clear(TtCell *cell);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TtCell, tt_cell_clear)
