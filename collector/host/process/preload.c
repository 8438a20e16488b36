#include "collector/host/process/preload.h"

#include "collector/host/process/inspect.h"
#include "collector/library/dlang.h"
#include "collector/protocol/layout.h"
#include "config.h"
#include "data/util/error.h"
#include "data/util/install-paths.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n.h>
#include <unistd.h>

char *tt_preload_find_runtime(GError **error) {
    return tt_install_paths_find("collector/runtime/" TT_RUNTIME_NAME,
                                 TT_PRIVATE_LIBDIR "/" TT_RUNTIME_NAME, error);
}

// The loader splits LD_PRELOAD at spaces and colons and expands dollars, with no escape.
// Takes `path`, which is NULL if `error` is set already.
static gboolean make_preloadable(TtPreloadFile *file, char *path, GError **error) {
    *file = (TtPreloadFile){path, -1};
    if (!path || !strpbrk(path, " :$"))
        return path != NULL;
    file->descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (file->descriptor < 0) {
        const char *cause = g_strerror(errno);
        g_autofree char *name = g_filename_display_name(path);
        g_set_error(error, TT_ERROR, TT_ERROR_FAILED, _("Cannot read “%s”: %s"), name, cause);
        return FALSE;
    }
    g_free(path);
    file->path = g_strdup_printf("/proc/%d/fd/%d", getpid(), file->descriptor);
    return TRUE;
}

static char *find_dlang_library(GError **error) {
    return tt_install_paths_find("collector/library/" TT_DLANG_LIBRARY,
                                 TT_PRIVATE_LIBDIR "/" TT_DLANG_LIBRARY, error);
}

static void clear_file(TtPreloadFile *file) {
    if (file->path && file->descriptor >= 0)
        close(file->descriptor);
    g_clear_pointer(&file->path, g_free);
}

gboolean tt_preload_init(TtPreload *preload, GError **error) {
    *preload = (TtPreload){0};
    if (make_preloadable(&preload->runtime, tt_preload_find_runtime(error), error) &&
        make_preloadable(&preload->dlang, find_dlang_library(error), error))
        return TRUE;
    tt_preload_clear(preload);
    return FALSE;
}

void tt_preload_clear(TtPreload *preload) {
    clear_file(&preload->runtime);
    clear_file(&preload->dlang);
}

char *tt_preload_libraries(const TtPreload *preload, TtElf *program) {
    // AddressSanitizer refuses to run unless it is the first library.
    for (const char *const *name = program ? tt_elf_info(program)->needed : NULL; name && *name;
         name++)
        if (g_str_has_prefix(*name, "libasan.so") || g_str_has_prefix(*name, "libclang_rt.asan"))
            return g_strconcat(*name, ":", preload->runtime.path, NULL);
    if (program && tt_inspect_takes_own_log(program, TT_METHOD_AUTO))
        return g_strconcat(preload->dlang.path, ":", preload->runtime.path, NULL);
    return g_strdup(preload->runtime.path);
}

GStrv tt_preload_environment(GStrv environment, const char *libraries, int segment) {
    const char *theirs = g_environ_getenv(environment, "LD_PRELOAD");
    g_autofree char *preload =
        g_strconcat("LD_PRELOAD=", theirs ? theirs : "", theirs ? ":" : "", libraries, NULL);
    g_autofree char *variable =
        g_strdup_printf(TT_SEGMENT_VARIABLE "=%d:%zu", segment, strlen(libraries));
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_addv(builder, (const char **)environment);
    g_strv_builder_add_many(builder, preload, variable, NULL);
    return g_strv_builder_end(builder);
}
