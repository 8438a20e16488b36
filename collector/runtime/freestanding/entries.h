// Where generated code enters the freestanding runtime, and the C that entries.S goes on in.
#pragma once

#include "collector/runtime/freestanding/tasks.h"
#include "collector/runtime/x86_64/patched.h"

#include <signal.h>
#include <ucontext.h>

#pragma GCC visibility push(hidden)

// The routines of a TtArea.
void tt_entry_by_caller(void);
void tt_entry_by_site(void);
void tt_entry_by_target(void);
void tt_entry_system_call(void);
void tt_entry_loader_changed(void);
void tt_entry_go_by_caller(void);
void tt_entry_go_by_site(void);
void tt_entry_go_system_call(void);
void tt_entry_go_signal(void);

// For a call whose counter is new, or has used up its grant.
void tt_count_slowly_by_caller(TtPatchEntry *entry);
void tt_count_slowly_by_site(TtPatchEntry *entry);
void tt_count_slowly_by_target(TtPatchEntry *entry);

// The registers of a thread at a system call.
typedef struct {
    long arguments[6];
    long number;      // Or the result.
    uintptr_t resume; // At first, the program's own "syscall".
} TtSystemCallFrame;

// `cloning` is code that makes the system call and then comes to tt_clones_finish().
void tt_system_call_begin(TtSystemCallFrame *frame, TtTask *task, uintptr_t cloning);
void tt_clones_finish(TtSystemCallFrame *frame, TtTask *task);

void tt_go_signal_begin(int number, siginfo_t *info, ucontext_t *context);

// Calls `function` on the stack that ends at `top`.
void tt_call_on_stack(TtSystemCallFrame *frame, void (*function)(TtSystemCallFrame *), void *top);

#pragma GCC visibility pop
