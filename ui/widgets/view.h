// The base of every view: it merges the state's changes, and does no work while hidden.
#pragma once

#include "ui/state/state.h"

#include <adwaita.h>

#define TT_TYPE_VIEW (tt_view_get_type())
G_DECLARE_DERIVABLE_TYPE(TtView, tt_view, TT, VIEW, AdwBin)

struct _TtViewClass {
    AdwBinClass parent_class;
    // Called before the next frame with all that changed since the last call, while the view is
    // mapped and there is a session. The first call has TT_CHANGE_ALL.
    void (*update)(TtView *self, TtChanges changes);
    gboolean needs_no_session; // It is updated without one too.
};

// The construct-only property "state": set by the time of `constructed`, but not of `init`.
TtState *tt_view_get_state(TtView *self);

// Asks for an update for a reason of the view's own.
void tt_view_queue_update(TtView *self, TtChanges changes);

// Opens a menu at a point of `widget`. Its actions are sought from the enclosing view upwards.
// For a click, wait for the release: on X11 a menu that opens under a held button ignores clicks.
void tt_view_popup_menu(GtkWidget *widget, GMenuModel *menu, double x, double y);

// The same with the menu of a function, which may be TT_NO_ID. `extra` may be NULL.
void tt_view_popup_function_menu(GtkWidget *widget, TtState *state, TtId function, double x,
                                 double y, GMenuModel *extra);
