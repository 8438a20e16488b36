// What the parts of the table share.
#pragma once

#include "ui/table/positions.h"
#include "ui/table/rows.h"
#include "ui/table/table.h"

enum { TT_CELL_PADDING = 7, TT_CELL_GAP = 7 };

// Of one column, in pixels.
typedef struct {
    int title, figure, with_note; // The most that each has needed.
    int chosen;                   // By the user, or 0.
    int set;                      // What the column has now.
} TtWidths;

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
    GtkSelectionModel *several; // NULL unless several rows can be selected.
    GtkBitset *several_rows;    // Those rows, which outlast sorting and searching.
    GPtrArray *columns;         // GtkColumnViewColumn, in the order of the spec.
    GHashTable *cells;          // The set of TtTableCell that exist.
    TtWidths *widths;
    int longest_name; // In pixels, among the first rows.
    guint fit_idle;
    GSimpleActionGroup *actions;
    TtRows *rows;      // The newest.
    TtRowOrder *order; // What is on show, perhaps of older rows.
    GCancellable *ordering, *copying;

    guint sort_column;
    gboolean descending;
    guint64 chosen, unavailable, squeezed, attached; // A bit for each column.
    guint selected;                                  // A row of `order`.
    gboolean keep_place;                             // When the next order arrives.
    int centering;   // Frames until the selection is brought into sight.
    gboolean enters; // tt_table_enter() waits for the next order.
    gboolean quiet;  // The selection is being moved from within.
};

// table.c
void tt_table_reorder(TtTable *self, gboolean keep_place);
TtId tt_table_function_of(TtTable *self, guint row);
// Whether it has had rows and a size.
gboolean tt_table_is_laid_out(TtTable *self);
void tt_table_reveal_selection(TtTable *self);
void tt_table_scroll_to(TtTable *self, guint position);

// columns.c
void tt_table_build_columns(TtTable *self);
void tt_table_attach_column(TtTable *self, guint column);
void tt_table_word_titles(TtTable *self); // For the event of the rows on show.
GMenuModel *tt_table_columns_menu(TtTable *self);
void tt_table_save_layout(TtTable *self);

// widths.c
void tt_table_init_widths(TtTable *self);
void tt_table_fit_columns(TtTable *self);
void tt_table_queue_fit(TtTable *self);
void tt_table_make_room(TtTable *self, guint column, int figure, int note);
// Makes room for the first rows, before they are drawn.
void tt_table_sample_widths(TtTable *self);

// multi-selection.c
void tt_table_restore_several(TtTable *self);

// input.c
void tt_table_connect_input(TtTable *self);
gboolean tt_table_focus_row(TtTable *self);
