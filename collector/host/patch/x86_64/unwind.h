// Gives the trampolines an unwind table, for a fault or a cancellation that strikes in one.
#pragma once

#include "collector/host/patch/plan-builder.h"

// Appends the table, which describes all that the area holds so far. The trampolines of library
// calls come before `functions`, and those of functions from there on.
void tt_plan_builder_append_unwind_table(TtPlanBuilder *builder, guint32 functions);
