#include "collector/host/instrument/preload.h"

#include "collector/host/dlang.h"
#include "collector/layout.h"
#include "collector/library/dlang.h"
#include "config.h"
#include "data/paths.h"

#include <fcntl.h>
#include <unistd.h>

char *tt_preload_find_runtime(GError **error) {
    return tt_paths_find("collector/runtime/" TT_RUNTIME_NAME,
                         TT_PRIVATE_LIBDIR "/" TT_RUNTIME_NAME, error);
}

// The loader splits LD_PRELOAD at spaces and colons and expands dollars, with no escape.
static char *make_preloadable(char *path, int *descriptor) {
    if (!path || !strpbrk(path, " :$"))
        return path;
    *descriptor = open(path, O_RDONLY | O_CLOEXEC);
    g_free(path);
    return g_strdup_printf("/proc/%d/fd/%d", getpid(), *descriptor);
}

gboolean tt_preload_init(TtPreload *preload, GError **error) {
    *preload = (TtPreload){.descriptor = -1, .dlang_descriptor = -1};
    preload->path = make_preloadable(tt_preload_find_runtime(error), &preload->descriptor);
    if (preload->path)
        preload->dlang_path =
            make_preloadable(tt_paths_find("collector/library/" TT_DLANG_LIBRARY,
                                           TT_PRIVATE_LIBDIR "/" TT_DLANG_LIBRARY, error),
                             &preload->dlang_descriptor);
    return preload->dlang_path != NULL;
}

void tt_preload_clear(TtPreload *preload) {
    if (preload->path && preload->descriptor >= 0)
        close(preload->descriptor);
    if (preload->dlang_path && preload->dlang_descriptor >= 0)
        close(preload->dlang_descriptor);
    g_clear_pointer(&preload->path, g_free);
    g_clear_pointer(&preload->dlang_path, g_free);
}

char *tt_preload_libraries(const TtPreload *preload, TtElf *program) {
    // AddressSanitizer refuses to run unless it is the first library.
    for (const char *const *name = program ? tt_elf_info(program)->needed : NULL; name && *name;
         name++)
        if (g_str_has_prefix(*name, "libasan.so") || g_str_has_prefix(*name, "libclang_rt.asan"))
            return g_strconcat(*name, ":", preload->path, NULL);
    if (program && tt_dlang_writes_log(program))
        return g_strconcat(preload->dlang_path, ":", preload->path, NULL);
    return g_strdup(preload->path);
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
