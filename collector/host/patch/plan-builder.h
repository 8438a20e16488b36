// A plan while it is being written.
#pragma once

#include "collector/protocol/plan.h"
#include "data/symbols/elf.h"

typedef struct {
    TtElf *elf;
    GByteArray *area;
    GArray *distances, *addresses, *patches, *moves, *plain_sites; // As in TtPlan.
    GArray *origins;                                               // TtOrigin
    GArray *slot_uses, *switches, *traces;                         // As in TtArea.
    guint32 slots;
} TtPlanBuilder;

void tt_plan_builder_init(TtPlanBuilder *builder, TtElf *elf);

// Frees what the builder holds. Returns NULL if it has no patches.
TtPlan *tt_plan_builder_finish(TtPlanBuilder *builder);

void tt_plan_builder_append(TtPlanBuilder *builder, const void *bytes, gsize size);
void tt_plan_builder_align(TtPlanBuilder *builder, guint alignment);
void tt_plan_builder_set_32(TtPlanBuilder *builder, guint32 at, guint32 value);

// Appends the rows as the TtPlanTable at `field` in the TtArea, and returns where they are.
guint32 tt_plan_builder_append_table(TtPlanBuilder *builder, GArray *rows, gsize field);

// Appends the offset that this slot of the module has in a thread's block.
void tt_plan_builder_append_slot(TtPlanBuilder *builder, guint32 slot);

// Appends the address that `address` has once the module is loaded.
void tt_plan_builder_append_address(TtPlanBuilder *builder, guint64 address);

// Makes the field `at` in the area the distance from `from`, also in the area, to the module's
// `address`.
void tt_plan_builder_set_distance(TtPlanBuilder *builder, guint32 at, guint32 from,
                                  guint64 address);

// Says that what is appended next stands for the instruction at `address`.
void tt_plan_builder_note_origin(TtPlanBuilder *builder, guint64 address, gboolean pushed);

// Adds a patch that changes nothing yet. It lasts until the next is added.
TtPlanPatch *tt_plan_builder_add_patch(TtPlanBuilder *builder, guint64 address, guint size);
