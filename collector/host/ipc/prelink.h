// Links a plan for one distance from its module, so that processes can map its area from a file.
//
// A large module's goes into the cache, with a patched copy of its code. To map both takes no
// longer for 100 MB than for 2. A smaller module's is linked only once a recording has used it
// several times. Where something else lies at that distance, a process copies the area as usual.
#pragma once

#include "collector/host/patch/module-plan.h"
#include "data/symbols/elf.h"

// The process that first needs the plan, whose layout the later ones are likely to share.
typedef struct {
    GPid pid;
    guint64 bias;
    guint32 slots; // Those that its other modules have taken.
} TtPrelinkSetting;

// Links a plan that is not stored yet, if there is room for its area, and stores it.
void tt_prelink(TtModulePlan *plan, TtElf *elf, const TtPrelinkSetting *setting);

// A linked copy of any plan, without patched code, for this recording alone. NULL if there is no
// room.
TtCacheEntry *tt_prelink_copy(const TtPlan *plan, const TtPrelinkSetting *setting);

// Whether the process may map the patched code: none of what it replaces differs from the file.
gboolean tt_prelink_may_map_code(const TtModulePlan *plan, const TtPrelinkSetting *setting);
