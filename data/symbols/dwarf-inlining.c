// Finds in DWARF the calls that the compiler inlined, and names their functions.
#include "data/model/locations.h"
#include "data/symbols/dwarf-private.h"

#include <dwarf.h>

enum { MOST_HOPS = 8, DEEPEST_NESTING = 64 };

static gboolean follow(Dwarf_Die *die, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Die target;
    if (!dwarf_formref_die(dwarf_attr(die, name, &attribute), &target))
        return FALSE;
    *die = target;
    return TRUE;
}

// The DIE that declares a function, which is the same for all its copies.
static Dwarf_Die origin_of(Dwarf_Die die) {
    for (int hops = 0; hops < MOST_HOPS; hops++)
        if (!follow(&die, DW_AT_abstract_origin) && !follow(&die, DW_AT_specification))
            break;
    return die;
}

// Moves `scope` to that child of it which is `die` or holds it. Children lie in order.
static gboolean descend(Dwarf_Die *scope, const Dwarf_Die *die) {
    Dwarf_Die next;
    if (dwarf_child(scope, scope) != 0)
        return FALSE;
    while (scope->addr != die->addr && dwarf_siblingof(scope, &next) == 0 &&
           (const char *)next.addr <= (const char *)die->addr)
        *scope = next;
    return TRUE;
}

static void append_scope(GString *name, Dwarf_Die *scope, int line) {
    const char *own = dwarf_diename(scope);
    int tag = dwarf_tag(scope);
    if (tag == DW_TAG_lexical_block)
        return;
    if (own)
        g_string_append_printf(name, "%s::", own);
    else if (tag == DW_TAG_namespace)
        g_string_append(name, "(anonymous namespace)::");
    else
        g_string_append_printf(name, "{lambda:%d}::", line);
}

// GCC gives no symbol to C++ functions that other units cannot call, so their name is put together
// from the scopes around them. A lambda goes by its line: "main::{lambda:12}::operator()".
static const char *qualified_name(TtElf *elf, Dwarf_Die *origin) {
    char *known = g_hash_table_lookup(elf->lines->names, origin->addr);
    const char *own = dwarf_diename(origin);
    Dwarf_Die scope;
    if (known || !own || !dwarf_diecu(origin, &scope, NULL, NULL))
        return known;
    int language = dwarf_srclang(&scope);
    if (language == DW_LANG_C89 || language == DW_LANG_C99 || language == DW_LANG_C11 ||
        language == DW_LANG_C || language == DW_LANG_Go)
        return own;
    GString *name = g_string_new(NULL);
    for (int depth = 0;
         depth < DEEPEST_NESTING && descend(&scope, origin) && scope.addr != origin->addr;
         depth++) {
        int line = 0;
        dwarf_decl_line(dwarf_hasattr(&scope, DW_AT_decl_line) ? &scope : origin, &line);
        append_scope(name, &scope, line);
    }
    known = g_string_free(g_string_append(name, own), FALSE);
    g_hash_table_insert(elf->lines->names, origin->addr, known);
    return known;
}

static const char *symbol_of(TtElf *elf, Dwarf_Die *die) {
    Dwarf_Attribute attribute;
    const char *symbol =
        dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute));
    if (!symbol)
        symbol = dwarf_formstring(dwarf_attr_integrate(die, DW_AT_MIPS_linkage_name, &attribute));
    Dwarf_Die origin = origin_of(*die);
    return symbol ? symbol : qualified_name(elf, &origin);
}

// NULL if the function has no name.
static const TtElfInlinedCall *find_call(TtElf *elf, Dwarf_Die *die, Dwarf_Die *caller,
                                         const TtElfInlinedCall *outer) {
    TtElfInlinedCall *call = g_hash_table_lookup(elf->lines->calls, die->addr);
    const char *symbol = call ? NULL : symbol_of(elf, die);
    if (!symbol)
        return call;
    call = g_new(TtElfInlinedCall, 1);
    *call = (TtElfInlinedCall){outer, symbol, .origin = origin_of(*die).addr};
    call->in_itself = call->origin == origin_of(*caller).addr;
    tt_dwarf_place(elf, die, DW_AT_decl_file, DW_AT_decl_line, &call->file, &call->line);
    tt_dwarf_place(elf, die, DW_AT_call_file, DW_AT_call_line, &call->call_file, &call->call_line);
    g_hash_table_insert(elf->lines->calls, die->addr, call);
    return call;
}

// GCC may leave a block without addresses, or with fewer than the calls within it have, so blocks
// are looked into and never asked.
static const GArray *calls_within(TtElf *elf, Dwarf_Die *scope) {
    GArray *ranges = g_hash_table_lookup(elf->lines->scopes, scope->addr);
    if (ranges)
        return ranges;
    ranges = g_array_new(FALSE, FALSE, sizeof(TtDwarfRange));
    g_autoptr(GArray) blocks = g_array_new(FALSE, FALSE, sizeof(Dwarf_Die));
    g_array_append_vals(blocks, scope, 1);
    while (blocks->len > 0) {
        Dwarf_Die die = g_array_index(blocks, Dwarf_Die, blocks->len - 1);
        g_array_set_size(blocks, blocks->len - 1);
        for (int end = dwarf_child(&die, &die); end == 0; end = dwarf_siblingof(&die, &die)) {
            if (dwarf_tag(&die) == DW_TAG_inlined_subroutine)
                tt_dwarf_append_ranges(&die, ranges);
            else if (dwarf_tag(&die) == DW_TAG_lexical_block)
                g_array_append_val(blocks, die);
        }
    }
    g_array_sort(ranges, tt_compare_addresses);
    g_hash_table_insert(elf->lines->scopes, scope->addr, ranges);
    return ranges;
}

static const TtDwarfRange *range_at(const GArray *ranges, guint64 address) {
    return tt_row_holding(ranges->data, ranges->len, sizeof(TtDwarfRange), address);
}

const TtElfInlinedCall *tt_dwarf_inlined_at(TtElf *elf, guint64 address, gboolean *in_function) {
    TtDwarfUnit *unit = tt_dwarf_unit_at(elf, address);
    const TtDwarfRange *range = unit ? range_at(tt_dwarf_functions(unit), address) : NULL;
    const TtElfInlinedCall *innermost = NULL;
    *in_function = range != NULL;
    for (int depth = 0; range && depth < TT_DEEPEST_INLINING; depth++) {
        Dwarf_Die caller = range->die;
        range = range_at(calls_within(elf, &caller), address);
        Dwarf_Die die = range ? range->die : caller;
        const TtElfInlinedCall *call = range ? find_call(elf, &die, &caller, innermost) : NULL;
        innermost = call ? call : innermost;
    }
    return innermost;
}

int tt_elf_inlined_depth(TtElf *elf, guint64 address) {
    TT_ELF_LOCK(elf);
    gboolean in_function;
    int depth = 0;
    for (const TtElfInlinedCall *call = tt_dwarf_inlined_at(elf, address, &in_function); call;
         call = call->outer)
        depth++;
    return in_function ? depth : -1;
}

gboolean tt_elf_inlined_from(TtElf *elf, guint64 address, const char **file, guint32 *line) {
    const TtElfInlinedCall *call = tt_elf_source_at(elf, address)->inlined;
    if (!call || !call->call_file)
        return FALSE;
    *file = call->call_file;
    *line = call->call_line;
    return TRUE;
}

guint64 tt_elf_inlined_copy(TtElf *elf, guint64 address, const TtElfInlinedCall *call) {
    TT_ELF_LOCK(elf);
    TtDwarfUnit *unit = tt_dwarf_unit_at(elf, address);
    const GArray *functions = unit ? tt_dwarf_functions(unit) : NULL;
    for (guint i = 0; functions && i < functions->len; i++) {
        const TtDwarfRange *function = &g_array_index(functions, TtDwarfRange, i);
        if (function->address > 1 && origin_of(function->die).addr == call->origin)
            return function->address;
    }
    return 0;
}
