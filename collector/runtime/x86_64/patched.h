// Where the trampolines of patched functions enter the runtime. See entry.S for the stack.
#pragma once

#include <stdint.h>

#pragma GCC visibility push(hidden)

// From a trampoline's first instruction to `resume`. The function's address is the word before.
enum { TT_TRAMPOLINE_PROLOGUE = 18 };

void tt_patch_enter(void);
void tt_patch_count(void);
void tt_patch_exit(void);

typedef struct {
    uintptr_t target; // Where entry.S goes on: `resume`, or the stub that calls it.
    uintptr_t resume;
    uintptr_t r11;
    uintptr_t return_address;
} TtPatchEntry;

// entry.S calls these, and relies on them to keep every register.
#define TT_KEEPS_REGISTERS __attribute__((no_caller_saved_registers))
TT_KEEPS_REGISTERS void tt_patched_enter(TtPatchEntry *entry);
TT_KEEPS_REGISTERS void tt_patched_count(TtPatchEntry *entry);
TT_KEEPS_REGISTERS void tt_patched_leave(uintptr_t sp);

#pragma GCC visibility pop
