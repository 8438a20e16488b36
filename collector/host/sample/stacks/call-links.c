#include "collector/host/sample/stacks/call-links.h"

#include "collector/host/patch/coverage.h"
#include "collector/host/unwind/calls.h"
#include "data/util/hash.h"

// A search for a chain of jumps gives up after this many functions.
enum { MOST_VISITS = 64 };
enum { RECENT_ENTRIES = 1024 };

typedef struct {
    const TtCodePoint *site;
    const TtCodeFunction *callee;
    TtCallLink link;
} Entry;

struct TtCallLinks {
    TtSymbolizer *symbolizer;
    const TtRecordOptions *options;
    GHashTable *entries;
    Entry *recent[RECENT_ENTRIES]; // Some of those, by their hash.
    GHashTable *jumps;             // TtElfFunction → its TtBranchInfo.
    GPtrArray *usual_names;        // TtCodeFunction or NULL, by the id of another.
};

typedef struct {
    TtCallLinks *links;
    TtAddressSpace *space;
    const TtCodeFunction *callee;
    TtCallLink path, found;
    guint chains, visits;
    gboolean open_ended; // A jump on the way may lead anywhere.
} Search;

static guint hash_entry(gconstpointer data) {
    const Entry *entry = data;
    return (guint)tt_hash_mix((guintptr)entry->site, entry->callee->id);
}

static gboolean same_entry(gconstpointer first, gconstpointer second) {
    const Entry *a = first, *b = second;
    return a->site == b->site && a->callee == b->callee;
}

TtCallLinks *tt_call_links_new(TtSymbolizer *symbolizer, const TtRecordOptions *options) {
    TtCallLinks *links = g_new(TtCallLinks, 1);
    *links = (TtCallLinks){
        symbolizer,
        options,
        .entries = g_hash_table_new_full(hash_entry, same_entry, g_free, NULL),
        .jumps = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
        .usual_names = g_ptr_array_new(),
    };
    return links;
}

void tt_call_links_free(TtCallLinks *links) {
    g_hash_table_unref(links->entries);
    g_hash_table_unref(links->jumps);
    g_ptr_array_unref(links->usual_names);
    g_free(links);
}

// Counters know the functions of such a module by their own names, and others by their imports.
static gboolean is_counted(const TtCallLinks *links, TtAddressSpace *space,
                           const TtCodeModule *module) {
    const TtCodeModule *program = tt_address_space_program(space);
    return module && module->elf &&
           (module->has_hooks ||
            (program &&
             tt_module_coverage(module->elf, program->elf, links->options) == TT_COVERAGE_WANTED));
}

const TtCodeFunction *tt_call_links_import(TtCallLinks *links, TtAddressSpace *space,
                                           TtCodeModule *importer, const char *symbol,
                                           TtCodeModule *likely) {
    TtCodeModule *definer = tt_address_space_definer(space, symbol, likely);
    return tt_symbolizer_import(links->symbolizer, definer, symbol,
                                definer == importer || is_counted(links, space, definer));
}

const TtCodeFunction *tt_call_links_usual_name(const TtCallLinks *links,
                                               const TtCodeFunction *function) {
    const TtCodeFunction *name =
        function->id < links->usual_names->len ? links->usual_names->pdata[function->id] : NULL;
    return name ? name : function;
}

static const TtCodePoint *point_at(const Search *search, TtCodeModule *module, guint64 address) {
    TtCodePlace place = {module, TRUE, .file_address = address};
    return tt_symbolizer_point(search->links->symbolizer, &place);
}

// NULL if it leads to no known function.
static const TtCodeFunction *follow(const Search *search, TtCodeModule *module,
                                    const TtBranchInfo *branch) {
    if (branch->kind == TT_BRANCH_IMPORT)
        return tt_call_links_import(search->links, search->space, module, branch->import,
                                    search->callee->module);
    const TtElfFunction *code =
        branch->kind == TT_BRANCH_DIRECT ? tt_elf_function_at(module->names, branch->target) : NULL;
    return code && code->address == branch->target
               ? point_at(search, module, code->address)->function
               : NULL;
}

static gboolean has_elf_flag(const TtCodeFunction *function, guint32 flag) {
    return function->code && function->code->flags & flag;
}

// Whether entering `entered` means running `callee`'s code, with no jump between.
static gboolean is_same(const TtCodeFunction *entered, const TtCodeFunction *callee) {
    if (entered->flags & TT_CODE_INDIRECT && callee->module)
        return entered == callee || callee->module->role == TT_ROLE_VDSO ||
               (callee->module == entered->module && !has_elf_flag(callee, TT_ELF_EXPORTED));
    return entered == callee || (entered->code && entered->code == callee->code) ||
           (entered->module == callee->module && g_str_equal(entered->symbol, callee->symbol) &&
            has_elf_flag(callee, TT_ELF_EXPORTED));
}

static const GArray *jumps_of(TtCallLinks *links, const TtCodeFunction *function) {
    GArray *jumps = g_hash_table_lookup(links->jumps, function->code);
    if (!jumps) {
        jumps = tt_branches_out_of(function->module->elf, function->code);
        g_hash_table_insert(links->jumps, (gpointer)function->code, jumps);
    }
    return jumps;
}

static gboolean same_functions(const TtCallLink *a, const TtCallLink *b) {
    for (guint i = 0; i < MIN(a->count, b->count); i++)
        if (a->between[i].function != b->between[i].function)
            return FALSE;
    return a->count == b->count && a->callee == b->callee;
}

// A chain that can be taken by several jumps keeps its functions, but not the places of those.
static void note_chain(Search *search) {
    if (search->chains == 0)
        search->found = search->path;
    if (search->chains == 0 || !same_functions(&search->found, &search->path)) {
        search->chains++;
        return;
    }
    for (guint i = 0; i < search->found.count; i++)
        if (search->found.between[i].point != search->path.between[i].point)
            search->found.between[i].point = NULL;
}

static gboolean is_on_path(const Search *search, const TtCodeFunction *function) {
    for (guint i = 0; i < search->path.count; i++)
        if (search->path.between[i].function == function)
            return TRUE;
    return FALSE;
}

// NOLINTNEXTLINE(misc-no-recursion): it goes no deeper than TT_LONGEST_TAIL_CHAIN.
static void enter(Search *search, const TtCodeFunction *function) {
    if (function && is_same(function, search->callee)) {
        search->path.callee = function;
        note_chain(search);
        return;
    }
    if (function && is_on_path(search, function))
        return;
    if (!function || !function->code || search->path.count == TT_LONGEST_TAIL_CHAIN ||
        ++search->visits > MOST_VISITS) {
        search->open_ended = TRUE;
        return;
    }
    const GArray *jumps = jumps_of(search->links, function);
    TtStackFrame *frame = &search->path.between[search->path.count++];
    for (guint i = 0; i < jumps->len; i++) {
        const TtBranchInfo *jump = &g_array_index(jumps, TtBranchInfo, i);
        *frame = (TtStackFrame){function, point_at(search, function->module, jump->address)};
        enter(search, follow(search, function->module, jump));
    }
    search->path.count--;
}

// A library's nameless code counts as the import that led to it.
static void hide_nameless(const Search *search, TtCallLink *link, const TtCodeModule *caller) {
    while (link->count > 0) {
        const TtCodeFunction *last = link->between[link->count - 1].function,
                             *callee = link->callee;
        if (last->module != callee->module || last->module == caller ||
            !(callee->flags & TT_CODE_BUCKET || has_elf_flag(callee, TT_ELF_NAMELESS)) ||
            is_counted(search->links, search->space, last->module))
            return;
        link->callee = last;
        link->count--;
    }
}

// One implementation serves both memcpy and memmove, or memcmp and bcmp, so only the load of its
// address tells which was called. NULL if that does not fit the callee.
static const TtCodeFunction *follow_register(const Search *search, const TtCodePoint *site) {
    const TtCodeFunction *caller = site->function;
    if (!caller->code || caller->module == search->callee->module)
        return NULL;
    TtBranchInfo load = {
        TT_BRANCH_IMPORT,
        .import = tt_import_loaded_before(caller->module->elf, caller->code, site->address + 1)};
    const TtCodeFunction *entered = load.import ? follow(search, caller->module, &load) : NULL;
    return entered && is_same(entered, search->callee) ? entered : NULL;
}

static TtCallLink make_link(TtCallLinks *links, TtAddressSpace *space, const TtCodePoint *site,
                            const TtCodeFunction *callee) {
    TtCodeModule *module = site->function->module;
    Search search = {links, space, .callee = callee};
    TtBranchInfo call = module->elf ? tt_branch_before(module->elf, site->address + 1)
                                    : (TtBranchInfo){.kind = TT_BRANCH_UNKNOWN};
    const TtCodeFunction *entered = call.kind == TT_BRANCH_INDIRECT
                                        ? follow_register(&search, site)
                                        : follow(&search, module, &call);
    if (!entered)
        return (TtCallLink){call.kind != TT_BRANCH_NONE &&
                                (call.kind != TT_BRANCH_DIRECT || !callee->code),
                            .callee = callee};
    enter(&search, entered);
    TtCallLink link = search.chains == 1
                          ? search.found
                          : (TtCallLink){.callee = callee, .count = 1, .between = {{entered}}};
    // A list's names and a module's bucket give no extent, so the callee may be what was entered.
    gboolean vague =
        !callee->code && !(callee->flags & TT_CODE_IMPORT) && callee->module == entered->module;
    link.plausible = search.chains > 0 || search.open_ended || vague;
    if (vague && search.chains == 0 && call.kind == TT_BRANCH_DIRECT)
        link.count = 0;
    if (link.callee->flags & TT_CODE_INDIRECT && link.count == 0 && link.callee != callee &&
        call.kind != TT_BRANCH_INDIRECT && tt_call_links_usual_name(links, callee) == callee) {
        g_ptr_array_set_size(links->usual_names,
                             (gint)MAX(links->usual_names->len, callee->id + 1));
        links->usual_names->pdata[callee->id] = (gpointer)link.callee;
    }
    hide_nameless(&search, &link, module);
    return link;
}

const TtCallLink *tt_call_links_find(TtCallLinks *links, TtAddressSpace *space,
                                     const TtCodePoint *site, const TtCodeFunction *callee) {
    Entry wanted = {site, .callee = callee},
          **recent = &links->recent[hash_entry(&wanted) % RECENT_ENTRIES];
    Entry *entry = *recent && same_entry(*recent, &wanted)
                       ? *recent
                       : g_hash_table_lookup(links->entries, &wanted);
    if (!entry) {
        wanted.link = make_link(links, space, site, callee);
        entry = g_memdup2(&wanted, sizeof wanted);
        g_hash_table_add(links->entries, entry);
    }
    *recent = entry;
    return &entry->link;
}
