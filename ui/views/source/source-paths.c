#include "ui/views/source/source-paths.h"

enum { MOST_MOVES = 50 };

// A rule names a folder, with its slash, or one file; the empty one is for relative paths.
static gboolean applies(const char *from, const char *path) {
    if (!*from)
        return !g_path_is_absolute(path);
    return g_str_has_suffix(from, "/") ? g_str_has_prefix(path, from) : g_str_equal(path, from);
}

char *tt_source_paths_find(GVariant *moves, const char *recorded) {
    GVariantIter rules;
    const char *from, *to;
    g_variant_iter_init(&rules, moves);
    while (g_variant_iter_next(&rules, "(^&ay^&ay)", &from, &to)) {
        g_autofree char *moved =
            applies(from, recorded) ? g_strconcat(to, recorded + strlen(from), NULL) : NULL;
        if (moved && g_file_test(moved, G_FILE_TEST_IS_REGULAR))
            return g_steal_pointer(&moved);
    }
    return g_file_test(recorded, G_FILE_TEST_IS_REGULAR) ? g_canonicalize_filename(recorded, NULL)
                                                         : NULL;
}

// The length of the whole components that both paths end with.
static gsize shared_tail(const char *recorded, const char *actual) {
    gsize a = strlen(recorded), b = strlen(actual), shared = 0;
    for (gsize n = 1; n <= a && n < b && recorded[a - n] == actual[b - n]; n++)
        if ((n == a || recorded[a - n - 1] == '/') && actual[b - n - 1] == '/')
            shared = n;
    return shared;
}

GVariant *tt_source_paths_add(GVariant *moves, const char *recorded, const char *actual) {
    gsize shared = shared_tail(recorded, actual);
    g_autofree char *from = g_strndup(recorded, strlen(recorded) - shared);
    g_autofree char *to = g_strndup(actual, strlen(actual) - shared);
    GVariantBuilder all;
    g_variant_builder_init(&all, G_VARIANT_TYPE("a(ayay)"));
    g_variant_builder_add(&all, "(^ay^ay)", from, to);
    for (gsize i = 0; i < MIN(g_variant_n_children(moves), MOST_MOVES - 1); i++) {
        const char *old_from, *old_to;
        g_variant_get_child(moves, i, "(^&ay^&ay)", &old_from, &old_to);
        if (!g_str_equal(old_from, from) || !g_str_equal(old_to, to))
            g_variant_builder_add(&all, "(^ay^ay)", old_from, old_to);
    }
    return g_variant_builder_end(&all);
}
