// Decides which modules to cover and plans their patches, once for all the processes of a
// recording.
//
// Modules that are loaded together are planned side by side. The runtime maps a plan's trampolines
// within 2 GB of the module, and checks the bytes that it is about to replace.
#pragma once

#include "collector/host/options.h"
#include "collector/host/patch/function-filter.h"
#include "collector/protocol/plan.h"
#include "data/symbols/elf.h"

typedef struct TtPlanner TtPlanner;

typedef struct {
    const char *symbol, *reason;
} TtPlanSkip;

// Code whose calls of other functions count as those of `function`: its own, or a cold fragment.
typedef struct {
    guint64 address, end, function;
} TtCountedCode;

// What was decided for one module. It belongs to the planner.
typedef struct {
    const TtPlan *plan; // NULL if there is nothing to patch.
    const char *method; // As in TtModule: "hooks", "d", "pg", "pads" or "patch"; NULL if none.
    const char *note;   // Why it is not covered, or what to know about it; or NULL.
    guint32 functions_found, functions_covered; // Of those that the user did not leave out.
    guint32 missed_system_calls; // Those that may need intercepting and cannot have it.
    GArray *skipped;             // TtPlanSkip
    GArray *counted;             // TtCountedCode, by address.
    gboolean uses_gs;            // No stub in its process may.
} TtModulePlan;

// `options` must outlive the planner. `filter` may be NULL. A planner serves one thread at a time.
TtPlanner *tt_planner_new(const TtRecordOptions *options, TtFunctionFilter filter, gpointer data);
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
const TtModulePlan *tt_planner_plan(TtPlanner *planner, TtElf *elf, GPtrArray *loaded);

// The entry of the patched function that the code at `address` belongs to, or 0.
guint64 tt_module_plan_function_at(const TtModulePlan *plan, guint64 address);

// Why a plan was not applied, as a sentence. Safe on any value.
const char *tt_plan_result_text(TtPlanResult result);
