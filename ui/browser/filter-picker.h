// Lets the user choose a thread, a process or a module, and filters the session by it.
#pragma once

#include "ui/state/state.h"

#include <gtk/gtk.h>

void tt_picker_present(GtkWidget *parent, TtState *state, TtFilterKind kind);
