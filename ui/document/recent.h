// The profiles that were opened or saved last, in the desktop's list of recent files.
#pragma once

#include <glib.h>

void tt_recent_add(const char *path);

// For a profile that no longer opens.
void tt_recent_remove(const char *path);

// The paths of those that still exist, newest first.
GStrv tt_recent_list(guint most);
