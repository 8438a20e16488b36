// Applies the user's include and exclude patterns.
#pragma once

#include "collector/host/options.h"

// Whether any of the glob patterns, which may be NULL, matches a module's path, its file name, or
// that name up to ".so".
gboolean tt_patterns_match_module(GStrv patterns, const char *path);

// A function is left out if an exclude pattern matches it, or if there are include patterns and
// none does. A pattern is tried on the symbol, the demangled name, that up to its first
// parenthesis, and the short name that views show.
gboolean tt_patterns_exclude_function(const TtRecordOptions *options, const char *symbol);

// Whether the user wants every call of the function timed. Patterns match as they do above.
gboolean tt_patterns_time_function(const TtRecordOptions *options, const char *symbol);

static inline gboolean tt_patterns_any(GStrv patterns) {
    return patterns && patterns[0];
}
