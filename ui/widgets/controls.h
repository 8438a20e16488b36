// Small widgets that several views use, and their accessible labels.
#pragma once

#include "ui/state/state.h"

#include <adwaita.h>

// `name` may be NULL.
void tt_controls_name(gpointer widget, const char *name, const char *label);

// Throughout a template: labels each icon button with its tooltip, and gives each label that may
// be cut short its whole text as a tooltip.
void tt_controls_complete(GtkWidget *widget);

// Left-aligned; `style` is a style class, or NULL.
GtkWidget *tt_controls_label(const char *text, const char *style);
GtkWidget *tt_controls_paragraph(const char *text);

// A box of the widgets, up to a NULL.
GtkWidget *tt_controls_box(GtkOrientation orientation, int spacing, const char *style,
                           ...) G_GNUC_NULL_TERMINATED;

// Lays a scroll bar over the edge of an overlay, shown when it has a use.
void tt_controls_add_scroll_bar(GtkWidget *overlay, GtkOrientation orientation,
                                GtkAdjustment *range);

// For a view of one function: selects the one with the most func time, if the user has yet to
// select any. `*settled` starts as FALSE, and keeps that from happening twice.
void tt_controls_ensure_selection(TtState *state, gboolean *settled);

// The key to a colour scale, with a word at each end.
GtkWidget *tt_controls_legend(gboolean differential);
