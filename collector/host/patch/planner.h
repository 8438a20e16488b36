// Decides which modules to cover and plans their patches, once for all the processes of a
// recording.
//
// Modules that are loaded together are planned side by side. The runtime maps a plan's trampolines
// within 2 GB of the module, and checks the bytes that it is about to replace.
#pragma once

#include "collector/host/options.h"
#include "collector/host/patch/function-filter.h"
#include "collector/host/patch/module-plan.h"
#include "data/symbols/elf.h"

typedef struct TtPlanner TtPlanner;

// `options` must outlive the planner. `filter` may be NULL, and otherwise follows from them. A
// planner serves one thread at a time, and one of the two runtimes.
TtPlanner *tt_planner_new(const TtRecordOptions *options, gboolean freestanding,
                          TtFunctionFilter filter, gpointer data);
void tt_planner_free(TtPlanner *planner);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TtPlanner, tt_planner_free)

// For a module whose hooks do not reach the runtime: it will be patched as if it had none.
void tt_planner_ignore_hooks(TtPlanner *planner, TtElf *elf);

// Plans a module, or returns the earlier plan of this TtElf if nothing else differs; never NULL.
// `loaded` holds a TtElf for every module now mapped in the process, the program first: a call
// into another covered module is counted there, not as a library call.
//
// A trampoline names its function by its entry, and a library call by its GOT slot, which
// tt_elf_import_at() knows.
//
// The plan belongs to the planner. One that is large and still has its key is for tt_prelink().
TtModulePlan *tt_planner_plan(TtPlanner *planner, TtElf *elf, GPtrArray *loaded);

// Whether none of those modules would mind finding another file where a module's code is.
gboolean tt_planner_may_replace_code(TtPlanner *planner, GPtrArray *loaded);

// Why a plan was not applied, as a sentence. Safe on any value.
const char *tt_plan_result_text(TtPlanResult result);
