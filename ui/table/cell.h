// Draws one cell of a table: expander, bar, text, marks and note.
//
// GTK keeps some 200 rows of widgets, so a cell is formatted only when it comes into sight.
#pragma once

#include "ui/table/table.h"

#define TT_TYPE_TABLE_CELL (tt_table_cell_get_type())
G_DECLARE_FINAL_TYPE(TtTableCell, tt_table_cell, TT, TABLE_CELL, GtkWidget)

// The table outlives the cell.
GtkWidget *tt_table_cell_new(TtTable *table, GtkListItem *item, guint column);

guint tt_table_cell_get_position(TtTableCell *self);

// The cell's content is another now.
void tt_table_cell_invalidate(TtTableCell *self);

// The cell may have come into sight.
void tt_table_cell_expose(TtTableCell *self);

// The expander at `x`, or TT_EXPANDER_NONE.
TtExpander tt_table_cell_expander_at(TtTableCell *self, double x);
