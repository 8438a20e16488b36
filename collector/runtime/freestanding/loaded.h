// Has the host plan the process's modules, and applies the plans.
//
// A static program has one. In any other, the plan of the loader leads here whenever that tells
// debuggers of a change, which it does under its lock and before any constructor runs.
#pragma once

#include "collector/protocol/freestanding.h"
#include "collector/runtime/base/system.h"

TT_EXPORT extern TtPlacement ticktree_placement;

#pragma GCC visibility push(hidden)

// Comes before any use of base/link-maps.h.
void tt_loaded_prepare(void);

// For a new recording.
void tt_loaded_begin(void);

void tt_loaded_update(void);

#pragma GCC visibility pop
