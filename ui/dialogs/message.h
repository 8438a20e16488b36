// Shows a message that the user has to acknowledge.
#pragma once

#include <adwaita.h>

// `text` is plain and may be long; it can be selected and copied. If `parent` has left its window,
// the text goes to standard error.
void tt_message_show(GtkWidget *parent, const char *heading, const char *text);

// The same for several paragraphs.
void tt_message_show_list(GtkWidget *parent, const char *heading, const GPtrArray *paragraphs);

// Wraps a part of a dialog, so that it scrolls where it would not fit on a small screen.
GtkWidget *tt_message_scrolled(GtkWidget *child);
