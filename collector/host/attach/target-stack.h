// The stack of a stopped thread, and the modules that its frames are in.
#pragma once

#include "collector/protocol/plan.h"
#include "data/symbols/elf.h"

typedef struct {
    TtElf *elf;
    guint64 bias;
    const TtPlan *plan;      // May be NULL.
    GHashTable *trampolines; // The functions and GOT slots whose calls the plan times.
    gboolean has_hooks;
    gboolean is_loader, is_libc, is_runtime;
    gboolean is_allocator;  // A library that defines malloc.
    GHashTable *allocating; // In a program that does, the TtElfFunction of its allocator.
    GHashTable *rules;      // For unwinding, by address in the file.
} TtTargetModule;

typedef struct {
    const TtTargetModule *module;  // NULL for code in no file.
    const TtElfFunction *function; // May be NULL.
    guint64 pc, sp;
    guint64 top;      // The caller's stack pointer; 0 if that is unknown.
    guint64 pc_word;  // Where `pc` is kept, if a signal interrupted this frame; otherwise 0.
    gboolean is_call; // `pc` is a return address.
} TtTargetFrame;

typedef struct {
    GArray *frames;          // TtTargetFrame, innermost first, without return stubs.
    gboolean is_whole;       // The outermost frame was reached.
    gboolean in_runtime;     // It is running the runtime, or will return into it.
    gboolean in_remote_call; // Of a host that died.
} TtTargetStack;

static inline const TtTargetFrame *tt_target_frame(const TtTargetStack *stack, guint index) {
    return &g_array_index(stack->frames, TtTargetFrame, index);
}
