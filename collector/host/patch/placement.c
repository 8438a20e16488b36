// Finds a way from each function's entry to its trampoline.
//
// It takes the first of these that is safe:
//
// 1. A five-byte jump at the entry, after endbr64 if there is room.
// 2. A two-byte jump to a five-byte one in nearby padding.
// 3. Either, moving a whole loop that branches back into the first bytes, or more of a neighbour.
// 4. Either, moving a call too. The callee still gets the original return address.
// 5. Redirecting every call of the function, if its address is never taken.
// 6. A jump at the entry, with each branch into the first bytes redirected to their copy.
//
// Branches, jump tables, exception tables, relocations and addresses in data all count as ways
// into the code. No signal handler or breakpoint is involved.
#include "collector/host/patch/displaced-range.h"
#include "collector/host/patch/go.h"

#include <glib/gi18n.h>

enum { LANDING_BYTES = 4, GO_PROLOGUE_BYTES = 16 };

typedef struct Tactic {
    gboolean (*attempt)(TtCodeMap *map, TtCodeRange *range, const struct Tactic *tactic);
    guint size, allowances;
    gboolean borrows; // Room for a hop may be made by moving more of a neighbour.
} Tactic;

static void take(TtCodeMap *map, TtCodeRange *range, guint64 site, guint size, guint64 end) {
    range->way = TT_WAY_JUMP;
    range->site = site;
    range->taken = size;
    range->moved_end = end;
    tt_code_map_change(map, site, end, TT_MARK_MOVED, TT_MARK_FREE);
    tt_code_map_change(map, site, site + size, TT_MARK_TAKEN, TT_MARK_FREE);
}

static guint64 hop_in_neighbour(TtCodeMap *map, guint64 from) {
    guint64 low = MAX(from, map->start + TT_SHORT_BACK) - TT_SHORT_BACK;
    guint64 high = from + TT_SHORT_FORWARD;
    guint next = tt_rows_below(map->ranges->data, map->ranges->len, sizeof(TtCodeRange), high);
    while (next-- > 0 && tt_code_range(map, next)->end > low) {
        TtCodeRange *other = tt_code_range(map, next);
        guint64 hop = other->site + other->taken;
        if (other->way != TT_WAY_JUMP || other->settled || hop < low || hop > high)
            continue;
        guint size = other->taken + TT_JUMP_BYTES;
        guint64 end = tt_displaced_range_end(map, other, other->site, size, TT_ALLOW_LOOP);
        if (end) {
            take(map, other, other->site, size, end);
            return hop;
        }
    }
    return 0;
}

static guint64 find_hop(TtCodeMap *map, guint64 from, gboolean borrow) {
    guint64 hop = tt_code_map_take_hop(map, from);
    return hop || !borrow ? hop : hop_in_neighbour(map, from);
}

// The first of the ways in that lead to `address` or beyond.
static const TtEdgeOut *edges_from(const TtCodeMap *map, guint64 address) {
    const TtEdgeOut *edges = (const TtEdgeOut *)map->ways_in->data;
    return edges + tt_rows_below(edges, map->ways_in->len, sizeof *edges, address);
}

// A short Go function ends in a short jump back to its entry, which can move instead.
static gboolean move_go_jump(TtCodeMap *map, const TtInstruction *jump) {
    const TtCodeRange *range = tt_code_map_range_at(map, jump->address);
    TtExitSite site = {jump->address, jump->end, 0, FALSE};
    if (!range || !(range->traits & TT_RANGE_GO) || jump->flow != TT_FLOW_JUMP ||
        jump->target != range->address)
        return FALSE;
    if (tt_marks(map, jump->address) & TT_MARK_MOVED)
        return TRUE;
    if (!tt_displaced_exit_fits(map, range, range->address + GO_PROLOGUE_BYTES, &site) ||
        !tt_go_may_displace(map, site.address, TT_JUMP_BYTES, site.end))
        return FALSE;
    tt_displaced_exit_take(map, &site);
    return TRUE;
}

// Adds a detour for each of these branches, or for none.
static gboolean add_detours(TtCodeMap *map, GArray *branches) {
    guint before = map->detours->len;
    for (guint i = 0; i < branches->len; i++) {
        TtInstruction branch;
        TtDetour detour = {g_array_index(branches, guint64, i), 0};
        tt_code_map_decode(map, detour.address, &branch);
        if (branch.field_size != 4 && move_go_jump(map, &branch))
            continue;
        if (tt_code_map_any(map, branch.address, branch.end, TT_MARK_DATA) ||
            (branch.field_size != 4 && !(detour.hop = find_hop(map, branch.end, TRUE)))) {
            g_array_set_size(map->detours, before);
            return FALSE;
        }
        g_array_append_val(map->detours, detour);
    }
    return TRUE;
}

static gboolean detour_around(TtCodeMap *map, const TtCodeRange *range, guint64 site, guint64 end) {
    g_autoptr(GArray) branches = g_array_new(FALSE, FALSE, sizeof(guint64));
    tt_displaced_range_loops(map, range, site, end, branches);
    for (const TtEdgeOut *edge = edges_from(map, site); edge < edges_from(map, end); edge++)
        if (edge->flow != TT_FLOW_CALL && tt_code_map_is_loop(map, range, edge->from, edge->target))
            g_array_append_val(branches, edge->from);
    return add_detours(map, branches);
}

static gboolean jump_at(TtCodeMap *map, TtCodeRange *range, guint64 site, const Tactic *tactic) {
    guint64 end = tt_displaced_range_end(map, range, site, tactic->size, tactic->allowances),
            hop = 0;
    if (!end)
        return FALSE;
    // The hops must not land in the padding that the jump itself needs.
    guint16 saved[TT_JUMP_BYTES];
    for (guint i = 0; i < tactic->size; i++)
        saved[i] = tt_marks(map, site + i);
    tt_code_map_change(map, site, site + tactic->size, 0, TT_MARK_FREE);
    tt_code_map_change(map, site, end, 0, TT_MARK_FREE);
    gboolean is_short = tactic->size == TT_SHORT_JUMP_BYTES;
    gboolean detours = (tactic->allowances & TT_ALLOW_DETOURS) != 0;
    if ((is_short && !(hop = find_hop(map, site + tactic->size, tactic->borrows))) ||
        (detours && !detour_around(map, range, site, end))) {
        for (guint i = 0; i < tactic->size; i++)
            tt_mark(map, site + i, saved[i]);
        return FALSE;
    }
    take(map, range, site, tactic->size, end);
    range->hop = hop;
    range->settled = detours;
    return TRUE;
}

// endbr64 stays where there is room, though Linux does not enforce it in programs.
static gboolean jump_at_entry(TtCodeMap *map, TtCodeRange *range, const Tactic *tactic) {
    return (range->traits & TT_RANGE_LANDING &&
            jump_at(map, range, range->address + LANDING_BYTES, tactic)) ||
           jump_at(map, range, range->address, tactic);
}

// The function itself stays as it is, so this is exact only if every way into it is known.
static gboolean redirect_callers(TtCodeMap *map, TtCodeRange *range, const Tactic *tactic) {
    guint64 entry = range->address;
    // Go's tables of methods hold offsets, which pin nothing.
    if (tt_marks(map, entry) & TT_MARK_PINNED ||
        range->traits & (TT_RANGE_FALLEN_INTO | TT_RANGE_GO | TT_RANGE_GO_SIGNALS))
        return FALSE;
    g_autoptr(GArray) branches = g_array_new(FALSE, FALSE, sizeof(guint64));
    for (const TtEdgeOut *edge = edges_from(map, entry); edge < edges_from(map, entry + 1); edge++)
        if (edge->flow == TT_FLOW_CALL || !tt_code_map_is_loop(map, range, edge->from, entry))
            g_array_append_val(branches, edge->from);
    if (!add_detours(map, branches))
        return FALSE;
    range->way = TT_WAY_CALLERS;
    return TRUE;
}

// Each is tried on all the functions that are left before the next is. The cheapest come first.
static const Tactic simple_tactics[] = {
    {jump_at_entry, TT_JUMP_BYTES, 0, FALSE},
    {jump_at_entry, TT_SHORT_JUMP_BYTES, 0, FALSE},
    {jump_at_entry, TT_JUMP_BYTES, TT_ALLOW_LOOP, FALSE},
    {jump_at_entry, TT_SHORT_JUMP_BYTES, TT_ALLOW_LOOP, TRUE},
    {jump_at_entry, TT_JUMP_BYTES, TT_ALLOW_LOOP | TT_ALLOW_CALL, FALSE},
    {jump_at_entry, TT_SHORT_JUMP_BYTES, TT_ALLOW_CALL, TRUE},
};

// These tactics need the list of the branches into the function, which is slow to make.
static const Tactic edge_tactics[] = {
    {redirect_callers, 0, 0, FALSE},
    {jump_at_entry, TT_JUMP_BYTES, TT_ALLOW_CALL | TT_ALLOW_DETOURS, TRUE},
    {jump_at_entry, TT_SHORT_JUMP_BYTES, TT_ALLOW_CALL | TT_ALLOW_DETOURS, TRUE},
};

static void try_tactics(TtCodeMap *map, GPtrArray *left, const Tactic *tactics, gsize count) {
    for (const Tactic *tactic = tactics; tactic < tactics + count; tactic++) {
        guint kept = 0;
        for (guint i = 0; i < left->len; i++)
            if (!tactic->attempt(map, left->pdata[i], tactic))
                left->pdata[kept++] = left->pdata[i];
        g_ptr_array_set_size(left, (gint)kept);
    }
}

// Sorting all the edges would take longer than placing all the jumps.
static void list_ways_in(TtCodeMap *map, GPtrArray *left) {
    for (guint i = 0; i < left->len; i++) {
        const TtCodeRange *range = left->pdata[i];
        tt_code_map_change(map, range->address, range->end, TT_MARK_WANTED, 0);
    }
    const TtEdgeOut *edges = (const TtEdgeOut *)map->edges->data;
    for (guint i = 0; i < map->edges->len; i++)
        if (tt_marks(map, edges[i].target) & TT_MARK_WANTED)
            g_array_append_val(map->ways_in, edges[i]);
    g_array_sort(map->ways_in, tt_compare_addresses);
}

static const char *explain(const TtCodeMap *map, const TtCodeRange *range) {
    guint64 end = range->address + TT_JUMP_BYTES;
    if (range->end < end)
        return N_("It is shorter than a jump, there is no room near it, and it may be called "
                  "through a pointer.");
    if (tt_code_map_any(map, range->address, end, TT_MARK_DATA))
        return N_("Its first bytes are read as data, or changed by the loader.");
    if (range->traits & TT_RANGE_TABLE_LOOP ||
        tt_code_map_any(map, range->address + 1, end, TT_MARK_WAYS_IN))
        return N_("A jump that cannot be redirected may lead into its first bytes.");
    return N_("Its first instructions cannot run at another address.");
}

// A tail call hands on the return address. A trampoline there can put the true one back, but where
// there is none, the caller must not have replaced it.
static void spread_sensitivity(TtCodeMap *map) {
    for (gboolean changed = TRUE; changed;) {
        changed = FALSE;
        for (guint i = 0; i < map->edges->len; i++) {
            const TtEdgeOut *edge = &g_array_index(map->edges, TtEdgeOut, i);
            if (edge->flow == TT_FLOW_CALL || !(tt_marks(map, edge->target) & TT_MARK_SENSITIVE))
                continue;
            const TtCodeRange *callee = tt_code_map_range_at(map, edge->target);
            guint64 entry = tt_code_range(map, edge->range)->address;
            if ((callee && callee->way != TT_WAY_NONE) || tt_marks(map, entry) & TT_MARK_SENSITIVE)
                continue;
            tt_mark(map, entry, TT_MARK_SENSITIVE);
            changed = TRUE;
        }
    }
}

// A function that is not measured goes on calling mcount, so that gmon.out has its calls too.
static void spare_mcount(TtCodeMap *map) {
    guint64 *sites = (guint64 *)map->import_sites->data;
    guint kept = 0;
    for (guint i = 0; i < map->import_sites->len; i++) {
        const TtCodeRange *range =
            tt_marks(map, sites[i]) & TT_MARK_MCOUNT ? tt_code_map_range_at(map, sites[i]) : NULL;
        if (!range || range->way != TT_WAY_NONE)
            sites[kept++] = sites[i];
    }
    g_array_set_size(map->import_sites, kept);
}

void tt_code_map_place(TtCodeMap *map) {
    g_autoptr(GPtrArray) left = g_ptr_array_new();
    for (guint i = 0; i < map->ranges->len; i++)
        if (tt_code_range(map, i)->traits & TT_RANGE_WANTED && !tt_code_range(map, i)->reason)
            g_ptr_array_add(left, tt_code_range(map, i));
    try_tactics(map, left, simple_tactics, G_N_ELEMENTS(simple_tactics));
    spread_sensitivity(map);
    list_ways_in(map, left);
    try_tactics(map, left, edge_tactics, G_N_ELEMENTS(edge_tactics));
    for (guint i = 0; i < left->len; i++)
        ((TtCodeRange *)left->pdata[i])->reason = explain(map, left->pdata[i]);
    spare_mcount(map);
}
