// Carries out the host's plans for modules. Only x86-64 has any.
#pragma once

#include "collector/protocol/plan.h"
#include "collector/runtime/timing/calibrate.h"

#include <stdbool.h>
#include <stddef.h>

enum { TT_PLAN_FILE_NAME_SIZE = 48 };

// Where to find a plan prelinked.
typedef struct {
    const char *name; // Empty if nowhere.
    bool with_code;   // The module's code is to be replaced by the patched copy there.
} TtPlanFile;

#ifdef __x86_64__

// Applies the plan in that segment to the module at `bias`, or tells the host why not. Returns the
// area of its trampolines, or NULL.
TtArea *tt_plans_apply(long segment, TtPlanFile file, uint32_t module, uintptr_t bias);

// Tells the host why a plan was not applied.
void tt_plans_report(uint32_t module, TtPlanResult result);

// For a module that was unloaded. `area` may be NULL.
void tt_plans_release(TtArea *area);

// For a module that uses the GS segment itself, before its code runs.
void tt_plans_give_up_gs(void);

// For the calling thread, once the process has a new record.
void tt_plans_begin_process(bool is_forked);

// Returns whether the patched code can do without the shared memory from now on.
bool tt_plans_leave_recording(void);

// Measures the cost of each kind of timed call that the recording can have.
void tt_plans_calibrate(void);

#else

static inline TtArea *tt_plans_apply(long segment, TtPlanFile file, uint32_t module,
                                     uintptr_t bias) {
    return NULL;
}

static inline bool tt_plans_leave_recording(void) {
    return true;
}

static inline void tt_plans_calibrate(void) {
    tt_calibrate(NULL, NULL);
}

static inline void tt_plans_release(TtArea *area) {}
static inline void tt_plans_give_up_gs(void) {}
static inline void tt_plans_begin_process(bool is_forked) {}

#endif
