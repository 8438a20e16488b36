#include "collector/host/patterns.h"

#include "data/demangle/demangle.h"
#include "data/demangle/short-names.h"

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

static gboolean matches_any(GStrv patterns, GStrv names) {
    for (; *names; names++)
        if (matches(patterns, *names))
            return TRUE;
    return FALSE;
}

// The names by which a pattern may know a function, ending with NULL.
static GStrv list_names(const char *symbol) {
    char *name = tt_demangle(symbol);
    const char *names[] = {g_strdup(symbol), name,
                           name ? g_strndup(name, strcspn(name, "(")) : NULL,
                           name ? tt_short_name(name) : NULL, NULL};
    return g_memdup2(names, sizeof names);
}

gboolean tt_patterns_time_function(const TtRecordOptions *options, const char *symbol) {
    g_auto(GStrv) names = tt_patterns_any(options->time) ? list_names(symbol) : NULL;
    return names && matches_any(options->time, names);
}

gboolean tt_patterns_exclude_function(const TtRecordOptions *options, const char *symbol) {
    if (!tt_patterns_any(options->include) && !tt_patterns_any(options->exclude))
        return FALSE;
    g_auto(GStrv) names = list_names(symbol);
    return matches_any(options->exclude, names) ||
           (tt_patterns_any(options->include) && !matches_any(options->include, names));
}
