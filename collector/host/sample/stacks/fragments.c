#include "collector/host/sample/stacks/fragments.h"

#include "collector/host/unwind/calls.h"
#include "data/symbols/elf-contents.h"

// A function begins with nothing but its return address on the stack.
static gboolean begins_with_frame(TtElf *elf, const TtElfFunction *function) {
    TtElfFrameRule rule;
    return tt_elf_frame_rule(elf, function->address, &rule) &&
           rule.offset > tt_elf_info(elf)->bits / 8;
}

// Without a name, a fragment gives itself away by jumping back into the middle of its function.
static const TtElfFunction *find_by_jumps(TtElf *elf, TtElf *names, const TtElfFunction *piece) {
    g_autoptr(GArray) jumps = tt_branches_out_of(elf, piece);
    for (guint i = 0; i < jumps->len; i++) {
        const TtBranchInfo *jump = &g_array_index(jumps, TtBranchInfo, i);
        const TtElfFunction *other =
            jump->kind == TT_BRANCH_DIRECT ? tt_elf_function_at(names, jump->target) : NULL;
        if (other && other->address != jump->target && !begins_with_frame(elf, other))
            return other;
    }
    return piece;
}

const TtElfFunction *tt_fragment_owner(TtElf *elf, TtElf *names, const TtElfFunction *piece) {
    if (piece->owner)
        return tt_elf_function_at(names, piece->owner);
    if (piece->flags & TT_ELF_NAMELESS && begins_with_frame(elf, piece))
        return find_by_jumps(elf, names, piece);
    return piece;
}
