#include "collector/host/patterns.h"

#include "data/symbols/demangle.h"

#include <fnmatch.h>
#include <string.h>

static gboolean matches(GStrv patterns, const char *text) {
    for (; patterns && *patterns; patterns++)
        if (strcmp(*patterns, text) == 0 || fnmatch(*patterns, text, 0) == 0)
            return TRUE;
    return FALSE;
}

gboolean tt_patterns_match_module(GStrv patterns, const char *path) {
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path, *suffix = strstr(name, ".so");
    g_autofree char *stem = suffix ? g_strndup(name, (gsize)(suffix - name)) : NULL;
    return matches(patterns, path) || matches(patterns, name) || (stem && matches(patterns, stem));
}

static gboolean matches_function(GStrv patterns, const char *symbol, const char *name) {
    g_autofree char *bare = name ? g_strndup(name, strcspn(name, "(")) : NULL;
    return matches(patterns, symbol) ||
           (name && (matches(patterns, name) || matches(patterns, bare)));
}

gboolean tt_patterns_exclude_function(const TtRecordOptions *options, const char *symbol) {
    if (!tt_patterns_any(options->include) && !tt_patterns_any(options->exclude))
        return FALSE;
    g_autofree char *name = tt_demangle(symbol);
    return matches_function(options->exclude, symbol, name) ||
           (tt_patterns_any(options->include) && !matches_function(options->include, symbol, name));
}
