// A dialog in which the user searches a table and chooses a row.
//
// It emits "chosen" (guint row) and closes. If the table allows several, they are still selected
// then.
#pragma once

#include "ui/table/table.h"

#define TT_TYPE_CHOOSER (tt_chooser_get_type())
G_DECLARE_FINAL_TYPE(TtChooser, tt_chooser, TT, CHOOSER, AdwWindow)

TtChooser *tt_chooser_new(GtkWidget *parent, const char *title, const char *accept,
                          const TtTableSpec *spec);

TtTable *tt_chooser_get_table(TtChooser *self);

// Adds a widget below the table.
void tt_chooser_append(TtChooser *self, GtkWidget *widget);

// Whether `text` holds `sought`, in any case. May be called on a worker.
gboolean tt_chooser_matches(const char *text, const char *sought);
