// The code in one process's address space, and the stacks that run through it.
#pragma once

#include "collector/host/sample/sampler.h"
#include "collector/host/sample/symbolizer.h"

typedef struct TtAddressSpace TtAddressSpace;

// It starts as a copy of `parent`, unless that is NULL.
TtAddressSpace *tt_address_space_new(TtCode *code, GPid pid, const TtAddressSpace *parent);
void tt_address_space_free(TtAddressSpace *space);

// `own` is as for tt_code_module().
void tt_address_space_map(TtAddressSpace *space, const TtMapping *mapping, gboolean own);

typedef struct {
    TtId function;
    const TtPoint *point; // NULL for a bucket.
} TtFrame;

typedef enum { TT_WALK_WHOLE, TT_WALK_CUT, TT_WALK_OVERHEAD } TtWalkResult;

// Replaces the TtFrame in `frames` with the thread's, innermost first. There is at least one.
TtWalkResult tt_address_space_walk(TtAddressSpace *space, const TtThreadState *state,
                                   const TtSamplerHost *host, gint64 time, GArray *frames);
