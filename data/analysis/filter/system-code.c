#include "data/analysis/filter/system-code.h"

#include "data/demangle/short-names.h"

#include <string.h>

static const char *const system_folders[] = {
    "/usr/include/", "/usr/local/include/", "/usr/lib/",      "/usr/lib64/",   "/usr/src/rustc-",
    "/rustc/",       "/rust/deps/",         "/usr/local/go/", "/usr/share/go", NULL};

// A toolchain or a package manager may keep these anywhere.
static const char *const toolchain_folders[] = {
    "/include/c++/",   "/lib/gcc/",        "/lib/clang/", "/sysroot/usr/include/",
    "/lib/rustlib/",   "/cargo/registry/", "/.cargo/",    "/go/pkg/mod/",
    "/.dub/packages/", "/libstdc++-v3/",   NULL};

static const char *const library_folders[] = {"/lib/", "/lib64/", "/lib32/", "/usr/lib", NULL};

static const char *const namespaces[] = {"std::",   "__gnu_cxx::", "__cxxabiv1::", "core::",
                                         "alloc::", "hashbrown::", "std.",         "core.",
                                         "rt.",     "runtime.",    "runtime/",     NULL};

static gboolean begins_with_any(const char *text, const char *const *prefixes) {
    for (; *prefixes; prefixes++)
        if (g_str_has_prefix(text, *prefixes))
            return TRUE;
    return FALSE;
}

static gboolean is_system_file(const char *file) {
    for (const char *const *folder = toolchain_folders; *folder; folder++)
        if (strstr(file, *folder))
            return TRUE;
    return begins_with_any(file, system_folders);
}

// A whole path decides, since users have namespaces called "core" too, and specialise std::hash.
gboolean tt_system_code_has_source(const char *file, const char *name) {
    if (file && is_system_file(file))
        return TRUE;
    if (file && g_path_is_absolute(file))
        return FALSE;
    g_autofree char *bare = tt_bare_name(name, NULL);
    return begins_with_any(bare + (*bare == '<'), namespaces);
}

// A program is the user's wherever it is installed.
static gboolean is_system_module(const char *path) {
    return path && (*path == '[' ? !g_str_equal(path, "[anonymous code]")
                                 : begins_with_any(path, library_folders) && strstr(path, ".so"));
}

guint8 *tt_system_code_mask(const TtSession *session) {
    guint modules = session->modules->len;
    g_autofree guint8 *has_lines = g_new0(guint8, (gsize)modules + 1);
    for (TtId id = 0; id < session->functions->len; id++) {
        const TtFunction *function = tt_session_function(session, id);
        if (function->module != TT_NO_ID && function->line && function->file)
            has_lines[function->module] |= !is_system_file(function->file);
    }
    guint8 *mask = g_new0(guint8, (gsize)session->functions->len + 1);
    for (TtId id = 0; id < session->functions->len; id++) {
        const TtFunction *function = tt_session_function(session, id);
        // Code without lines, beside the user's with them, was linked in from a static library.
        gboolean linked_in =
            function->address && !function->line && has_lines[MIN(function->module, modules)];
        mask[id] = !(function->flags & TT_FUNCTION_REGION) &&
                   (linked_in || is_system_module(tt_session_module_path(session, function)) ||
                    tt_system_code_has_source(function->file, function->name));
    }
    return mask;
}
