// Appends x86-64 code to a plan's area, an instruction at a time.
#pragma once

#include "collector/host/patch/code-map.h"
#include "collector/host/patch/plan-builder.h"

// A branch in the area, whose destination may be a copy or a stub that is not written yet.
typedef struct {
    guint64 from, target; // In the module.
    guint32 field;        // Where its distance is.
    gboolean call;
} TtBranch;

typedef struct {
    TtCodeMap *map;
    TtPlanBuilder builder;
    GArray *branches; // TtBranch
    guint cache_ways;
    guint32 loader_hook; // What stands for the code map's.
} TtEmitter;

static inline guint32 tt_emitter_here(const TtEmitter *emitter) {
    return emitter->builder.area->len;
}

static inline void tt_emit(TtEmitter *emitter, const void *bytes, gsize size) {
    tt_plan_builder_append(&emitter->builder, bytes, size);
}

#define TT_EMIT(emitter, literal) tt_emit(emitter, literal, sizeof(literal) - 1)

enum { TT_IF_UNEQUAL = 0x75, TT_IF_NOT_GREATER = 0x7E, TT_IF_GREATER = 0x7F };

void tt_emit_short_branch(TtEmitter *emitter, guint8 opcode, guint32 target);

// A `jg` and a `nop`, which one aligned store can swap.
void tt_emit_movable_branch(TtEmitter *emitter, guint32 target);

// Appends an instruction that ends in the offset of a slot. `opcode` holds no zero.
void tt_emit_slot_use(TtEmitter *emitter, const char *opcode, guint32 slot);

// Lets the runtime turn the code at `at` into a jump to `around`.
void tt_emitter_add_switch(TtEmitter *emitter, guint32 at, guint32 around);

// These append an instruction that ends in a 32-bit distance to `target`.
void tt_emit_to_area(TtEmitter *emitter, const char *opcode, gsize size, guint32 target);
void tt_emit_to_module(TtEmitter *emitter, const char *opcode, gsize size, guint64 target);
