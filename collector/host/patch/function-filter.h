// How the planner and its steps ask which functions to leave out.
#pragma once

#include <glib.h>

// Whether the user wants the function of that symbol measured. Several threads may ask at once.
typedef gboolean (*TtFunctionFilter)(const char *symbol, gpointer data);
