// The timeline above the views: a line of controls, and the strip itself. It is hidden for a
// profile that does not say when anything happened.
#pragma once

#include "ui/widgets/view.h"

#define TT_TYPE_STRIP (tt_strip_get_type())
G_DECLARE_FINAL_TYPE(TtStrip, tt_strip, TT, STRIP, TtView)

// Becomes the start child of a vertical `paned`, and is as tall as its rows until that is dragged.
void tt_strip_attach(GtkPaned *paned, TtState *state);
