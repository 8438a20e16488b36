// Lists a session's call paths one whole stack at a time, for the formats that are made of stacks.
#pragma once

#include "data/formats/io/format.h"

#define TT_STACKS_DEEPER "[deeper calls]"

typedef enum {
    TT_STACKS_BY_THREAD = 0, // Each thread's stacks come together.
    TT_STACKS_MERGE_THREADS = 1 << 0,
    TT_STACKS_WITH_CALLS = 1 << 1, // Lists also those that have calls and no time.
} TtStacksFlags;

typedef struct {
    const TtId *functions; // From the root. The last may be TT_NO_ID, for TT_STACKS_DEEPER.
    guint depth;
    TtId thread;
    gint64 calls, time; // Of the last function itself; 0 where unknown or negative.
    TtId node;          // The session's, if it has paths and threads are not merged.
} TtStack;

typedef struct TtStacks TtStacks;

// Estimates the paths if there are none. Whole stacks grow with the square of the depth, so where
// they would be huge they are cut. Both are noted in `options`. NULL only if cancelled.
TtStacks *tt_stacks_new(const TtSession *session, TtStacksFlags flags,
                        const TtWriteOptions *options, GError **error);
void tt_stacks_free(TtStacks *stacks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TtStacks, tt_stacks_free)

// FALSE at the end, and once cancelled. `stack` lasts until the next call.
gboolean tt_stacks_next(TtStacks *stacks, TtStack *stack);
