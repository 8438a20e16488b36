// Finds source files that have moved since the program was built.
#pragma once

#include <glib.h>

// `moves` is the value of the setting "source-moves". Returns the path of a regular file, or NULL.
char *tt_source_paths_find(GVariant *moves, const char *recorded);

// A floating value: `moves`, with first the rule that leads from `recorded` to `actual` and so from
// its neighbours to theirs.
GVariant *tt_source_paths_add(GVariant *moves, const char *recorded, const char *actual);
