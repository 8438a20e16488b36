// A list model of nothing but a length.
//
// Cells look their content up by position, so sorting, searching and live updates only redraw
// them: GTK rebuilds no widget, and the scroll position stays.
#pragma once

#include <gio/gio.h>

#define TT_TYPE_POSITIONS (tt_positions_get_type())
G_DECLARE_FINAL_TYPE(TtPositions, tt_positions, TT, POSITIONS, GObject)

void tt_positions_set_count(TtPositions *self, guint count);
