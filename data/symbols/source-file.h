// Tells whether a source file is still the one that a program was built from.
#pragma once

#include "data/model/session.h"
#include "data/symbols/debuginfod.h"

enum { TT_LARGEST_SOURCE = 64 << 20 };

// Fills `file`, which then borrows `path`. Fails if that is no regular file of a source's size, or
// if it was changed after `latest`, which may be NULL.
gboolean tt_source_file_read(const char *path, const struct timespec *latest, TtSourceFile *file);

typedef enum {
    TT_SOURCE_SAME,     // As far as anything tells.
    TT_SOURCE_NEWER,    // Than the module, and the session does not know what it held.
    TT_SOURCE_CHANGED,  // It differs from what it held.
    TT_SOURCE_UNUSABLE, // Empty, too large or unreadable.
} TtSourceMatch;

// Compares the file at `path` with the one that the session calls `recorded`. `module` may be NULL.
TtSourceMatch tt_source_file_match(const TtSession *session, const TtModule *module,
                                   const char *recorded, const char *path);

// Downloads the file that the module was built from. Returns its path in the cache, or NULL.
char *tt_source_file_fetch(const TtSession *session, const TtModule *module, const char *recorded,
                           const TtDownload *download);
