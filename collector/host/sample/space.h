// The code in one process's address space, and the stacks that run through it.
#pragma once

#include "collector/host/sample/code.h"

typedef struct TtSpace TtSpace;

// It starts as a copy of `parent`, unless that is NULL.
TtSpace *tt_space_new(TtCode *code, GPid pid, const TtSpace *parent);
void tt_space_free(TtSpace *space);

// `own` is as for tt_code_module().
void tt_space_map(TtSpace *space, const TtMapping *mapping, gboolean own);

typedef struct {
    TtId function;
    const TtPoint *point; // NULL for a bucket.
} TtFrame;

// Replaces the TtFrame in `frames` with the thread's, innermost first. There is at least one.
// Returns FALSE if the outermost callers could not be found.
gboolean tt_space_walk(TtSpace *space, const TtThreadState *state, GArray *frames);
