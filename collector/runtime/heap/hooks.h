// Records the calls of allocators, whose entries lead here; protocol/heap.h draws the way.
#pragma once

#include "collector/protocol/heap.h"

#pragma GCC visibility push(hidden)

// The frame of tt_heap_hook, as hook.S lays it out.
typedef struct {
    uintptr_t notes[8]; // For the way back.
    uintptr_t rdi, rsi, rdx, rcx, r8, r9, r10, rax, rbp, original, r11;
    uintptr_t return_address;
} TtHeapCall;

// Returns whether tt_heap_leave() is to be called when the allocator returns.
bool tt_heap_enter(TtHeapCall *call);
void tt_heap_leave(TtHeapCall *call);

#ifdef __x86_64__

// Forgets every block, for a new record of the process or as it leaves the recording.
void tt_heap_forget(void);

#else

static inline void tt_heap_forget(void) {}

#endif

#pragma GCC visibility pop
