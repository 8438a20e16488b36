// Finds Ticktree's own files, in the build folder or under any prefix.
#pragma once

#include <glib.h>

// `in_build` is relative to the build folder and `installed` to the prefix. Returns the absolute
// path of the one that exists beside the running program, or NULL with an error that names both.
char *tt_install_paths_find(const char *in_build, const char *installed, GError **error);
