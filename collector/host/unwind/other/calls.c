// On this processor, stacks are taken as the unwind tables give them.
#include "collector/host/unwind/calls.h"

TtBranchInfo tt_branch_before(TtElf *elf, guint64 address) {
    return (TtBranchInfo){TT_BRANCH_UNKNOWN};
}

const char *tt_import_loaded_before(TtElf *elf, const TtElfFunction *function, guint64 address) {
    return NULL;
}

GArray *tt_branches_out_of(TtElf *elf, const TtElfFunction *function) {
    return g_array_new(FALSE, FALSE, sizeof(TtBranchInfo));
}

guint32 tt_least_frame_size(TtElf *elf, const TtElfFunction *function) {
    return 0;
}

guint32 tt_reachable_size(TtElf *elf, const TtElfFunction *function) {
    return function->size;
}
