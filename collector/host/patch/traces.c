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
           (!map->attached || instruction->traits & TT_INSTRUCTION_HARMLESS ||
            tt_is_direct(instruction) || instruction->flow == TT_FLOW_RETURN ||
            instruction->flow == TT_FLOW_NOP) &&
           !tt_code_map_any(map, instruction->address, instruction->end,
                            TT_MARK_MOVED | TT_MARK_DATA | TT_MARK_PINNED | TT_MARK_TAKEN);
}

guint64 tt_trace_end(const TtCodeMap *map, const TtCodeRange *range, guint64 body) {
    guint64 end = range->moved_end, size = 0;
    TtInstruction instruction;
    for (guint64 at = body; !map->times_every_call && at < range->end; at = instruction.end) {
        if (!tt_code_map_decode(map, at, &instruction))
            break;
        size += tt_is_direct(&instruction) ? BRANCH_COPY : instruction.end - at;
        if (instruction.flow == TT_FLOW_CALL ||
            (at >= range->moved_end && (size > LONGEST_TRACE || !may_copy(map, &instruction))))
            break;
        if (instruction.flow == TT_FLOW_BRANCH || tt_ends_flow(&instruction))
            end = MAX(end, instruction.end);
        if (tt_ends_flow(&instruction))
            break;
    }
    return end;
}
