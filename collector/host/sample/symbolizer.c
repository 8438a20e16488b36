#include "collector/host/sample/symbolizer.h"

#include "collector/host/patterns.h"
#include "collector/host/sample/symbol-list.h"
#include "collector/host/unwind/unwind.h"
#include "collector/protocol/layout.h"
#include "data/error.h"
#include "data/hash.h"
#include "data/symbols/go.h"
#include "data/symbols/image.h"

#include <glib/gi18n.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// The dynamic loader's entry point has neither a symbol nor an unwind rule, and is this short.
enum { ENTRY_STUB_SIZE = 128 };
enum { SYSCALL_SIZE = 2 };

struct TtCodeModule {
    char *path, *bucket;
    TtElf *elf;      // NULL for raw code.
    TtElf *names;    // Borrowed: `elf`, or the user's symbol file in its place.
    gboolean listed; // The user's symbol list has the addresses of its file.
    gboolean unreadable, sampled;
    GHashTable *points;    // Of TtPoint, by address.
    GHashTable *functions; // Start address → Function.
    GHashTable *labels;    // Name of a bucket or from a list → Function.
};

typedef struct {
    TtPoint point;     // For raw code, it stands for every instruction.
    const char *label; // NULL if `point.address` leads to a function of the module.
    gboolean is_bucket;
} Function;

struct TtCode {
    const TtRecordOptions *options;
    GPtrArray *modules;
    GHashTable *by_file; // The same, by their file's identity.
    GPtrArray *functions;
    GHashTable *rules;
    TtElf *symbol_file;
    TtSymbolList *symbol_list;
    gboolean symbols_used;
};

// These are symbols, which scripts match, so they are not translated.
static const char *const buckets[] = {
    [TT_BUCKET_KERNEL] = "[kernel]",
    [TT_BUCKET_UNMAPPED] = "[unknown code]",
    [TT_BUCKET_CUT_STACK] = "[unknown callers]",
    [TT_BUCKET_OTHER_PATHS] = "[other paths]",
    [TT_BUCKET_EXCLUDED] = "[excluded]",
};

// Go's unwind tables do not mark where its stacks begin.
static const char *const go_roots[] = {"runtime.goexit",    "runtime.mstart",
                                       "runtime.mcall",     "runtime.rt0_go",
                                       "runtime.morestack", "runtime.systemstack"};

static void free_module(gpointer data) {
    TtCodeModule *module = data;
    g_clear_pointer(&module->elf, tt_elf_unref);
    g_hash_table_unref(module->points);
    g_hash_table_unref(module->functions);
    g_hash_table_unref(module->labels);
    g_free(module->path);
    g_free(module->bucket);
    g_free(module);
}

static Function *append_function(TtCode *code, Function function) {
    function.point.function = code->functions->len;
    g_ptr_array_add(code->functions, g_memdup2(&function, sizeof function));
    return code->functions->pdata[function.point.function];
}

static gboolean open_symbols(TtCode *code, const char *path, GError **error) {
    g_autoptr(GError) failure = NULL;
    code->symbol_file = tt_elf_open(path, &failure);
    if (g_error_matches(failure, TT_ERROR, TT_ERROR_UNKNOWN_FORMAT))
        code->symbol_list = tt_symbol_list_open(path, error);
    else if (failure) // Not with its own code, which would say that the program is missing.
        g_set_error_literal(error, TT_ERROR, TT_ERROR_FAILED, failure->message);
    return code->symbol_file || code->symbol_list;
}

TtCode *tt_code_new(const TtRecordOptions *options, GError **error) {
    TtCode *code = g_new0(TtCode, 1);
    code->options = options;
    code->modules = g_ptr_array_new_with_free_func(free_module);
    code->by_file = g_hash_table_new_full(tt_hash_text, g_str_equal, g_free, NULL);
    code->functions = g_ptr_array_new_with_free_func(g_free);
    code->rules =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(buckets); i++)
        append_function(code, (Function){.label = buckets[i], .is_bucket = TRUE});
    if (options->symbols && !open_symbols(code, options->symbols, error))
        g_clear_pointer(&code, tt_code_free);
    return code;
}

void tt_code_free(TtCode *code) {
    g_hash_table_unref(code->by_file);
    g_ptr_array_unref(code->modules);
    g_ptr_array_unref(code->functions);
    g_hash_table_unref(code->rules);
    g_clear_pointer(&code->symbol_file, tt_elf_unref);
    g_clear_pointer(&code->symbol_list, tt_symbol_list_free);
    g_free(code);
}

// The user's symbols go with the file of the same build id; failing that, with the program that
// has the same entry point; failing that, with the program that was started.
static void match_symbols(TtCode *code, TtCodeModule *module, gboolean own) {
    const TtElfInfo *info = tt_elf_info(module->elf);
    gboolean program = info->is_static || (info->interpreter && !info->soname);
    if (code->symbol_file) {
        const TtElfInfo *given = tt_elf_info(code->symbol_file);
        if (given->build_id && info->build_id ? g_str_equal(given->build_id, info->build_id)
                                              : program && given->entry == info->entry) {
            module->names = code->symbol_file;
            code->symbols_used = TRUE;
        }
    } else if (code->symbol_list && tt_symbol_list_kind(code->symbol_list) & TT_LIST_IN_FILE) {
        guint64 entry = tt_symbol_list_entry(code->symbol_list);
        module->listed =
            program && (entry ? entry == info->entry : own) &&
            (own || !tt_elf_defines(module->elf, "_start", NULL)); // Others keep their own names.
    }
}

static TtCodeModule *new_module(const TtMapping *mapping, const char *source) {
    TtCodeModule *module = g_new0(TtCodeModule, 1);
    module->path = g_strdup(*mapping->path ? mapping->path : "[anonymous code]");
    g_autofree char *name = g_path_get_basename(module->path);
    module->bucket = g_strdup_printf(*name == '[' ? "%s" : "[%s]", name);
    module->points = g_hash_table_new_full(tt_hash_int64, g_int64_equal, NULL, g_free);
    module->functions = g_hash_table_new(tt_hash_int64, g_int64_equal);
    module->labels = g_hash_table_new_full(tt_hash_text, g_str_equal, g_free, NULL);
    if (source)
        module->elf = tt_elf_open_as(source, module->path, NULL);
    else if (g_str_equal(module->path, "[vdso]"))
        module->elf = tt_mapping_open_vdso(mapping);
    module->names = module->elf;
    module->unreadable = !source && mapping->inode && !g_str_has_prefix(module->path, "/memfd:") &&
                         !g_str_has_prefix(module->path, "/dev/");
    return module;
}

TtCodeModule *tt_code_module(TtCode *code, GPid pid, const TtMapping *mapping, gboolean own) {
    struct stat file = {0};
    g_autofree char *source = tt_mapping_find_file(pid, mapping, NULL);
    if (source)
        (void)stat(source, &file);
    gboolean narrow_vdso = g_str_equal(mapping->path, "[vdso]") && mapping->start <= G_MAXUINT32;
    g_autofree char *key =
        g_strdup_printf("%d %ju %jd.%ld %s", narrow_vdso, (uintmax_t)file.st_ino,
                        (intmax_t)file.st_mtim.tv_sec, file.st_mtim.tv_nsec, mapping->path);
    TtCodeModule *module = g_hash_table_lookup(code->by_file, key);
    if (module)
        return module;
    module = new_module(mapping, source);
    g_ptr_array_add(code->modules, module);
    g_hash_table_insert(code->by_file, g_steal_pointer(&key), module);
    if (module->elf)
        match_symbols(code, module, own);
    return module;
}

gboolean tt_code_module_has_path(const TtCodeModule *module, const char *path) {
    return g_str_equal(module->path, path);
}

gboolean tt_code_module_is_raw(const TtCodeModule *module) {
    return !module->elf;
}

gboolean tt_code_module_is_runtime(const TtCodeModule *module) {
    return g_str_has_suffix(module->path, "/" TT_RUNTIME_NAME);
}

static gboolean is_go_root(const char *symbol) {
    for (gsize i = 0; i < G_N_ELEMENTS(go_roots); i++) {
        gsize length = strlen(go_roots[i]);
        if (strncmp(symbol, go_roots[i], length) == 0 &&
            (!symbol[length] || g_str_equal(symbol + length, ".abi0")))
            return TRUE;
    }
    return FALSE;
}

static Function *new_function(TtCode *code, Function function, const char *symbol) {
    TtCodeModule *module = function.point.module;
    module->sampled = TRUE;
    function.point.outermost = is_go_root(symbol);
    function.point.excluded =
        tt_patterns_match_module(code->options->exclude_modules, module->path) ||
        tt_patterns_exclude_function(code->options, symbol);
    return append_function(code, function);
}

// A NULL `label` gives the module's bucket.
static Function *find_labelled(TtCode *code, TtCodeModule *module, const char *label) {
    const char *symbol = label ? label : module->bucket;
    Function *function = g_hash_table_lookup(module->labels, symbol);
    if (!function) {
        char *kept = g_strdup(symbol);
        function = new_function(code, (Function){{.module = module}, kept, !label}, kept);
        g_hash_table_insert(module->labels, kept, function);
    }
    return function;
}

static const char *find_in_memory(TtCode *code, guint64 address, guint64 floor) {
    if (!code->symbol_list)
        return NULL;
    tt_symbol_list_refresh(code->symbol_list);
    if (!(tt_symbol_list_kind(code->symbol_list) & TT_LIST_IN_MEMORY))
        return NULL;
    const char *name = tt_symbol_list_find(code->symbol_list, address, floor);
    code->symbols_used |= name != NULL;
    return name;
}

// Lists lack the linker's stubs, and a symbol without a size ends where the unwind tables say.
static const char *find_listed(TtCode *code, const TtCodePlace *place, guint64 address,
                               const TtElfFunction *known) {
    if (known && known->flags & TT_ELF_PLT)
        return NULL;
    guint64 reach = known ? address - known->address : place->address - place->mapping_start;
    const char *name = place->module->listed
                           ? tt_symbol_list_find(code->symbol_list, address, address - reach)
                           : NULL;
    code->symbols_used |= name != NULL;
    return name ? name : find_in_memory(code, place->address, place->address - reach);
}

static Function *find_function(TtCode *code, const TtCodePlace *place, guint64 address) {
    TtCodeModule *module = place->module;
    const TtElfFunction *known = tt_elf_function_at(module->names, address);
    const char *listed = find_listed(code, place, address, known);
    if (listed || !known)
        return find_labelled(code, module, listed);
    Function *function = g_hash_table_lookup(module->functions, &known->address);
    if (!function) {
        function =
            new_function(code, (Function){.point = {.module = module, .address = known->address}},
                         known->symbol);
        const TtElfInfo *info = tt_elf_info(module->elf);
        // An old linker gives a library the start of its code as an entry point.
        function->point.outermost |= known->address == info->entry && !info->soname;
        g_hash_table_insert(module->functions, &function->point.address, function);
    }
    return function;
}

static GBytes *find_rule(TtCode *code, TtCodeModule *module, guint64 address,
                         const TtArchitecture *architecture) {
    g_autofree Dwarf_Frame *frame = tt_elf_unwind_frame(module->elf, address);
    // The rules of glibc's clone() end just before its system call, since they would be wrong in
    // the child. They still hold in the parent, which is where the time goes.
    const TtElfFunction *function = frame ? NULL : tt_elf_function_at(module->names, address);
    if (function && address - function->address > SYSCALL_SIZE)
        frame = tt_elf_unwind_frame(module->elf, address - SYSCALL_SIZE - 1);
    if (!frame && module->names != module->elf)
        frame = tt_elf_unwind_frame(module->names, address);
    g_autoptr(GBytes) rule = frame ? tt_unwind_rule(frame, architecture) : NULL;
    guint32 size;
    if (!rule && tt_elf_go_frame_size(module->elf, address, &size))
        rule = tt_unwind_rule_for_size(size, architecture);
    if (rule && !g_hash_table_contains(code->rules, rule))
        g_hash_table_add(code->rules, g_bytes_ref(rule));
    return rule ? g_hash_table_lookup(code->rules, rule) : NULL;
}

const TtPoint *tt_code_point(TtCode *code, const TtCodePlace *place,
                             const TtArchitecture *architecture) {
    TtCodeModule *module = place->module;
    guint64 address;
    if (!module->elf || !tt_elf_address_of_offset(module->elf, place->offset, &address)) {
        const char *name = find_in_memory(code, place->address, place->mapping_start);
        return &find_labelled(code, module, name ? name : place->name)->point;
    }
    TtPoint *point = g_hash_table_lookup(module->points, &address);
    if (point)
        return point;
    point = g_memdup2(&find_function(code, place, address)->point, sizeof *point);
    point->address = address;
    point->rule = architecture ? find_rule(code, module, address, architecture) : NULL;
    guint64 entry = tt_elf_info(module->elf)->entry;
    point->outermost |= !point->rule && entry && address - entry < ENTRY_STUB_SIZE;
    g_hash_table_insert(module->points, &point->address, point);
    return point;
}

static TtId add_module(const TtCodeModule *module, TtBuilder *builder) {
    return module->names ? tt_elf_add_module(module->names, builder)
                         : tt_builder_module(builder, module->path);
}

TtId tt_code_add_function(TtCode *code, TtId function, TtBuilder *builder) {
    const Function *found = code->functions->pdata[function];
    const TtCodeModule *module = found->point.module;
    TtId module_id = module ? add_module(module, builder) : TT_NO_ID;
    if (module)
        g_array_index(tt_builder_draft(builder)->modules, TtModule, module_id).method =
            tt_builder_intern(builder, "sample");
    if (module && !found->label)
        return tt_elf_add_function(module->names, builder, found->point.address);
    TtId id = tt_builder_function(builder, found->label, module_id, NULL);
    tt_builder_edit_function(builder, id)->flags |= found->is_bucket ? TT_FUNCTION_SYNTHETIC : 0;
    return id;
}

gboolean tt_code_line(const TtPoint *point, const char **file, guint32 *line) {
    return point->module->names && tt_elf_line_at(point->module->names, point->address, file, line);
}

void tt_code_warn(TtCode *code, TtBuilder *builder) {
    if (code->options->symbols && !code->symbols_used)
        tt_builder_warn(builder,
                        _("The symbols in “%s” match none of the code that ran. Give those of "
                          "this very build."),
                        code->options->symbols);
    for (guint i = 0; i < code->modules->len; i++) {
        const TtCodeModule *module = code->modules->pdata[i];
        if (module->unreadable && module->sampled)
            tt_builder_warn(builder,
                            _("“%s” was deleted or replaced before it could be read, so its "
                              "functions have no names."),
                            module->path);
        if (module->elf && module->sampled && *module->path == '/')
            tt_mapping_warn_if_changed(module->elf, module->path, builder);
        if (module->elf && (tt_elf_imports(module->elf, "ticktree_region_begin") ||
                            tt_elf_imports(module->elf, "ticktree_pause")))
            tt_builder_warn(builder, _("Sampling does not see the program’s own regions and "
                                       "pauses. The other methods do."));
    }
}
