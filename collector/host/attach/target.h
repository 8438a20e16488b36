// The modules of a process to attach to, and the stacks of its stopped threads.
#pragma once

#include "collector/host/instrument/instrument.h"
#include "collector/host/ptrace/thread-stopper.h"
#include "collector/protocol/attachment.h"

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
    TtInstrument *instrument;
    GPid pid;
    GHashTable *known;       // Every TtTargetModule so far, by its file and place.
    GPtrArray *modules;      // Those that are loaded.
    guint64 attachment_at;   // 0 until the runtime is loaded.
    TtAttachment attachment; // As last read.
} TtTarget;

TtTarget *tt_target_new(TtInstrument *instrument, GPid pid);
void tt_target_free(TtTarget *target);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TtTarget, tt_target_free)

// Opens and plans the modules, which is best done while the process runs.
void tt_target_prepare(TtTarget *target);

// Stops the process, and catches up with its modules and its runtime.
TtThreadStopper *tt_target_stop(TtTarget *target, GError **error);

// FALSE if there is no runtime of this version at `attachment_at`, as after an exec.
gboolean tt_target_read_attachment(TtTarget *target, const TtThreadStopper *stopper);

const TtTargetModule *tt_target_libc(const TtTarget *target);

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

// A TtTargetStack for each thread of the stopper.
GArray *tt_target_unwind(TtTarget *target, const TtThreadStopper *stopper);
