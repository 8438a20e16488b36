// Decides whether an output may replace the file that has its name, and what is kept of that file.
//
// A pipe, a device and an open descriptor are never replaced, and an empty file holds nothing to
// lose, so all of these pass. A refusal that `force` would override has the code TT_ERROR_REFUSED.
#pragma once

#include "data/formats/formats.h"

// For a recording or a sum, which replaces only a profile and keeps that one.
//
// `*backup` gets the name for TtWriteOptions.backup, or NULL if nothing is to be kept.
gboolean tt_overwrite_check_save(const char *path, gboolean force, char **backup, GError **error);

// For an export, which replaces any file but a session or one of its `inputs`. Those it replaces
// only with their own format, and keeps. `inputs` ends with NULL, and may itself be NULL.
gboolean tt_overwrite_check_export(const char *path, const char *format, const char *const *inputs,
                                   gboolean force, char **backup, GError **error);

// Whether writing `path` would replace the file `other`, which may be "-" for standard input.
gboolean tt_overwrite_replaces(const char *path, const char *other);
