// Reads several files as one profile.
#pragma once

#include "data/formats/formats.h"

// Reads and sums one or more files. `paths` ends with NULL, and `options` may be NULL. An empty
// file among others is left out, with a warning.
TtSession *tt_merge_files(const char *const *paths, const TtReadOptions *options, GError **error);
