// Where the trampolines of patched functions enter the runtime. See entry.S for the stack.
#pragma once

#include "collector/runtime/threads.h"

#pragma GCC visibility push(hidden)

// From a trampoline's first instruction to `resume`. The function's address is the word before.
enum { TT_TRAMPOLINE_PROLOGUE = 10 };

void tt_patch_enter(void);
void tt_patch_count(void);
void tt_patch_exit(void);

typedef struct {
    uintptr_t target; // Where the trampoline goes on: `resume`, or the stub that calls it.
    uintptr_t resume;
    uintptr_t trampoline;
    uintptr_t return_address;
} TtPatchEntry;

// Where entry.S gives up. `thread` is NULL if it has yet to be acquired; they release it. `arc` is
// NULL, or a known one that has no stub.
void tt_patched_enter(TtThread *thread, TtArc *arc, TtPatchEntry *entry);
void tt_patched_count(TtPatchEntry *entry);
void tt_patched_leave(TtThread *thread, uintptr_t sp);

#pragma GCC visibility pop
