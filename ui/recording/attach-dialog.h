// Lets the user choose one of their running processes, and how to measure it.
#pragma once

#include <gtk/gtk.h>

// `launch` is as in ui/recording/launch.h.
typedef void (*TtAttachChosen)(GtkWidget *parent, GVariant *launch);

void tt_attach_dialog_present(GtkWidget *parent, TtAttachChosen chosen);
