// A plan while it is being written.
#pragma once

#include "collector/plan.h"
#include "data/symbols/elf.h"

// The original instruction that a place in the area stands for, and all up to the next such place.
typedef struct {
    guint32 copy;
    guint32 original; // From the module's start, times two; plus one if %rsp is a word lower.
} TtOrigin;

typedef struct {
    TtElf *elf;
    GByteArray *area;
    GArray *distances, *addresses, *patches, *moves; // As in TtPlan.
    GArray *origins;                                 // TtOrigin
} TtDraft;

void tt_draft_init(TtDraft *draft, TtElf *elf);

// Frees what the draft holds. Returns NULL if it has no patches.
TtPlan *tt_draft_finish(TtDraft *draft);

void tt_draft_append(TtDraft *draft, const void *bytes, gsize size);
void tt_draft_align(TtDraft *draft, guint alignment);
void tt_draft_set_32(TtDraft *draft, guint32 at, guint32 value);

// Appends the address that `address` has once the module is loaded.
void tt_draft_append_address(TtDraft *draft, guint64 address);

// Makes the field `at` in the area the distance from `from`, also in the area, to the module's
// `address`.
void tt_draft_set_distance(TtDraft *draft, guint32 at, guint32 from, guint64 address);

// Says that what is appended next stands for the instruction at `address`.
void tt_draft_note_origin(TtDraft *draft, guint64 address, gboolean pushed);

// Adds a patch that changes nothing yet. It lasts until the next is added.
TtPlanPatch *tt_draft_add_patch(TtDraft *draft, guint64 address, guint size);
