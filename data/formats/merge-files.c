#include "data/formats/merge-files.h"

#include "data/analysis/filter/time-range.h"
#include "data/analysis/merge/merge.h"
#include "data/util/error.h"
#include "data/util/hash.h"

#include <glib/gi18n.h>

typedef struct {
    const TtReadOptions *options;
    guint done, count;
} Progress;

static void report_progress(double fraction, gpointer data) {
    const Progress *progress = data;
    progress->options->progress((progress->done + fraction) / progress->count,
                                progress->options->progress_data);
}

// `sources` leads from each warning to the first file that had it.
static void note_sources(GHashTable *sources, const TtSession *session, const char *path) {
    for (guint i = 0; i < session->warnings->len; i++)
        if (!g_hash_table_contains(sources, session->warnings->pdata[i]))
            g_hash_table_insert(sources, g_strdup(session->warnings->pdata[i]), (gpointer)path);
}

static void name_sources(GHashTable *sources, TtBuilder *builder) {
    GPtrArray *warnings = tt_builder_session(builder)->warnings;
    for (guint i = 0; i < warnings->len; i++) {
        const char *path = g_hash_table_lookup(sources, warnings->pdata[i]);
        if (!path)
            continue;
        g_autofree char *name = g_filename_display_name(path);
        g_autofree char *text = g_strconcat(name, ": ", warnings->pdata[i], NULL);
        warnings->pdata[i] = (gpointer)tt_builder_intern(builder, text);
    }
}

// With --separate-threads=yes, Callgrind leaves NAME empty and writes NAME-01, NAME-02 and so on.
static gboolean is_stem(const char *path, const char *const *paths) {
    gsize length = strlen(path);
    for (; *paths; paths++) {
        const char *suffix = strncmp(*paths, path, length) == 0 ? *paths + length : "";
        if (strchr(suffix, '-') && !suffix[strspn(suffix, "0123456789.-")])
            return TRUE;
    }
    return FALSE;
}

static TtSession *read_range(const char *path, const TtReadOptions *options, GError **error) {
    g_autoptr(TtSession) whole = tt_formats_read(path, options, error);
    if (!whole || !options || !options->range)
        return g_steal_pointer(&whole);
    TtSession *part = tt_time_range_cut(whole, *options->range, error);
    g_autofree char *name = g_filename_display_name(path);
    if (!part)
        g_prefix_error(error, "%s: ", name);
    return part;
}

TtSession *tt_merge_files(const char *const *paths, const TtReadOptions *options, GError **error) {
    if (!paths[1])
        return read_range(paths[0], options, error);
    Progress progress = {options, 0, g_strv_length((GStrv)paths)};
    TtReadOptions each = options ? *options : (TtReadOptions){0};
    each.progress = each.progress ? report_progress : NULL;
    each.progress_data = &progress;
    g_autoptr(TtMerger) merger = tt_merger_new();
    g_autoptr(GHashTable) sources = g_hash_table_new_full(tt_hash_text, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) left_out = g_ptr_array_new_with_free_func(g_free);
    const char *first = NULL;
    for (; paths[progress.done]; progress.done++) {
        const char *path = paths[progress.done];
        g_autoptr(GError) problem = NULL;
        g_autoptr(TtSession) session = read_range(path, &each, &problem);
        // An empty file does not spoil a set that has others.
        if (g_error_matches(problem, TT_ERROR, TT_ERROR_EMPTY) &&
            (first || paths[progress.done + 1])) {
            if (!is_stem(path, paths))
                g_ptr_array_add(left_out, g_strdup(problem->message));
            continue;
        }
        if (!session) {
            g_propagate_error(error, g_steal_pointer(&problem));
            return NULL;
        }
        first = first ? first : path;
        if (!tt_merger_add(merger, session, error)) {
            g_autofree char *name = g_filename_display_name(path);
            g_autofree char *first_name = g_filename_display_name(first);
            g_prefix_error(error, _("Cannot merge “%s” with “%s”. "), first_name, name);
            return NULL;
        }
        note_sources(sources, session, path);
    }
    name_sources(sources, tt_merger_builder(merger));
    for (guint i = 0; i < left_out->len; i++)
        tt_builder_warn(tt_merger_builder(merger), _("%s It is left out of the sum."),
                        (const char *)left_out->pdata[i]);
    return tt_merger_take(merger);
}
