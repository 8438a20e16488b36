#include "data/util/install-paths.h"

#include "data/util/error.h"

#include <glib/gi18n.h>

// Deep enough for lib/x86_64-linux-gnu/ticktree/PROGRAM and for the tests' programs.
enum { MAX_LEVELS = 4 };

char *tt_install_paths_find(const char *in_build, const char *installed, GError **error) {
    g_autofree char *self = g_file_read_link("/proc/self/exe", error);
    if (!self)
        return NULL;
    g_autofree char *root = g_path_get_dirname(self);
    for (int level = 0; level < MAX_LEVELS; level++) {
        g_autofree char *below = g_steal_pointer(&root);
        root = g_path_get_dirname(below);
        g_autofree char *marker = g_build_filename(root, "meson-private", NULL);
        gboolean is_build = g_file_test(marker, G_FILE_TEST_IS_DIR);
        g_autofree char *path = g_build_filename(root, is_build ? in_build : installed, NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&path);
        if (is_build)
            break;
    }
    g_set_error(error, TT_ERROR, TT_ERROR_FAILED,
                _("Part of Ticktree is missing: “%s” when installed, “%s” in a build folder. "
                  "Build or install it again."),
                installed, in_build);
    return NULL;
}
