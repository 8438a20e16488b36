// What was decided for one module, and how that goes into the cache and comes back.
#pragma once

#include "collector/host/patch/cache.h"
#include "collector/protocol/plan.h"

typedef struct {
    const char *symbol;
    const char *reason; // Untranslated.
} TtPlanSkip;

// Code whose calls of other functions count as those of `function`: its own, or a cold fragment.
typedef struct {
    guint64 address, end, function;
} TtCountedCode;

typedef struct {
    const TtPlan *plan; // NULL if there is nothing to patch.
    const char *method; // As in TtModule: "hooks", "d", "pg", "pads" or "patch"; NULL if none.
    const char *note;   // Why it is not covered, or what to know about it, untranslated; or NULL.
    guint32 functions_found, functions_covered; // Of those that the user did not leave out.
    guint32 missed_system_calls; // Those that may need intercepting and cannot have it.
    GArray *skipped;             // TtPlanSkip
    GArray *counted;             // TtCountedCode, by address.
    gboolean uses_gs;            // No stub in its process may.
    guint64 code_size;
    gboolean is_large;            // A process is better off mapping its patched code.
    gboolean has_allocator;       // Only if allocations are recorded.
    const char *missed_allocator; // One of its functions that cannot be patched, or NULL.
    gboolean is_refused;          // It was to be counted, and `note` says why that is not safe.

    char *key;           // For the cache, until it is stored there; otherwise NULL.
    TtCacheEntry *entry; // If not NULL, it holds `plan` and the texts.
} TtModulePlan;

TtModulePlan *tt_module_plan_new(void);
void tt_module_plan_free(TtModulePlan *plan);

// Fills in a new plan from the cache, by its key.
gboolean tt_module_plan_load(TtModulePlan *plan);

// Moves the plan into the cache, if it has a key. `code` is what its `code_size` tells of.
void tt_module_plan_store(TtModulePlan *plan, const guint8 *code);

// NULL if the code at `address` belongs to no patched function.
const TtCountedCode *tt_module_plan_code_at(const TtModulePlan *plan, guint64 address);
