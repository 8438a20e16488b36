#include "collector/host/patch/displaced-range.h"

#include "collector/host/patch/go.h"

// A longer loop loses little to a detour, and is less likely to be free of calls and tables.
enum { LONGEST_LOOP = 256 };

static gboolean is_spare(const TtCodeMap *map, const TtCodeRange *range, guint64 from, guint64 to) {
    for (guint64 at = from; at < to; at++)
        if (!(tt_marks(map, at) & TT_MARK_FREE) && at - range->site >= range->taken)
            return FALSE;
    return TRUE;
}

// Takes whole instructions from `site` to `wanted`, or fewer if only padding follows them.
static guint64 take_instructions(const TtCodeMap *map, const TtCodeRange *range, guint64 site,
                                 guint64 wanted, guint allowances) {
    TtInstruction instruction;
    for (guint64 at = site; at < range->end; at = instruction.end) {
        if (!tt_code_map_decode(map, at, &instruction) ||
            instruction.traits & TT_INSTRUCTION_FIXED ||
            tt_code_map_any(map, at, instruction.end, TT_MARK_DATA))
            return 0;
        // A call returns to its original place, which has to be intact.
        if (instruction.flow == TT_FLOW_CALL &&
            (instruction.end < wanted ||
             !(allowances & TT_ALLOW_CALL || tt_marks(map, at) & TT_MARK_MCOUNT)))
            return 0;
        if (instruction.end >= wanted)
            return instruction.end;
        if (tt_ends_flow(&instruction) &&
            !tt_code_map_any(map, instruction.end, wanted, TT_MARK_WAYS_IN) &&
            is_spare(map, range, instruction.end, wanted))
            return instruction.end;
    }
    return 0;
}

void tt_displaced_range_loops(const TtCodeMap *map, const TtCodeRange *range, guint64 site,
                              guint64 end, GArray *branches) {
    if (!tt_code_map_any(map, site, end, TT_MARK_LOCAL))
        return;
    TtInstruction instruction;
    for (guint64 at = end; at < range->end && tt_code_map_decode(map, at, &instruction);
         at = instruction.end)
        if (tt_is_direct(&instruction) && instruction.flow != TT_FLOW_CALL &&
            instruction.target >= site && instruction.target < end &&
            tt_code_map_is_loop(map, range, at, instruction.target))
            g_array_append_val(branches, at);
}

// The address just beyond the start of the last branch back into the window; 0 if there is none.
static guint64 last_loop(const TtCodeMap *map, const TtCodeRange *range, guint64 site,
                         guint64 end) {
    if (!tt_code_map_any(map, site, end, TT_MARK_LOCAL))
        return 0;
    g_autoptr(GArray) branches = g_array_new(FALSE, FALSE, sizeof(guint64));
    tt_displaced_range_loops(map, range, site, end, branches);
    return branches->len ? g_array_index(branches, guint64, branches->len - 1) + 1 : 0;
}

static gboolean is_entered_from_outside(const TtCodeMap *map, const TtCodeRange *range,
                                        guint64 site, guint64 end, guint allowances) {
    gboolean detours = (allowances & TT_ALLOW_DETOURS) != 0;
    if (range->traits & TT_RANGE_TABLE_LOOP || (range->traits & TT_RANGE_FRAGMENT_LOOP && !detours))
        return TRUE;
    guint64 first = site == range->address ? site + 1 : site;
    // A branch past a prefix, into the middle of an instruction, has no copy to go to.
    for (guint64 at = first; at < end; at++)
        if (tt_marks(map, at) & TT_MARK_WAYS_IN && !(tt_marks(map, at) & TT_MARK_START))
            return TRUE;
    return tt_code_map_any(map, first, end,
                           TT_MARK_ENTRY | TT_MARK_PINNED | TT_MARK_CALLED |
                               (detours ? 0 : TT_MARK_FOREIGN));
}

guint64 tt_displaced_range_end(const TtCodeMap *map, const TtCodeRange *range, guint64 site,
                               guint size, guint allowances) {
    if (tt_code_map_any(map, site + range->taken, site + size, TT_MARK_TAKEN))
        return 0;
    for (guint64 wanted = site + size; wanted - site <= LONGEST_LOOP;) {
        guint64 end = take_instructions(map, range, site, wanted, allowances);
        if (!end || is_entered_from_outside(map, range, site, end, allowances) ||
            (range->traits & TT_RANGE_GO && !tt_go_may_displace(map, site, size, end)))
            return 0;
        wanted = allowances & TT_ALLOW_DETOURS ? 0 : last_loop(map, range, site, end);
        if (!wanted)
            return end;
        if (!(allowances & TT_ALLOW_LOOP))
            return 0;
    }
    return 0;
}

void tt_code_map_decode_before(const TtCodeMap *map, const TtCodeRange *range, guint64 address,
                               TtInstruction *instruction) {
    do
        address--;
    while (address > range->address && !(tt_marks(map, address) & TT_MARK_START));
    tt_code_map_decode(map, address, instruction);
}

// The branch of a loop stays, as its copy would add a jump to every round.
static gboolean may_move(const TtCodeMap *map, const TtInstruction *instruction) {
    return instruction->traits & TT_INSTRUCTION_HARMLESS &&
           !(instruction->traits & TT_INSTRUCTION_FIXED) &&
           !(instruction->flow == TT_FLOW_BRANCH && instruction->target < instruction->end) &&
           !(tt_marks(map, instruction->end) & TT_MARK_WAYS_IN);
}

guint64 tt_displaced_range_start(const TtCodeMap *map, const TtCodeRange *range, guint64 from,
                                 guint64 floor, guint reach) {
    guint64 at = from;
    TtInstruction instruction;
    for (; at > floor && from - at < reach; at = instruction.address) {
        tt_code_map_decode_before(map, range, at, &instruction);
        if (!may_move(map, &instruction))
            break;
    }
    return at;
}

gboolean tt_displaced_exit_fits(const TtCodeMap *map, const TtCodeRange *range, guint64 floor,
                                TtExitSite *site) {
    guint64 exit = site->address, end = site->end;
    while (end < exit + TT_JUMP_BYTES && tt_marks(map, end) & TT_MARK_FREE)
        end++;
    if (end < exit + TT_JUMP_BYTES)
        site->address =
            tt_displaced_range_start(map, range, exit, floor, (guint)(exit + TT_JUMP_BYTES - end));
    return site->address >= floor && end - site->address >= TT_JUMP_BYTES &&
           !tt_code_map_any(map, site->address, site->address + TT_JUMP_BYTES,
                            TT_MARK_TAKEN | TT_MARK_MOVED | TT_MARK_DATA);
}

void tt_displaced_exit_take(TtCodeMap *map, const TtExitSite *site) {
    guint size = site->hop ? TT_SHORT_JUMP_BYTES : TT_JUMP_BYTES;
    tt_code_map_change(map, site->address, site->end, TT_MARK_MOVED, 0);
    tt_code_map_change(map, site->address, site->address + size, TT_MARK_TAKEN, TT_MARK_FREE);
    g_array_append_vals(map->exit_sites, site, 1);
}
