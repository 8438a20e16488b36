// A short guide within the window: how to work, the views, the columns and the marks.
#pragma once

#include <gtk/gtk.h>

void tt_help_present(GtkWindow *parent);
