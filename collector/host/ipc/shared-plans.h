// Hands a recording's plans to its processes: each in a shared segment or piece by piece, and from
// a prelinked file where there is one. The runtime knows a plan by the id that this gives it.
#pragma once

#include "collector/host/ipc/prelink.h"
#include "collector/protocol/layout.h"

typedef struct TtSharedPlans TtSharedPlans;

// They are shared with `user`.
TtSharedPlans *tt_shared_plans_new(uid_t user);
void tt_shared_plans_free(TtSharedPlans *plans);

// Returns the id of a plan, which must outlive `plans`. Its segment is empty until it is filled.
gint64 tt_shared_plans_add(TtSharedPlans *plans, const TtPlan *plan, guint32 module);

// Returns the plan, or NULL if no plan has that id.
const TtPlan *tt_shared_plans_fill(TtSharedPlans *plans, gint64 id);

// For each process that loads an added plan. The descriptor of a file that has it prelinked, or -1.
int tt_shared_plans_find_prelinked(TtSharedPlans *plans, const TtModulePlan *plan,
                                   const TtPrelinkSetting *setting);

// Sets the callee of one of a plan's plain sites, and the end of its call.
gboolean tt_shared_plans_plain_site(const TtSharedPlans *plans, gint64 id, guint32 site,
                                    TtPlace *function, TtPlace *end);
