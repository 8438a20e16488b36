#include "collector/host/sample/stacks/symbolizer.h"

#include "collector/host/patterns.h"
#include "collector/host/sample/stacks/fragments.h"
#include "collector/host/unwind/calls.h"
#include "collector/host/unwind/unwind.h"
#include "data/model/locations.h"
#include "data/symbols/elf-contents.h"
#include "data/symbols/go-table.h"
#include "data/util/hash.h"

#include <elf.h>
#include <string.h>

enum { SYSCALL_SIZE = 2 };

typedef struct {
    TtCodeFunction base;
    TtCodePoint point; // For raw code, it stands for every instruction.
} Function;

// What has been looked up in one module.
typedef struct {
    GHashTable *points;     // Of TtCodePoint, by address.
    GHashTable *functions;  // TtElfFunction → Function.
    GHashTable *labels;     // Name of a bucket or from a list → Function.
    GHashTable *imports[2]; // Symbol → Function; the second is for those with their own names.
} Known;

struct TtSymbolizer {
    const TtRecordOptions *options;
    TtModuleSet *modules;
    GHashTable *known; // By module.
    GPtrArray *functions, *points;
    GHashTable *rules;
    GStringChunk *strings;
    TtCodeModule kernel;
    GThreadPool *line_reader; // Reads the points' DWARF while the program still runs.
};

// These are symbols, which scripts match, so they are not translated.
static const char *const buckets[] = {
    [TT_BUCKET_KERNEL] = "[kernel]",
    [TT_BUCKET_UNMAPPED] = "[unknown code]",
    [TT_BUCKET_PLT] = "[PLT]",
    [TT_BUCKET_CUT_STACK] = "[unknown callers]",
    [TT_BUCKET_OTHER_PATHS] = "[other paths]",
    [TT_BUCKET_EXCLUDED] = "[excluded]",
    [TT_BUCKET_UNSAMPLED] = "[not sampled]",
};

// Go's unwind tables do not mark where its stacks begin.
static const char *const go_roots[] = {"runtime.goexit",    "runtime.mstart",
                                       "runtime.mcall",     "runtime.rt0_go",
                                       "runtime.morestack", "runtime.systemstack"};

static void free_known(gpointer data) {
    Known *known = data;
    GHashTable *tables[] = {known->points, known->functions, known->labels, known->imports[0],
                            known->imports[1]};
    for (gsize i = 0; i < G_N_ELEMENTS(tables); i++)
        g_hash_table_unref(tables[i]);
    g_free(known);
}

static void free_point(gpointer data) {
    TtCodePoint *point = data;
    g_clear_pointer(&point->inlined, g_array_unref);
    g_free(point);
}

static Known *known_in(TtSymbolizer *symbolizer, TtCodeModule *module) {
    Known *known = g_hash_table_lookup(symbolizer->known, module);
    if (!known) {
        known = g_new(Known, 1);
        *known = (Known){g_hash_table_new(tt_hash_int64, g_int64_equal),
                         g_hash_table_new(NULL, NULL),
                         g_hash_table_new(tt_hash_text, g_str_equal),
                         {g_hash_table_new(tt_hash_text, g_str_equal),
                          g_hash_table_new(tt_hash_text, g_str_equal)}};
        g_hash_table_insert(symbolizer->known, module, known);
    }
    return known;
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

static Function *new_function(TtSymbolizer *symbolizer, TtCodeFunction base) {
    const TtRecordOptions *options = symbolizer->options;
    if (base.module) {
        base.module->sampled = TRUE;
        base.flags |= is_go_root(base.symbol) ? TT_CODE_OUTERMOST : 0;
        if (tt_patterns_match_module(options->exclude_modules, base.module->path) ||
            tt_patterns_exclude_function(options, base.symbol))
            base.flags |= TT_CODE_EXCLUDED;
    }
    base.id = symbolizer->functions->len;
    Function *function = g_new(Function, 1);
    *function = (Function){base, {.function = &function->base, .has_rule = TRUE}};
    g_ptr_array_add(symbolizer->functions, function);
    return function;
}

static void read_lines(gpointer data, gpointer unused) {
    const TtCodePoint *point = data;
    tt_elf_prepare_location(point->function->module->names, point->address);
}

TtSymbolizer *tt_symbolizer_new(TtModuleSet *modules, const TtRecordOptions *options) {
    TtSymbolizer *symbolizer = g_new(TtSymbolizer, 1);
    *symbolizer = (TtSymbolizer){
        options,
        modules,
        .known = g_hash_table_new_full(NULL, NULL, NULL, free_known),
        .functions = g_ptr_array_new_with_free_func(g_free),
        .points = g_ptr_array_new_with_free_func(free_point),
        .rules =
            g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL),
        .strings = g_string_chunk_new(4096),
        .kernel = {.path = (char *)buckets[TT_BUCKET_KERNEL], .loaded = TRUE},
        .line_reader = g_thread_pool_new(read_lines, NULL, 1, FALSE, NULL),
    };
    for (gsize i = 0; i < G_N_ELEMENTS(buckets); i++)
        new_function(symbolizer, (TtCodeFunction){.symbol = buckets[i], .flags = TT_CODE_BUCKET});
    return symbolizer;
}

void tt_symbolizer_free(TtSymbolizer *symbolizer) {
    g_thread_pool_free(symbolizer->line_reader, TRUE, TRUE);
    g_hash_table_unref(symbolizer->known);
    g_ptr_array_unref(symbolizer->functions);
    g_ptr_array_unref(symbolizer->points);
    g_hash_table_unref(symbolizer->rules);
    g_string_chunk_free(symbolizer->strings);
    g_free(symbolizer);
}

const TtCodeFunction *tt_symbolizer_bucket(const TtSymbolizer *symbolizer, TtCodeBucket bucket) {
    return symbolizer->functions->pdata[bucket];
}

// A NULL `label` gives the module's bucket, which is filed under "".
static Function *find_labelled(TtSymbolizer *symbolizer, TtCodeModule *module, const char *label) {
    GHashTable *labels = known_in(symbolizer, module)->labels;
    Function *function = g_hash_table_lookup(labels, label ? label : "");
    if (function)
        return function;
    g_autofree char *name = g_path_get_basename(module->path);
    g_autofree char *bucket = g_strdup_printf(*name == '[' ? "%s" : "[%s]", name);
    char *symbol = g_string_chunk_insert(symbolizer->strings, label ? label : bucket);
    function = new_function(
        symbolizer,
        (TtCodeFunction){.symbol = symbol, .module = module, .flags = label ? 0 : TT_CODE_BUCKET});
    g_hash_table_insert(labels, label ? symbol : "", function);
    return function;
}

const TtCodeFunction *tt_symbolizer_kernel_function(TtSymbolizer *symbolizer, const char *symbol) {
    return &find_labelled(symbolizer, &symbolizer->kernel, symbol)->base;
}

static const TtCodeFunction *find_described(TtSymbolizer *symbolizer, TtCodeModule *module,
                                            const TtElfFunction *code) {
    GHashTable *functions = known_in(symbolizer, module)->functions;
    Function *function = g_hash_table_lookup(functions, code);
    if (function)
        return &function->base;
    const TtElfFunction *owner = tt_fragment_owner(module->elf, module->names, code);
    function = g_hash_table_lookup(functions, owner);
    if (!function) {
        const TtElfInfo *info = tt_elf_info(module->elf);
        // An old linker gives a library the start of its code as an entry point.
        gboolean entry = owner->address == info->entry && !info->soname;
        function = new_function(symbolizer, (TtCodeFunction){0, owner->symbol, module, owner,
                                                             entry ? TT_CODE_OUTERMOST : 0});
        g_hash_table_insert(functions, (gpointer)owner, function);
    }
    g_hash_table_insert(functions, (gpointer)code, function);
    return &function->base;
}

// Lists lack the linker's stubs, and a symbol without a size ends where the unwind tables say.
static const char *find_listed(TtSymbolizer *symbolizer, const TtCodePlace *place,
                               const TtElfFunction *code) {
    if (code && code->flags & TT_ELF_PLT)
        return NULL;
    guint64 reach =
        code ? place->file_address - code->address : place->address - place->mapping_start;
    const char *name = place->in_file
                           ? tt_module_set_find_listed(symbolizer->modules, place->module,
                                                       place->file_address, reach)
                           : NULL;
    return name ? name
                : tt_module_set_find_listed(symbolizer->modules, NULL, place->address, reach);
}

static const TtCodeFunction *find_function(TtSymbolizer *symbolizer, const TtCodePlace *place) {
    const TtElfFunction *code = tt_elf_function_at(place->module->names, place->file_address);
    // In a stripped library, an export without a size is followed by other functions' code.
    if (code && code->flags & TT_ELF_UNSIZED && code->flags & TT_ELF_EXPORTED &&
        place->file_address - code->address >= tt_reachable_size(place->module->elf, code))
        code = NULL;
    const char *listed = find_listed(symbolizer, place, code);
    return listed || !code ? &find_labelled(symbolizer, place->module, listed)->base
                           : find_described(symbolizer, place->module, code);
}

static GBytes *find_rule(TtSymbolizer *symbolizer, TtCodeModule *module, guint64 address,
                         const TtArchitecture *architecture) {
    // The rules of glibc's clone() end just before its system call, since they would be wrong in
    // the child. They still hold in the parent, which is where the time goes.
    const TtElfFunction *function = tt_elf_function_at(module->names, address);
    guint64 earlier = address - SYSCALL_SIZE - 1;
    gboolean after_call = function && earlier >= function->address &&
                          !tt_elf_frame_at(module->elf, address) &&
                          tt_elf_frame_at(module->elf, earlier);
    guint64 described = after_call ? earlier : address;
    if (module->skips_lines && !tt_elf_frame_at(module->elf, described))
        return NULL;
    g_autofree Dwarf_Frame *frame = tt_elf_unwind_frame(module->elf, described);
    if (!frame && module->names != module->elf)
        frame = tt_elf_unwind_frame(module->names, address);
    g_autoptr(GBytes) rule = frame ? tt_unwind_rule(frame, architecture) : NULL;
    guint32 size;
    if (!rule && tt_elf_go_frame_size(module->elf, address, &size))
        rule = tt_unwind_rule_for_size(size, architecture);
    if (rule && !g_hash_table_contains(symbolizer->rules, rule))
        g_hash_table_add(symbolizer->rules, g_bytes_ref(rule));
    return rule ? g_hash_table_lookup(symbolizer->rules, rule) : NULL;
}

static TtCodePoint *keep_point(TtSymbolizer *symbolizer, TtCodePoint point) {
    g_ptr_array_add(symbolizer->points, g_memdup2(&point, sizeof point));
    return symbolizer->points->pdata[symbolizer->points->len - 1];
}

// A hook knows an inlined function by the copy of it that stands alone.
static const TtCodeFunction *find_inlined(TtSymbolizer *symbolizer, const TtCodePoint *point,
                                          const TtElfInlinedCall *call) {
    TtCodeModule *module = point->function->module;
    guint64 copy = tt_elf_inlined_copy(module->names, point->address, call);
    const TtElfFunction *code = copy ? tt_elf_function_at(module->names, copy) : NULL;
    guint64 address;
    if (!code && tt_elf_defines(module->names, call->symbol, &address))
        code = tt_elf_function_at(module->names, address);
    return code ? find_described(symbolizer, module, code)
                : &find_labelled(symbolizer, module, call->symbol)->base;
}

static void expand_inlined(TtSymbolizer *symbolizer, TtCodePoint *point) {
    TtCodeModule *module = point->function->module;
    g_autoptr(GPtrArray) calls = g_ptr_array_new();
    for (const TtElfInlinedCall *call = tt_elf_source_at(module->names, point->address)->inlined;
         call; call = call->outer)
        g_ptr_array_insert(calls, 0, (gpointer)call);
    if (calls->len == 0)
        return;
    point->inlined = g_array_new(FALSE, FALSE, sizeof(TtStackFrame));
    TtStackFrame frame = {point->function, point};
    for (guint i = 0; i < calls->len; i++) {
        const TtElfInlinedCall *call = calls->pdata[i];
        const TtCodeFunction *callee = find_inlined(symbolizer, point, call);
        // A compiler may split a function, and describe the second part as inlined in itself.
        if (callee == frame.function)
            continue;
        TtCodePoint site = {
            .function = frame.function, .file = call->call_file, .line = call->call_line};
        TtStackFrame caller = {frame.function, site.file ? keep_point(symbolizer, site) : NULL};
        g_array_prepend_val(point->inlined, caller);
        frame.function = callee;
    }
    g_array_prepend_val(point->inlined, frame);
}

const TtCodePoint *tt_symbolizer_point(TtSymbolizer *symbolizer, const TtCodePlace *place) {
    TtCodeModule *module = place->module;
    if (!place->in_file) {
        const char *listed = find_listed(symbolizer, place, NULL);
        return &find_labelled(symbolizer, module, listed ? listed : place->name)->point;
    }
    GHashTable *points = known_in(symbolizer, module)->points;
    TtCodePoint *point = g_hash_table_lookup(points, &place->file_address);
    if (point)
        return point;
    point = keep_point(symbolizer, (TtCodePoint){place->file_address,
                                                 .function = find_function(symbolizer, place)});
    if (module->has_hooks)
        expand_inlined(symbolizer, point);
    if (!module->skips_lines)
        g_thread_pool_push(symbolizer->line_reader, point, NULL);
    g_hash_table_insert(points, &point->address, point);
    return point;
}

GBytes *tt_symbolizer_rule(TtSymbolizer *symbolizer, const TtCodePoint *point,
                           const TtArchitecture *architecture) {
    TtCodePoint *own = (TtCodePoint *)point;
    if (!own->has_rule)
        own->rule = find_rule(symbolizer, point->function->module, point->address, architecture);
    own->has_rule = TRUE;
    return own->rule;
}

// A symbol has a label for each of its versions, and that of an indirect function is the newest.
static const TtElfLabel *find_export(TtElf *elf, const char *symbol) {
    guint count;
    const TtElfLabel *labels = tt_elf_labels(elf, &count), *found = NULL;
    for (const TtElfLabel *label = labels; label < labels + count; label++)
        if (label->exported && strcmp(label->name, symbol) == 0 &&
            (!found || label->type == STT_GNU_IFUNC))
            found = label;
    return found;
}

const TtCodeFunction *tt_symbolizer_import(TtSymbolizer *symbolizer, TtCodeModule *definer,
                                           const char *symbol, gboolean own_name) {
    GHashTable *imports = known_in(symbolizer, definer)->imports[!!own_name];
    const TtCodeFunction *function = g_hash_table_lookup(imports, symbol);
    if (function)
        return function;
    const TtElfLabel *label = definer ? find_export(definer->elf, symbol) : NULL;
    gboolean indirect = label && label->type == STT_GNU_IFUNC;
    const TtElfFunction *code =
        label && !indirect ? tt_elf_function_at(definer->names, label->address) : NULL;
    char *kept = g_string_chunk_insert(symbolizer->strings, symbol);
    if (code && (own_name || g_str_equal(code->symbol, symbol)))
        function = find_described(symbolizer, definer, code);
    else
        function =
            &new_function(symbolizer,
                          (TtCodeFunction){0, kept, definer, code,
                                           TT_CODE_IMPORT | (indirect ? TT_CODE_INDIRECT : 0)})
                 ->base;
    g_hash_table_insert(imports, kept, (gpointer)function);
    return function;
}

static TtId add_module(const TtCodeModule *module, TtBuilder *builder) {
    return module->names ? tt_elf_add_module(module->names, builder)
                         : tt_builder_module(builder, module->path);
}

TtId tt_code_function_add(const TtCodeFunction *function, TtBuilder *builder) {
    const TtCodeModule *module = function->module;
    const TtElfFunction *code =
        module && !(function->flags & TT_CODE_IMPORT) ? function->code : NULL;
    if (code && !module->skips_lines)
        return tt_elf_add_function(module->names, builder, code->address);
    TtId id = tt_builder_function(builder, function->symbol,
                                  module ? add_module(module, builder) : TT_NO_ID,
                                  code ? code->local_file : NULL);
    TtFunction *row = tt_builder_edit_function(builder, id);
    row->flags |= (function->flags & TT_CODE_BUCKET ? TT_FUNCTION_SYNTHETIC : 0) |
                  (function->flags & TT_CODE_IMPORT ? TT_FUNCTION_LIBRARY : 0);
    if (code) {
        row->address = code->address;
        row->size = code->size;
    }
    return id;
}

gboolean tt_code_point_line(const TtCodePoint *point, const char **file, guint32 *line) {
    const TtCodeModule *module = point->function->module;
    TtElf *names = module->skips_lines ? NULL : module->names;
    *file = point->file;
    *line = point->line;
    return point->file || (names && tt_elf_line_at(names, point->address, file, line));
}

TtId tt_stack_frame_add_location(const TtStackFrame *frame, TtId function, TtBuilder *builder) {
    const TtCodePoint *point = frame->point;
    const TtCodeModule *module = point ? point->function->module : NULL;
    // An import may run another module's code, as that of the vDSO.
    if (!module || module != frame->function->module)
        return tt_builder_location(builder, &(TtLocation){function, .inlined = TT_NO_ID});
    if (!point->address || module->skips_lines)
        return tt_builder_location(
            builder, &(TtLocation){function, TT_NO_ID, point->address, point->file, point->line});
    return tt_elf_add_location(module->names, builder, function, point->address,
                               !module->has_hooks);
}
