#include "collector/host/patch/x86_64/emitter.h"

#include "collector/protocol/stubs.h"

#include <string.h>

enum { SHORT_JUMP = 0xEB };

void tt_emit_to_area(TtEmitter *emitter, const char *opcode, gsize size, guint32 target) {
    guint32 distance = target - (tt_emitter_here(emitter) + (guint32)size + 4);
    tt_emit(emitter, opcode, size);
    tt_emit(emitter, &distance, sizeof distance);
}

void tt_emit_to_module(TtEmitter *emitter, const char *opcode, gsize size, guint64 target) {
    tt_emit_to_area(emitter, opcode, size, 0);
    guint32 end = tt_emitter_here(emitter);
    tt_plan_builder_set_distance(&emitter->builder, end - 4, end, target);
}

void tt_emit_short_branch(TtEmitter *emitter, guint8 opcode, guint32 target) {
    gint32 distance = (gint32)(target - (tt_emitter_here(emitter) + TT_SHORT_JUMP_BYTES));
    g_assert(distance >= -TT_SHORT_BACK && distance <= TT_SHORT_FORWARD);
    tt_emit(emitter, (const guint8[]){opcode, (guint8)distance}, TT_SHORT_JUMP_BYTES);
}

void tt_emit_movable_branch(TtEmitter *emitter, guint32 target) {
    g_assert(tt_emitter_here(emitter) % sizeof(guint32) == 0);
    tt_emit_short_branch(emitter, TT_IF_GREATER, target);
    TT_EMIT(emitter, TT_SHORT_NOP);
}

void tt_emit_slot_use(TtEmitter *emitter, const char *opcode, guint32 slot) {
    tt_emit(emitter, opcode, strlen(opcode));
    tt_plan_builder_append_slot(&emitter->builder, slot);
}

void tt_emitter_add_switch(TtEmitter *emitter, guint32 at, guint32 around) {
    guint8 distance = (guint8)(around - (at + TT_SHORT_JUMP_BYTES));
    TtStubSwitch row = {at, .off = (guint16)(SHORT_JUMP | distance << 8)};
    memcpy(&row.on, emitter->builder.area->data + at, sizeof row.on);
    g_array_append_val(emitter->builder.switches, row);
}
