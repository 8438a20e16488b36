#include "collector/host/patch/traces.h"

enum {
    LONGEST_TRACE = 80, // Bytes of copies. Longer ones crowd the instruction cache for no gain.
    BRANCH_COPY = 6,
};

// A call has to return to its own place. So may have code whose address is taken: the kernel knows
// a restartable sequence by it. Only a launched program's handlers are shown where a fault belongs.
static gboolean may_copy(const TtCodeMap *map, const TtInstruction *instruction) {
    return instruction->flow != TT_FLOW_CALL && !(instruction->traits & TT_INSTRUCTION_FIXED) &&
           instruction->flow != TT_FLOW_STOP &&
           (!(map->attached || map->freestanding) ||
            instruction->traits & TT_INSTRUCTION_HARMLESS || tt_is_direct(instruction) ||
            instruction->flow == TT_FLOW_RETURN || instruction->flow == TT_FLOW_NOP) &&
           !tt_code_map_any(map, instruction->address, instruction->end,
                            TT_MARK_MOVED | TT_MARK_DATA | TT_MARK_PINNED | TT_MARK_TAKEN);
}

// Takes instructions from `at` while `*room` lasts, and leaves the last branch among them in
// `last`.
static void take(const TtCodeMap *map, const TtCodeRange *range, guint64 at, int *room,
                 TtInstruction *last) {
    TtInstruction instruction;
    for (; at < range->end && tt_code_map_decode(map, at, &instruction); at = instruction.end) {
        *room -= tt_is_direct(&instruction) ? BRANCH_COPY : (int)(instruction.end - at);
        if (instruction.flow == TT_FLOW_CALL ||
            (at >= range->moved_end && (*room < 0 || !may_copy(map, &instruction))))
            return;
        if (instruction.flow == TT_FLOW_BRANCH || tt_ends_flow(&instruction))
            *last = instruction;
        if (tt_ends_flow(&instruction))
            return;
    }
}

TtTrace tt_trace_choose(const TtCodeMap *map, const TtCodeRange *range, guint64 body) {
    TtInstruction first = {0}, second = {0};
    int room = LONGEST_TRACE;
    // Go cannot pre-empt a goroutine in a copy.
    if (!map->times_every_call && !(range->traits & (TT_RANGE_GO | TT_RANGE_GO_SIGNALS)))
        take(map, range, body, &room, &first);
    // Such as the jump to the test at the bottom of a loop.
    if (first.flow == TT_FLOW_JUMP && tt_is_direct(&first) && first.address >= range->moved_end &&
        first.target >= first.end)
        take(map, range, first.target, &room, &second);
    if (second.end)
        return (TtTrace){first.address, first.target, second.end, !tt_ends_flow(&second)};
    return (TtTrace){MAX(first.end, range->moved_end), .jumps_back = !tt_ends_flow(&first)};
}
