// Carries out the host's plans for modules. Only x86-64 has any.
#pragma once

#include "collector/protocol/plan.h"

#include <stdbool.h>
#include <stddef.h>

#ifdef __x86_64__

// Applies the plan in that segment to the module at `bias`, or tells the host why not. Returns the
// area of its trampolines, or NULL.
TtArea *tt_plans_apply(long segment, uint32_t module, uintptr_t bias);

// Tells the host why a plan was not applied.
void tt_plans_report(uint32_t module, TtPlanResult result);

// For a module that was unloaded. `area` may be NULL.
void tt_plans_release(TtArea *area);

// Whether return addresses may be changed: a hardware shadow stack would kill the program.
bool tt_plans_can_patch(void);

// An empty function as it is once patched, for calibration: with its return, and with a stub.
void tt_plans_subject(void);
void tt_plans_stubbed_subject(void);

#else

static inline TtArea *tt_plans_apply(long segment, uint32_t module, uintptr_t bias) {
    return NULL;
}

static inline bool tt_plans_can_patch(void) {
    return false;
}

static inline void tt_plans_release(TtArea *area) {}
static inline void tt_plans_subject(void) {}
static inline void tt_plans_stubbed_subject(void) {}

#endif
