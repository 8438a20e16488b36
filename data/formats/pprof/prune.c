#include "data/formats/pprof/prune.h"

#include "data/demangle/demangle.h"

#include <glib/gi18n.h>
#include <string.h>

struct TtPprofPruner {
    GRegex *drop, *keep; // `keep` may be NULL.
};

static GRegex *compile(const char *pattern, const char *field, TtBuilder *builder) {
    g_autofree char *whole = g_strconcat("(?:", pattern, ")\\z", NULL);
    GRegex *regex = g_regex_new(whole, G_REGEX_RAW | G_REGEX_ANCHORED, 0, NULL);
    if (!regex)
        tt_builder_warn(builder,
                        _("The profile’s field “%s” is not a regular expression, so no frames are "
                          "dropped."),
                        field);
    return regex;
}

TtPprofPruner *tt_pprof_pruner_new(const char *drop, const char *keep, TtBuilder *builder) {
    if (!*drop)
        return NULL;
    g_autoptr(TtPprofPruner) pruner = g_new0(TtPprofPruner, 1);
    pruner->drop = compile(drop, "drop_frames", builder);
    pruner->keep = *keep ? compile(keep, "keep_frames", builder) : NULL;
    return pruner->drop && (pruner->keep || !*keep) ? g_steal_pointer(&pruner) : NULL;
}

void tt_pprof_pruner_free(TtPprofPruner *pruner) {
    g_clear_pointer(&pruner->drop, g_regex_unref);
    g_clear_pointer(&pruner->keep, g_regex_unref);
    g_free(pruner);
}

static char *without_parameters(const char *name) {
    const char *open = strchr(name, '(');
    while (open && (g_str_has_prefix(open, "(anonymous namespace)") ||
                    (open - name >= 8 && g_str_has_prefix(open - 8, "operator()"))))
        open = strchr(open + 1, '(');
    return open ? g_strndup(name, (gsize)(open - name)) : g_strdup(name);
}

// g_regex_match() backtracks, and a pattern from a file could keep it busy for ever.
static gboolean matches(GRegex *regex, const char *name, const char *bare) {
    return regex &&
           (g_regex_match_all(regex, name, 0, NULL) || g_regex_match_all(regex, bare, 0, NULL));
}

gboolean tt_pprof_pruner_drops(const TtPprofPruner *pruner, const char *name, const char *symbol) {
    name = *name ? name : symbol;
    g_autofree char *demangled = g_str_equal(name, symbol) ? tt_demangle(symbol) : NULL;
    name += *name == '.'; // As on PowerPC.
    g_autofree char *bare = without_parameters(demangled ? demangled : name);
    return *name && matches(pruner->drop, name, bare) && !matches(pruner->keep, name, bare);
}
