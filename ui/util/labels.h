// Labels for screen readers and menus.
#pragma once

#include <gtk/gtk.h>

// Gives each icon button below `widget` its tooltip as its accessible label, as GTK 4.8 does not.
void tt_labels_from_tooltips(GtkWidget *widget);

// `text` with its underscores kept from becoming mnemonics, and cut at the start if it is long.
char *tt_label_for_menu(const char *text);
