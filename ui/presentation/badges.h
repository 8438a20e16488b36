// The icons and words for what to know of a function's figures. `flags` are TtFunctionFlags.
#pragma once

#include "data/presentation/diagnostics.h"

#include <gtk/gtk.h>

enum { TT_BADGE_ICON_SIZE = 13 };

const char *tt_badge_icon(const TtBadge *badge);

// The badge after `last` among those that `flags` has, the first for NULL, and NULL after them all.
const TtBadge *tt_badges_next(guint32 flags, const TtBadge *last);

// A row of each badge's icon and word, with its explanation as a tooltip.
GtkWidget *tt_badges_new_row(guint32 flags);

// For a tooltip: `heading`, and below it each badge's icon and explanation.
GtkWidget *tt_badges_new_legend(const char *heading, guint32 flags);
