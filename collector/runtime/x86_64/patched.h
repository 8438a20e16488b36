// Where the trampolines of patched functions enter the runtime. See patches.S for the stack.
#pragma once

#include "collector/runtime/patch/return-stubs.h"
#include "collector/runtime/timing/context-tree.h"

#pragma GCC visibility push(hidden)

// What trampolines call where every call is timed: for a function whose returns are patched, for
// one that needs a stub, for one that can only be counted, and for one that may share its thread's
// storage with a new task.
void tt_patch_open(void);
void tt_patch_enter(void);
void tt_patch_count(void);
void tt_patch_withdraw(void);
void tt_patch_exit(void);

// What comes before a system call that may be one to intercept; see system-call.S.
void tt_patch_system_call(void);

typedef struct {
    uintptr_t target; // Where a trampoline goes on: where it resumes, or a stub that calls that.
    uintptr_t trampoline; // Just after its call. This is the function's key.
    uintptr_t return_address;
} TtPatchEntry;

// A patched function's stack pointer is the address of its return address. After a tail call, the
// caller's return stub is already in place there.
TT_INLINE TtCall tt_patched_call(const TtPatchEntry *entry, uintptr_t function) {
    bool is_tail = tt_is_return_stub(entry->return_address);
    return (TtCall){
        .key_function = function,
        .key_site = entry->return_address,
        .function = function,
        .return_address = entry->return_address,
        .sp = (uintptr_t)&entry->return_address,
        .size = is_tail ? 0 : sizeof entry->return_address,
        .flags = TT_ARC_PATCHED | (is_tail ? TT_ARC_TAIL : 0),
    };
}

// For a function that needs its true return address. After a tail call it would see a stub there,
// so the caller's frame ends now.
void tt_patched_restore_return(TtPatchEntry *entry);

// Where patches.S gives up. `thread` is NULL if it has yet to be acquired; they release it. `arc`
// is NULL, or a known one that has no stub.
void tt_patched_open(TtRuntimeThread *thread, TtArc *arc, TtPatchEntry *entry);
void tt_patched_enter(TtRuntimeThread *thread, TtArc *arc, TtPatchEntry *entry);
void tt_patched_count(TtPatchEntry *entry);
void tt_patched_withdraw(TtPatchEntry *entry);
void tt_patched_leave(TtRuntimeThread *thread, uintptr_t sp);
void tt_patched_leave_briefly(TtRuntimeThread *thread, uintptr_t sp, int64_t cycles);

#pragma GCC visibility pop
