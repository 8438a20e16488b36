#include "ui/document/loading.h"

#include "data/formats/merge-files.h"
#include "data/presentation/labels.h"

#include <glib/gi18n.h>

enum { STEPS = 1000 };

struct TtLoading {
    TtInputFiles source;
    int progress; // Atomic.
};

void tt_input_files_copy(TtInputFiles *to, const TtInputFiles *from) {
    *to = (TtInputFiles){g_strdupv(from->paths), g_strdup(from->symbols), g_strdup(from->event),
                         from->ticks_per_second};
    for (char **path = to->paths; *path; path++) {
        g_autofree char *given = *path;
        *path = g_str_equal(given, "-") ? g_strdup(given) : g_canonicalize_filename(given, NULL);
    }
}

void tt_input_files_clear(TtInputFiles *source) {
    g_strfreev(source->paths);
    g_free(source->symbols);
    g_free(source->event);
    *source = (TtInputFiles){0};
}

char *tt_input_files_title(const TtInputFiles *source) {
    guint more = g_strv_length(source->paths) - 1;
    g_autofree char *first = g_str_equal(source->paths[0], "-")
                                 ? g_strdup(_("Standard Input"))
                                 : g_filename_display_basename(source->paths[0]);
    if (more == 0)
        return g_steal_pointer(&first);
    return g_strdup_printf(ngettext("%s and %u more file", "%s and %u more files", more), first,
                           more);
}

char *tt_path_abbreviate(const char *path) {
    const char *home = g_get_home_dir();
    const char *rest = g_str_has_prefix(path, home) ? path + strlen(home) : NULL;
    g_autofree char *brief =
        rest && (!*rest || *rest == '/') ? g_strconcat("~", rest, NULL) : g_strdup(path);
    return g_filename_display_name(brief);
}

char *tt_input_files_folder(const TtInputFiles *source) {
    g_autofree char *folder = g_path_get_dirname(source->paths[0]);
    return g_path_is_absolute(folder) ? tt_path_abbreviate(folder) : g_strdup("");
}

TtLoading *tt_loading_new(const TtInputFiles *source) {
    TtLoading *loading = g_atomic_rc_box_new0(TtLoading);
    tt_input_files_copy(&loading->source, source);
    return loading;
}

TtLoading *tt_loading_ref(TtLoading *loading) {
    return g_atomic_rc_box_acquire(loading);
}

static void clear_loading(gpointer loading) {
    tt_input_files_clear(&((TtLoading *)loading)->source);
}

void tt_loading_unref(TtLoading *loading) {
    g_atomic_rc_box_release_full(loading, clear_loading);
}

static void note_progress(double fraction, gpointer loading) {
    g_atomic_int_set(&((TtLoading *)loading)->progress, (int)(fraction * STEPS));
}

gpointer tt_loading_run(gpointer loading, GCancellable *cancellable, GError **error) {
    const TtInputFiles *source = &((TtLoading *)loading)->source;
    TtReadOptions options = {
        .symbols = source->symbols,
        .event = source->event,
        .ticks_per_second = source->ticks_per_second,
        .cancellable = cancellable,
        .progress = note_progress,
        .progress_data = loading,
    };
    TtSession *session = tt_merge_files((const char *const *)source->paths, &options, error);
    if (session)
        tt_labels_of(session); // Here, so that the first view does not hold up the window for them.
    return session;
}

double tt_loading_get_progress(TtLoading *loading) {
    return g_atomic_int_get(&loading->progress) / (double)STEPS;
}
