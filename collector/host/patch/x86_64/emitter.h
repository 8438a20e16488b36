// Appends x86-64 code to a plan's area: single instructions, and copies of the module's own.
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
} TtEmitter;

static inline guint32 tt_emitter_here(const TtEmitter *emitter) {
    return emitter->builder.area->len;
}

static inline void tt_emit(TtEmitter *emitter, const void *bytes, gsize size) {
    tt_plan_builder_append(&emitter->builder, bytes, size);
}

// These append an instruction that ends in a 32-bit distance to `target`.
void tt_emit_to_area(TtEmitter *emitter, const char *opcode, gsize size, guint32 target);
void tt_emit_to_module(TtEmitter *emitter, const char *opcode, gsize size, guint64 target);

// Appends a jump through TtArea.exit, which stands for "ret" where every call is timed.
void tt_emit_exit(TtEmitter *emitter);

// Appends the code for a tail jump to wherever `site` leads as it runs.
void tt_emit_counted_jump(TtEmitter *emitter, const TtCallSite *site);

// Appends copies of the range's instructions from `from` to `to`, and a jump to what follows them
// if that is reached. With `is_move` these are the copies that branches and threads are led to.
// Returns where the copies of displaced instructions end, and those of a trace begin.
guint32 tt_emit_copies(TtEmitter *emitter, const TtCodeRange *range, guint64 from, guint64 to,
                       gboolean is_move);

// The import that an instruction goes through, if it has a trampoline.
const TtImport *tt_emitter_wrapped_import(const TtEmitter *emitter,
                                          const TtInstruction *instruction);

// Where in the area a branch has to go instead of its target; 0 if the target is still right.
guint32 tt_emitter_destination(const TtEmitter *emitter, TtBranch branch);

// Fills in the branches, once all that they may lead to is written.
void tt_emitter_link(TtEmitter *emitter);
