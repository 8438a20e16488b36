// Decides which ranges are functions, and which of those can be entered through a trampoline.
//
// A trampoline needs a return address on top of the stack. It destroys the flags and what lies
// below the stack pointer, as any call may.
#include "collector/host/dlang/symbols.h"
#include "collector/host/patch/code-map.h"
#include "collector/host/patch/special.h"

#include <glib/gi18n.h>

enum { CANCELLATION_BYTES = 32 };

static const TtEdgeOut *edge_at(const TtCodeMap *map, guint index) {
    return &g_array_index(map->edges, TtEdgeOut, index);
}

// A test after a call that never returns is reached from elsewhere.
static void find_returned_flags(TtCodeMap *map) {
    for (guint i = 0; i < map->edges->len; i++) {
        const TtEdgeOut *edge = edge_at(map, i);
        if (edge->tested &&
            !tt_code_map_any(map, edge->from + 1, edge->from + edge->tested + 1, TT_MARK_WAYS_IN))
            tt_mark(map, edge->target, TT_MARK_RETURNS_FLAGS);
    }
}

// Finds the ranges whose unwind rule does not begin with just a return address on the stack. One
// without a name is the cold fragment of a function that has a frame.
static void find_uncallable(TtCodeMap *map) {
    for (guint i = 0; i < map->ranges->len; i++) {
        TtCodeRange *range = tt_code_range(map, i);
        TtElfFrameRule rule;
        if (!tt_elf_frame_rule(map->elf, range->address, &rule))
            continue;
        range->traits |= TT_RANGE_DESCRIBED;
        if (rule.base == TT_DWARF_RSP && rule.offset == 8 && !rule.outermost)
            continue;
        range->reason = N_("It is not entered by a call.");
        range->traits |= range->function->flags & TT_ELF_NAMELESS ? TT_RANGE_FRAGMENT : 0;
    }
}

// A function also jumps into the middle of its fragment, but only a function is called or pointed
// to.
static void find_rejoining(TtCodeMap *map) {
    const guint used = TT_MARK_CALLED | TT_MARK_PINNED;
    for (guint i = 0; i < map->edges->len; i++) {
        const TtEdgeOut *edge = edge_at(map, i);
        if (edge->flow == TT_FLOW_CALL || tt_marks(map, edge->target) & TT_MARK_ENTRY)
            continue;
        TtCodeRange *range = tt_code_range(map, edge->range);
        const TtCodeRange *other = tt_code_map_range_at(map, edge->target);
        if (other && !(other->traits & TT_RANGE_FRAGMENT) &&
            (tt_marks(map, other->address) & used || !(tt_marks(map, range->address) & used)))
            range->traits |= TT_RANGE_REJOINS;
    }
}

// Without a name, a cold fragment looks like any function that is only ever jumped to. One that
// passes for a function here is still safe to enter as one.
static gboolean looks_like_fragment(const TtCodeRange *range, guint marks) {
    if (marks & TT_MARK_CALLED)
        return FALSE;
    if (range->traits & (TT_RANGE_REJOINS | TT_RANGE_NEEDS_FLAGS))
        return TRUE;
    return marks & TT_MARK_FOREIGN && !(marks & (TT_MARK_JUMPED | TT_MARK_PINNED));
}

static const char *judge_undescribed(const TtCodeRange *range, guint marks) {
    gboolean jumped = marks & TT_MARK_JUMPED || range->traits & TT_RANGE_FALLEN_INTO;
    guint flags = range->function->flags;
    gboolean declared =
        !(flags & TT_ELF_UNTYPED) && (!(flags & TT_ELF_UNSIZED) || flags & TT_ELF_EXPORTED);
    gboolean proven =
        marks & TT_MARK_CALLED ? declared || !jumped : declared && range->traits & TT_RANGE_LEAVES;
    return proven ? NULL : N_("Nothing shows that it is entered by a call.");
}

// Returns why the range cannot be patched, or NULL. It may turn out to be a fragment.
static const char *judge(TtCodeMap *map, TtCodeRange *range, guint index) {
    guint marks = tt_marks(map, range->address);
    gboolean nameless = (range->function->flags & TT_ELF_NAMELESS) != 0;
    if (range->reason)
        return range->reason;
    if (nameless && looks_like_fragment(range, marks))
        range->traits |= TT_RANGE_FRAGMENT;
    if (range->traits & TT_RANGE_UNDECODABLE)
        return N_("It holds data, or instructions that Ticktree does not know.");
    if (range->traits & TT_RANGE_RESOLVER || range->function->flags & TT_ELF_RESOLVER)
        return N_("The loader calls it while it relocates, to choose an implementation.");
    if (range->traits & TT_RANGE_SYSTEM_CALL &&
        tt_code_map_is_cancellation_point(map, range->address,
                                          MIN(range->end, range->address + CANCELLATION_BYTES)))
        return N_("The C library cancels a thread by its address.");
    if (range->traits & TT_RANGE_CALLS_INSIDE)
        return N_("It calls a label within itself.");
    if (range->traits & TT_RANGE_NEEDS_FLAGS || marks & TT_MARK_RETURNS_FLAGS)
        return N_("It takes or returns a value in the processor’s flags.");
    if (range->traits & TT_RANGE_SHARES_RED_ZONE ||
        (range->traits & TT_RANGE_FALLEN_INTO && index &&
         tt_code_range(map, index - 1)->traits & TT_RANGE_RED_ZONE))
        return N_("It may be entered with data below the stack pointer.");
    return range->traits & TT_RANGE_DESCRIBED ? NULL : judge_undescribed(range, marks);
}

// A nameless range that is never called may be a fragment that reads what its function left there.
static void find_shared_red_zones(TtCodeMap *map) {
    for (guint i = 0; i < map->edges->len; i++) {
        const TtEdgeOut *edge = edge_at(map, i);
        if (!(tt_code_range(map, edge->range)->traits & TT_RANGE_RED_ZONE) ||
            (tt_marks(map, edge->target) & (TT_MARK_ENTRY | TT_MARK_CALLED)) != TT_MARK_ENTRY)
            continue;
        TtCodeRange *other = tt_code_map_range_at(map, edge->target);
        if (other && other->function->flags & TT_ELF_NAMELESS &&
            other->traits & (TT_RANGE_RED_ZONE | TT_RANGE_INDIRECT))
            other->traits |= TT_RANGE_SHARES_RED_ZONE;
    }
}

static void find_owners(TtCodeMap *map) {
    for (guint i = 0; i < map->edges->len; i++) {
        const TtEdgeOut *edge = edge_at(map, i);
        TtCodeRange *other =
            edge->flow == TT_FLOW_CALL ? NULL : tt_code_map_range_at(map, edge->target);
        if (other && other->traits & TT_RANGE_FRAGMENT)
            other->owner = tt_code_range(map, edge->range);
    }
    for (guint i = 0; i < map->edges->len; i++) {
        const TtEdgeOut *edge = edge_at(map, i);
        TtCodeRange *owner = (TtCodeRange *)tt_code_range(map, edge->range)->owner;
        if (owner && edge->flow != TT_FLOW_CALL && edge->target == owner->address &&
            !(owner->traits & TT_RANGE_PROLOGUE))
            owner->traits |= TT_RANGE_FRAGMENT_LOOP;
    }
}

void tt_code_map_judge(TtCodeMap *map, TtFunctionFilter filter, gpointer data) {
    find_uncallable(map);
    find_returned_flags(map);
    find_rejoining(map);
    find_shared_red_zones(map);
    guint64 d_hook = tt_dlang_linked_hook(map->elf);
    for (guint i = 0; i < map->ranges->len; i++) {
        TtCodeRange *range = tt_code_range(map, i);
        const char *symbol = range->function->symbol;
        TtSpecial special =
            range->address == d_hook ? TT_SPECIAL_GLUE : tt_special_function(symbol);
        range->traits |= special == TT_SPECIAL_LOCKS ? TT_RANGE_LOCKS : 0;
        if (special == TT_SPECIAL_SENSITIVE)
            tt_mark(map, range->address, TT_MARK_SENSITIVE);
        else if (special == TT_SPECIAL_GLUE || special == TT_SPECIAL_MCOUNT ||
                 range->traits & TT_RANGE_FRAGMENT ||
                 range->address == tt_elf_info(map->elf)->entry)
            continue;
        range->traits |= special == TT_SPECIAL_FORKS && !map->freestanding ? TT_RANGE_MAY_FORK : 0;
        range->reason = judge(map, range, i);
        if (!(range->traits & TT_RANGE_FRAGMENT) &&
            (range->traits & (TT_RANGE_CLONES | TT_RANGE_GO_SIGNALS) || !filter ||
             filter(symbol, data)))
            range->traits |= TT_RANGE_WANTED;
    }
    find_owners(map);
}
