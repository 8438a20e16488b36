// The timeline above the views: a line of controls, and the strip itself. It is hidden for a
// profile that does not say when anything happened.
#pragma once

#include "ui/widgets/view.h"

#define TT_TYPE_TIMELINE_PANEL (tt_timeline_panel_get_type())
G_DECLARE_FINAL_TYPE(TtTimelinePanel, tt_timeline_panel, TT, TIMELINE_PANEL, TtView)

// Becomes the start child of a vertical `paned`, and is as tall as its rows until that is dragged.
void tt_timeline_panel_attach(GtkPaned *paned, TtState *state);
