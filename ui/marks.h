// The icons and words for what to know of a function's figures. `flags` are TtFunctionFlags.
#pragma once

#include "data/trust.h"

#include <gtk/gtk.h>

enum { TT_MARK_ICON_SIZE = 13 };

const char *tt_mark_icon(const TtMark *mark);

// The mark after `last` among those that `flags` has, the first for NULL, and NULL after them all.
const TtMark *tt_marks_next(guint32 flags, const TtMark *last);

// A row of each mark's icon and word, with its explanation as a tooltip.
GtkWidget *tt_marks_new_row(guint32 flags);

// For a tooltip: `heading`, and below it each mark's icon and explanation.
GtkWidget *tt_marks_new_legend(const char *heading, guint32 flags);
