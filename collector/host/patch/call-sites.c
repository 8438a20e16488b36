// Chooses the calls and tail jumps that are counted where they stand, and finds room to redirect
// them. One that is left out still reaches its callee's trampoline, so it costs time but no count.
#include "collector/host/patch/displaced-range.h"

enum { NO_TRACK = 0x3E };

// A thread gets its own block of counters at a trampoline, so only code that is entered through one
// may use the block. A child that an inline system call makes would still have its parent's.
static gboolean may_hold_stubs(const TtCodeRange *range) {
    const guint unfit = TT_RANGE_UNDECODABLE | TT_RANGE_CLONES | TT_RANGE_MAY_FORK;
    return range && tt_patched_function(range) && !(range->traits & unfit);
}

static const TtCodeRange *function_at(const TtCodeMap *map, guint64 entry) {
    const TtCodeRange *range =
        tt_marks(map, entry) & TT_MARK_ENTRY ? tt_code_map_range_at(map, entry) : NULL;
    gboolean fits = range && range->address == entry && range->way != TT_WAY_NONE &&
                    !(range->traits & (TT_RANGE_CLONES | TT_RANGE_UNCOUNTED | TT_RANGE_GO_SIGNALS));
    return fits ? range : NULL;
}

// A call of a function that another module counts needs no stub: its return address tells all.
static gboolean aim_at_import(const TtCodeMap *map, const TtImport *import, TtCallSite *site) {
    if (!import || import->is_mcount)
        return FALSE;
    site->slot = import->slot;
    site->callee = import->wanted ? NULL : function_at(map, import->definition);
    site->import = import->wanted || site->callee ? import : NULL;
    return site->import || site->is_jump;
}

static gboolean aim_direct(const TtCodeMap *map, const TtEdgeOut *edge, TtCallSite *site) {
    site->callee = function_at(map, edge->target);
    if (site->callee)
        return !site->is_jump || !tt_code_map_is_loop(map, site->callee, edge->from, edge->target);
    site->through_plt = TRUE;
    return tt_marks(map, edge->target) & TT_MARK_ENTRY &&
           !tt_code_map_range_at(map, edge->target) &&
           aim_at_import(
               map, tt_code_map_import(map, tt_elf_plt_slot(map->elf, edge->target, NULL)), site);
}

// A switch or a computed goto looks like a tail jump where its function has no frame. Taking one
// for the other is harmless unless the function keeps data below the stack pointer.
static gboolean may_be_tail_jump(const TtCodeMap *map, const TtCodeRange *range,
                                 const TtInstruction *jump) {
    gboolean by_table = jump->traits & (TT_INSTRUCTION_REGISTER | TT_INSTRUCTION_INDEXED) &&
                        range->traits & (TT_RANGE_HAS_TABLE | TT_RANGE_COMPUTED);
    TtElfFrameRule rule, entry;
    if (range->traits & (TT_RANGE_RED_ZONE | TT_RANGE_TAKES_LABEL) || jump->bytes[0] == NO_TRACK ||
        jump->traits & TT_INSTRUCTION_FIXED || !tt_elf_frame_rule(map->elf, jump->address, &rule) ||
        rule.base != TT_DWARF_RSP || rule.offset != 8)
        return FALSE;
    // In a function with a switch, only a jump after the frame was given up is plainly a call.
    return !by_table ||
           (tt_elf_frame_rule(map->elf, range->address, &entry) && jump->address >= entry.end);
}

static gboolean aim_indirect(const TtCodeMap *map, const TtCodeRange *range,
                             const TtInstruction *instruction, TtCallSite *site) {
    const TtImport *import = instruction->traits & TT_INSTRUCTION_RELATIVE
                                 ? tt_code_map_import(map, instruction->target)
                                 : NULL;
    return import ? aim_at_import(map, import, site) : may_be_tail_jump(map, range, instruction);
}

// A jump too short for a 32-bit distance moves to the area, where it has room.
static gboolean displace(TtCodeMap *map, const TtCodeRange *range, const TtInstruction *jump) {
    TtExitSite site = {jump->address, jump->end, 0, FALSE};
    if (!tt_displaced_exit_fits(map, range, MAX(range->address, range->moved_end), &site)) {
        site.address = jump->address;
        if (!(site.hop = tt_code_map_take_hop(map, jump->address + TT_SHORT_JUMP_BYTES)))
            return FALSE;
    }
    tt_displaced_exit_take(map, &site);
    return TRUE;
}

// `detoured` is the set of the branches that placement has already led to the area.
static gboolean redirect(TtCodeMap *map, GHashTable *detoured, const TtCodeRange *range,
                         const TtInstruction *instruction, const TtCallSite *site) {
    guint64 address = instruction->address;
    if (tt_marks(map, address) & TT_MARK_MOVED ||
        g_hash_table_contains(detoured, GSIZE_TO_POINTER(address)))
        return TRUE;
    if (tt_code_map_any(map, address, instruction->end, TT_MARK_DATA | TT_MARK_TAKEN) ||
        tt_code_map_any(map, address + 1, instruction->end, TT_MARK_WAYS_IN))
        return FALSE;
    if (!tt_is_direct(instruction))
        return site->slot || displace(map, range, instruction);
    TtDetour detour = {address, 0};
    if (instruction->field_size != 4 && !(detour.hop = tt_code_map_take_hop(map, instruction->end)))
        return instruction->flow == TT_FLOW_JUMP && displace(map, range, instruction);
    g_array_append_val(map->detours, detour);
    return TRUE;
}

static void add_site(TtCodeMap *map, GHashTable *detoured, const TtCodeRange *range,
                     const TtInstruction *instruction, TtCallSite *site) {
    site->size = (guint8)(instruction->end - instruction->address);
    if (redirect(map, detoured, range, instruction, site))
        g_array_append_vals(map->call_sites, site, 1);
}

// A stub would only take room: the compiler has set the call aside, or it never returns.
static gboolean is_rare(const TtCodeRange *range, const TtCallSite *site) {
    return !site->is_jump &&
           (range->traits & TT_RANGE_FRAGMENT ||
            (site->callee && !(site->callee->traits & (TT_RANGE_LEAVES | TT_RANGE_RUNS_ON))));
}

static void add_direct(TtCodeMap *map, GHashTable *detoured) {
    for (guint i = 0; i < map->edges->len; i++) {
        const TtEdgeOut *edge = &g_array_index(map->edges, TtEdgeOut, i);
        const TtCodeRange *range = tt_code_range(map, edge->range);
        TtCallSite site = {edge->from, .is_jump = edge->flow != TT_FLOW_CALL};
        TtInstruction branch;
        if (may_hold_stubs(range) && aim_direct(map, edge, &site) && !is_rare(range, &site) &&
            tt_code_map_decode(map, edge->from, &branch))
            add_site(map, detoured, range, &branch, &site);
    }
}

static void add_indirect(TtCodeMap *map, GHashTable *detoured, const GArray *addresses) {
    for (guint i = 0; i < addresses->len; i++) {
        guint64 address = g_array_index(addresses, guint64, i);
        const TtCodeRange *range = tt_code_map_range_at(map, address);
        TtInstruction instruction;
        if (!may_hold_stubs(range) || !tt_code_map_decode(map, address, &instruction) ||
            tt_is_direct(&instruction) || instruction.flow == TT_FLOW_NEXT)
            continue;
        TtCallSite site = {address, .is_jump = instruction.flow == TT_FLOW_JUMP};
        if (aim_indirect(map, range, &instruction, &site))
            add_site(map, detoured, range, &instruction, &site);
    }
}

void tt_code_map_place_call_sites(TtCodeMap *map) {
    g_autoptr(GHashTable) detoured = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < map->detours->len; i++)
        g_hash_table_add(detoured,
                         GSIZE_TO_POINTER(g_array_index(map->detours, TtDetour, i).address));
    add_direct(map, detoured);
    add_indirect(map, detoured, map->import_sites);
    add_indirect(map, detoured, map->indirect);
    g_array_sort(map->call_sites, tt_compare_addresses);
    g_array_sort(map->exit_sites, tt_compare_addresses);
}
