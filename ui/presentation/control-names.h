// Makes messages that the command line shares speak of the window's own controls.
#pragma once

#include <glib.h>

// `text` as valid UTF-8, with a control's title for each option that has one. What stands in
// quotation marks is the user's own, and stays.
char *tt_control_names_replace(const char *text);
