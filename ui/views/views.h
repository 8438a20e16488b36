// The table of the views that a tab offers.
#pragma once

#include "data/model/session.h"

#include <glib-object.h>

typedef struct {
    const char *name;            // For tt_state_show_view(), and the widget's name.
    const char *title, *tooltip; // Marked with N_().
    GType (*get_type)(void);     // A TtView, made when it is first shown.
    // Whether a session gives it a place in the switcher; NULL if all do.
    gboolean (*applies)(const TtSession *session);
} TtViewInfo;

// In the order of the switcher; the first is shown first.
const TtViewInfo *tt_views_list(guint *count);
