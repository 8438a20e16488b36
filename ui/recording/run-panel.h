// The foot of a tab that records: the run's status and controls, and the program's terminal.
#pragma once

#include "ui/recording/run.h"

#include <gtk/gtk.h>

#define TT_TYPE_RUN_PANEL (tt_run_panel_get_type())
G_DECLARE_FINAL_TYPE(TtRunPanel, tt_run_panel, TT, RUN_PANEL, GtkBox)

// Starts the run, which ends with the panel: a launched program then loses its terminal. NULL if
// the system has no terminal to give.
TtRunPanel *tt_run_panel_new(TtState *state, GVariant *launch, GError **error);

TtRun *tt_run_panel_get_run(TtRunPanel *self);

// The terminal's part of the panel, which is hidden when the user says so or there is none.
GtkWidget *tt_run_panel_get_terminal(TtRunPanel *self);
