#include "collector/host/patch/coverage.h"

#include "collector/host/dlang/symbols.h"
#include "collector/host/patterns.h"
#include "data/symbols/elf-contents.h"
#include "data/symbols/go-table.h"

#include <elf.h>
#include <glib/gi18n.h>
#include <string.h>

static const char *const never[] = {
    "ld-linux*",   "ld-2.*",       "linux-vdso*",   "\\[vdso\\]", "libticktree*",
    "lib?san.so*", "libubsan.so*", "libclang_rt.*", NULL,
};

// A language's runtime belongs to the system wherever its toolchain is installed.
static const char *const runtimes[] = {
    "libc.so*",      "libm.so*",      "libpthread.so*", "libdl.so*",
    "librt.so*",     "libgcc_s.so*",  "libstdc++.so*",  "libc++.so*",
    "libc++abi.so*", "libunwind.so*", "libgomp.so*",    "libgfortran.so*",
    "libstd-*.so",   "libphobos2*",   "libdruntime*",   NULL,
};

static const char *const system_folders[] = {"/lib/", "/lib64/", "/usr/lib/", "/usr/lib64/"};

// Runtimes that look up the return addresses on the stack, or move it.
static const char *const stack_walkers[] = {
    "caml_start_program",           // OCaml
    "stg_ap_0_fast",                // Haskell
    "_ZN2v87Isolate10GetCurrentEv", // V8
    "JVM_GC",                       // Java
    "graal_create_isolate",         // GraalVM
    "coreclr_initialize",           // .NET
    "mono_jit_init",                // Mono
    "Dart_Initialize",              // Dart
    "call_into_lisp",               // SBCL
    "__morestack",                  // -fsplit-stack
};

gboolean tt_module_has_hooks(TtElf *module) {
    return tt_elf_imports(module, "__cyg_profile_func_enter");
}

gboolean tt_module_calls_mcount(TtElf *module) {
    return tt_elf_imports(module, "mcount") || tt_elf_imports(module, "__fentry__");
}

gboolean tt_module_has_leak_checker(TtElf *module) {
    return tt_elf_defines(module, "__lsan_do_leak_check", NULL);
}

gboolean tt_module_matches(const char *const *patterns, const TtElfInfo *info) {
    return tt_patterns_match_module((GStrv)patterns, info->path) ||
           (info->soname && tt_patterns_match_module((GStrv)patterns, info->soname));
}

static gsize count_letters(const char *text) {
    gsize count = 0;
    while (g_ascii_isalpha(text[count]))
        count++;
    return count;
}

// A packaged program keeps its own libraries among the system's, under its name: python3.11 has
// libpython3.11.so and /usr/lib/python3.11/, tclsh has libtcl8.6.so, and jq libjq.so.
static gboolean is_named_after(const char *path, const char *program) {
    g_autofree char *name = g_path_get_basename(program);
    for (const char *part = path; (part = strchr(part, '/'));) {
        gboolean library = g_str_has_prefix(part, "/lib");
        part += library ? 4 : 1;
        gsize length = count_letters(part);
        gboolean whole = length == count_letters(name);
        if (length >= (whole ? 2 : 3) && g_ascii_strncasecmp(part, name, length) == 0 &&
            (library || whole))
            return TRUE;
    }
    return FALSE;
}

static gboolean is_system(const TtElfInfo *info, const TtElfInfo *program) {
    if (tt_module_matches(runtimes, info))
        return TRUE;
    for (gsize i = 0; i < G_N_ELEMENTS(system_folders); i++)
        if (g_str_has_prefix(info->path, system_folders[i]))
            return !is_named_after(info->path + strlen(system_folders[i]) - 1, program->path);
    return FALSE;
}

TtCoverage tt_module_coverage(TtElf *module, TtElf *program, const TtRecordOptions *options) {
    const TtElfInfo *info = tt_elf_info(module);
    if (tt_module_matches(never, info))
        return TT_COVERAGE_NEVER;
    if (tt_module_matches((const char *const *)options->exclude_modules, info))
        return TT_COVERAGE_EXCLUDED;
    if (module == program || tt_module_matches((const char *const *)options->include_modules, info))
        return TT_COVERAGE_WANTED;
    return is_system(info, tt_elf_info(program)) ? TT_COVERAGE_SYSTEM : TT_COVERAGE_WANTED;
}

static gboolean walks_stacks(TtElf *module) {
    // Before DMD used the system's unwinder, its exceptions found their handlers in this table.
    if (tt_elf_section_named(module, ".deh_eh"))
        return TRUE;
    guint count;
    const TtElfLabel *labels = tt_elf_labels(module, &count);
    for (const TtElfLabel *label = labels; label < labels + count; label++)
        for (gsize i = 0; i < G_N_ELEMENTS(stack_walkers); i++)
            if (*label->name == *stack_walkers[i] && strcmp(label->name, stack_walkers[i]) == 0)
                return TRUE;
    return FALSE;
}

const char *tt_patch_obstacle(TtElf *module) {
    const TtElfInfo *info = tt_elf_info(module);
    if (info->machine != EM_X86_64 || info->bits != 64)
        return N_("Ticktree patches only x86-64 code.");
    if (info->go && !tt_elf_has_go_table(module))
        return N_("It holds Go code whose table of functions cannot be read. Build it with Go 1.18 "
                  "or later.");
    if (tt_dlang_has_names_in_code(module))
        return N_("It was built with dmd -profile, which puts names in the middle of its code. "
                  "Build it without that option.");
    if (walks_stacks(module))
        return N_("It holds a language runtime that moves its stacks or looks up the return "
                  "addresses on them, so it cannot be patched safely.");
    return NULL;
}
