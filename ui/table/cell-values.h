// Fills table cells with function names and figures, alike in every table.
#pragma once

#include "ui/table/table.h"

// The short name with its marks, and the full name and place as the tooltip.
void tt_cell_set_function(TtCell *cell, const TtSession *session, TtId id);

// Adds a bar and `percent`, which it takes, to a cell that has its text.
void tt_cell_set_share(TtCell *cell, double share, char *percent);

// A time with its share of the total as a percentage and a bar.
void tt_cell_set_time(TtCell *cell, const TtSession *session, gint64 time);

// The waiting beside such a time.
void tt_cell_set_waiting(TtCell *cell, const TtSession *session, gint64 waiting);

void tt_cell_set_count(TtCell *cell, gint64 count);
