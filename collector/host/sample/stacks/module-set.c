#include "collector/host/sample/stacks/module-set.h"

#include "collector/host/dlang/symbols.h"
#include "collector/host/patch/coverage.h"
#include "collector/host/patterns.h"
#include "collector/host/process/descriptor-limit.h"
#include "collector/host/sample/stacks/symbol-list.h"
#include "collector/protocol/layout.h"
#include "data/util/error.h"
#include "data/util/hash.h"

#include <fcntl.h>
#include <glib/gi18n.h>
#include <sys/stat.h>
#include <unistd.h>

// Files that were mapped before these are found again by their paths, if they are ever needed.
enum { OPEN_FILES = 128 };

struct TtModuleSet {
    const TtRecordOptions *options;
    GPtrArray *modules;
    GHashTable *by_file; // The same, by their file's identity.
    TtElf *symbol_file;
    TtSymbolList *symbol_list;
    gboolean symbols_used;
};

static const struct {
    const char *pattern;
    TtModuleRole role;
} roles[] = {
    {"*/libc.so*", TT_ROLE_C_LIBRARY},
    {"*/libc-2.*", TT_ROLE_C_LIBRARY},
    {"*/libpthread*", TT_ROLE_C_LIBRARY},
    {"*/ld-musl-*", TT_ROLE_C_LIBRARY},
    {"*/ld-linux*", TT_ROLE_LOADER},
    {"*/ld-2.*", TT_ROLE_LOADER},
    {"[vdso]", TT_ROLE_VDSO},
    {"*/" TT_RUNTIME_NAME, TT_ROLE_RUNTIME},
};

static void close_file(TtCodeModule *module) {
    if (module->descriptor >= 0)
        close(module->descriptor);
    module->descriptor = -1;
}

static void free_module(gpointer data) {
    TtCodeModule *module = data;
    close_file(module);
    g_clear_pointer(&module->elf, tt_elf_unref);
    g_free(module->path);
    g_free(module);
}

static gboolean open_symbols(TtModuleSet *set, const char *path, GError **error) {
    g_autoptr(GError) failure = NULL;
    set->symbol_file = tt_elf_open(path, &failure);
    if (g_error_matches(failure, TT_ERROR, TT_ERROR_UNKNOWN_FORMAT))
        set->symbol_list = tt_symbol_list_open(path, error);
    else if (failure) // Not with its own code, which would say that the program is missing.
        g_set_error_literal(error, TT_ERROR, TT_ERROR_FAILED, failure->message);
    return set->symbol_file || set->symbol_list;
}

TtModuleSet *tt_module_set_new(const TtRecordOptions *options, GError **error) {
    TtModuleSet *set = g_new0(TtModuleSet, 1);
    set->options = options;
    set->modules = g_ptr_array_new_with_free_func(free_module);
    set->by_file = g_hash_table_new_full(tt_hash_text, g_str_equal, g_free, NULL);
    if (options->symbols && !open_symbols(set, options->symbols, error))
        g_clear_pointer(&set, tt_module_set_free);
    return set;
}

void tt_module_set_free(TtModuleSet *set) {
    g_hash_table_unref(set->by_file);
    g_ptr_array_unref(set->modules);
    g_clear_pointer(&set->symbol_file, tt_elf_unref);
    g_clear_pointer(&set->symbol_list, tt_symbol_list_free);
    g_free(set);
}

static TtCodeModule *new_module(const TtMapping *mapping, const char *source) {
    TtCodeModule *module = g_new0(TtCodeModule, 1);
    module->path = g_strdup(*mapping->path ? mapping->path : "[anonymous code]");
    module->descriptor = source ? open(source, O_RDONLY | O_CLOEXEC) : -1;
    if (module->descriptor >= 0 && !tt_descriptor_is_spare(module->descriptor))
        close_file(module);
    module->loaded = !source;
    for (gsize i = 0; i < G_N_ELEMENTS(roles); i++)
        if (g_pattern_match_simple(roles[i].pattern, module->path))
            module->role = roles[i].role;
    if (module->role == TT_ROLE_VDSO)
        module->names = module->elf = tt_mapping_open_vdso(mapping);
    module->unreadable = !source && mapping->inode && !g_str_has_prefix(module->path, "/memfd:") &&
                         !g_str_has_prefix(module->path, "/dev/") &&
                         !g_str_has_prefix(module->path, "/anon_hugepage");
    return module;
}

TtCodeModule *tt_module_set_add(TtModuleSet *set, GPid pid, const TtMapping *mapping,
                                gboolean own) {
    struct stat file = {0};
    g_autofree char *source = tt_mapping_find_file(pid, mapping, NULL);
    if (source)
        (void)stat(source, &file);
    gboolean is_32_bit_vdso = g_str_equal(mapping->path, "[vdso]") && mapping->start <= G_MAXUINT32;
    g_autofree char *key =
        g_strdup_printf("%d %ju %jd.%ld %s", is_32_bit_vdso, (uintmax_t)file.st_ino,
                        (intmax_t)file.st_mtim.tv_sec, file.st_mtim.tv_nsec, mapping->path);
    TtCodeModule *module = g_hash_table_lookup(set->by_file, key);
    if (module)
        return module;
    module = new_module(mapping, source);
    module->inode = file.st_ino;
    module->modified = file.st_mtime;
    module->own = own;
    module->skips_lines = module->role != TT_ROLE_ORDINARY &&
                          !tt_patterns_match_module(set->options->include_modules, module->path);
    g_ptr_array_add(set->modules, module);
    g_hash_table_insert(set->by_file, g_steal_pointer(&key), module);
    if (set->modules->len > OPEN_FILES)
        close_file(set->modules->pdata[set->modules->len - OPEN_FILES - 1]);
    return module;
}

// The user's symbols go with the file of the same build id; failing that, with the program that
// has the same entry point; failing that, with the program that was started.
static void match_symbols(TtModuleSet *set, TtCodeModule *module) {
    const TtElfInfo *info = tt_elf_info(module->elf);
    gboolean program = info->is_static || (info->interpreter && !info->soname);
    if (set->symbol_file) {
        const TtElfInfo *given = tt_elf_info(set->symbol_file);
        if (given->build_id && info->build_id ? g_str_equal(given->build_id, info->build_id)
                                              : program && given->entry == info->entry) {
            module->names = set->symbol_file;
            set->symbols_used = TRUE;
        }
    } else if (set->symbol_list && tt_symbol_list_kind(set->symbol_list) & TT_LIST_IN_FILE) {
        guint64 entry = tt_symbol_list_entry(set->symbol_list);
        module->listed = program && (entry ? entry == info->entry : module->own) &&
                         (module->own || !tt_elf_defines(module->elf, "_start",
                                                         NULL)); // Others keep their own names.
    }
}

void tt_module_set_adopt(TtModuleSet *set, TtCodeModule *module, TtElf *elf) {
    if (module->elf)
        return;
    close_file(module);
    module->loaded = TRUE;
    module->names = module->elf = tt_elf_ref(elf);
    module->has_hooks = tt_module_has_hooks(elf) || tt_dlang_imports_hooks(elf);
    match_symbols(set, module);
}

TtElf *tt_module_set_load(TtModuleSet *set, TtCodeModule *module) {
    if (module->loaded)
        return module->elf;
    g_autofree char *source = module->descriptor < 0
                                  ? g_strdup(module->path)
                                  : g_strdup_printf("/proc/self/fd/%d", module->descriptor);
    struct stat file;
    module->loaded = TRUE;
    module->unreadable = stat(source, &file) != 0 || file.st_ino != module->inode ||
                         file.st_mtime != module->modified;
    g_autoptr(TtElf) elf = module->unreadable ? NULL : tt_elf_open_shared(source, module->path);
    close_file(module);
    if (elf)
        tt_module_set_adopt(set, module, elf);
    return module->elf;
}

const char *tt_module_set_find_listed(TtModuleSet *set, const TtCodeModule *module, guint64 address,
                                      guint64 reach) {
    if (!set->symbol_list)
        return NULL;
    tt_symbol_list_refresh(set->symbol_list);
    if (module ? !module->listed : !(tt_symbol_list_kind(set->symbol_list) & TT_LIST_IN_MEMORY))
        return NULL;
    const char *name = tt_symbol_list_find(set->symbol_list, address, address - reach);
    set->symbols_used |= name != NULL;
    return name;
}

void tt_module_set_warn(TtModuleSet *set, TtBuilder *builder) {
    if (set->options->symbols && !set->symbols_used)
        tt_builder_warn(builder,
                        _("The symbols in “%s” match none of the code that ran. Give those of "
                          "this very build."),
                        set->options->symbols);
    for (guint i = 0; i < set->modules->len; i++) {
        const TtCodeModule *module = set->modules->pdata[i];
        if (module->unreadable && module->sampled)
            tt_builder_warn(builder,
                            _("“%s” was deleted or replaced before it could be read, so its "
                              "functions have no names."),
                            module->path);
        if (module->elf && module->sampled && *module->path == '/')
            tt_mapping_warn_if_changed(module->elf, module->path, builder);
    }
}

gboolean tt_module_set_uses_api(TtModuleSet *set) {
    for (guint i = 0; i < set->modules->len; i++) {
        const TtCodeModule *module = set->modules->pdata[i];
        if (module->elf && (tt_elf_imports(module->elf, "ticktree_region_begin") ||
                            tt_elf_imports(module->elf, "ticktree_pause")))
            return TRUE;
    }
    return FALSE;
}
