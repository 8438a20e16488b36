// Reads from a module's machine code what a stack does not show: where its calls and jumps lead.
#pragma once

#include "data/symbols/elf.h"

typedef enum {
    TT_BRANCH_UNKNOWN,  // Ticktree cannot read this processor's code.
    TT_BRANCH_NONE,     // There is no such instruction.
    TT_BRANCH_INDIRECT, // Through a pointer.
    TT_BRANCH_DIRECT,   // To `target`.
    TT_BRANCH_IMPORT,   // To `import`, through the PLT or the GOT.
} TtBranchKind;

typedef struct {
    TtBranchKind kind;
    guint64 address, target; // In the module's file.
    const char *import;
} TtBranchInfo;

// The call that returns to `address`.
TtBranchInfo tt_branch_before(TtElf *elf, guint64 address);

// For a call through a register that returns to `address`: the import that the function last
// loaded into that register, in the order of its code. That is only a guess, and may be NULL.
const char *tt_import_loaded_before(TtElf *elf, const TtElfFunction *function, guint64 address);

// The jumps that may leave the function, as TtBranchInfo.
GArray *tt_branches_out_of(TtElf *elf, const TtElfFunction *function);

// The bytes that the function's prologue puts on the stack, which its frame has at least.
guint32 tt_least_frame_size(TtElf *elf, const TtElfFunction *function);

// For a function without a size: how far its code goes, if that shows. Otherwise its whole `size`.
guint32 tt_reachable_size(TtElf *elf, const TtElfFunction *function);
