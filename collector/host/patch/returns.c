// Where every call is timed, finds room for a jump at each "ret" of a function, which then needs no
// return stub.
//
// That halves the jumps of a call, and leaves its return address alone. It is done only where every
// way out of the function is such a "ret", and it moves only instructions that cannot fault.
#include "collector/host/patch/displaced-range.h"

enum {
    // A function that ends this soon after the jump at its entry moves whole.
    SHORT_REST = 32,
    MOST_RETURNS = 32,
};

static gboolean has_handlers(const TtCodeMap *map, const TtCodeRange *range) {
    const TtElfFrame *frame = tt_elf_frame_at(map->elf, range->address);
    return frame && frame->handlers;
}

// An address taken within it could be that of data, unless it is a landing pad. Data below the
// stack pointer would still be needed after a "ret" that is a jump in disguise.
static gboolean is_self_contained(const TtCodeMap *map, const TtCodeRange *range) {
    const guint traits = TT_RANGE_DESCRIBED | TT_RANGE_JUMPS_AWAY | TT_RANGE_TAKES_LABEL |
                         TT_RANGE_RED_ZONE | TT_RANGE_RUNS_ON | TT_RANGE_CLONES;
    if (range->way != TT_WAY_JUMP || (range->traits & traits) != TT_RANGE_DESCRIBED ||
        range->allocator || tt_marks(map, range->address) & TT_MARK_SENSITIVE)
        return FALSE;
    guint marks = 0;
    for (guint64 at = range->address + 1; at < range->end; at++) {
        guint here = tt_marks(map, at);
        // A branch past a prefix runs instructions that were never decoded.
        if (here & TT_MARK_WAYS_IN && !(here & TT_MARK_START))
            return FALSE;
        marks |= here;
    }
    return !(marks & (TT_MARK_FOREIGN | TT_MARK_DATA)) &&
           (!(marks & TT_MARK_PINNED) || has_handlers(map, range));
}

// A call that has moved returns to the code after its original, which is one more way in.
static gboolean follows_entry(const TtCodeMap *map, const TtCodeRange *range, guint64 address) {
    TtInstruction last;
    if (address != range->moved_end || tt_marks(map, address) & TT_MARK_WAYS_IN)
        return FALSE;
    tt_code_map_decode_before(map, range, address, &last);
    return last.flow != TT_FLOW_CALL;
}

// `floor` is the end of what earlier sites move or overwrite.
static gboolean find_room(const TtCodeMap *map, const TtCodeRange *range, const TtInstruction *ret,
                          guint64 floor, TtExitSite *site) {
    *site = (TtExitSite){ret->address, ret->end, 0, FALSE};
    if (ret->address - floor <= SHORT_REST && follows_entry(map, range, floor) &&
        tt_displaced_range_start(map, range, ret->address, floor, SHORT_REST) == floor) {
        site->address = floor;
        site->joins_entry = TRUE;
        return TRUE;
    }
    return tt_displaced_exit_fits(map, range, floor, site);
}

// "push; ret" is a jump.
static gboolean is_jump(const TtCodeMap *map, const TtCodeRange *range, const TtInstruction *ret) {
    TtInstruction before = {0};
    if (ret->address > range->address)
        tt_code_map_decode_before(map, range, ret->address, &before);
    return before.pushed > 0 || ret->traits & TT_INSTRUCTION_FIXED || ret->opcode != 0xC3;
}

static void take(TtCodeMap *map, TtCodeRange *range, const TtExitSite *site) {
    if (site->joins_entry) {
        tt_code_map_change(map, site->address, site->end, TT_MARK_MOVED, 0);
        range->moved_end = site->end;
    } else {
        tt_displaced_exit_take(map, site);
    }
}

static gboolean place(TtCodeMap *map, TtCodeRange *range) {
    const guint64 *returns = (const guint64 *)map->returns->data;
    guint count = 0, total = map->returns->len;
    TtExitSite sites[MOST_RETURNS];
    guint64 floor = range->moved_end;
    for (guint i = tt_rows_below(returns, total, sizeof *returns, range->address);
         i < total && returns[i] < range->end; i++) {
        TtInstruction ret;
        tt_code_map_decode(map, returns[i], &ret);
        if (is_jump(map, range, &ret) || ret.address < range->site)
            return FALSE;
        if (ret.address < range->moved_end)
            continue;
        if (count == MOST_RETURNS || !find_room(map, range, &ret, floor, &sites[count]))
            return FALSE;
        const TtExitSite *site = &sites[count++];
        floor = MAX(site->end, site->joins_entry ? 0 : site->address + TT_JUMP_BYTES);
    }
    for (guint i = 0; i < count; i++)
        take(map, range, &sites[i]);
    return TRUE;
}

void tt_code_map_place_returns(TtCodeMap *map) {
    g_array_sort(map->returns, tt_compare_addresses);
    for (guint i = 0; i < map->ranges->len; i++) {
        TtCodeRange *range = tt_code_range(map, i);
        if (!range->settled && is_self_contained(map, range) && place(map, range))
            range->traits |= TT_RANGE_RETURNS_PATCHED;
    }
}
