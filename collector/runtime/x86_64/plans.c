#include "collector/runtime/plans.h"

#include "collector/runtime/mailbox.h"
#include "collector/runtime/patch/patch.h"
#include "collector/runtime/patch/x86_64/code.h"

#include <sys/shm.h>

TtArea *tt_plans_apply(long segment, uint32_t module, uintptr_t bias) {
    const TtPlan *plan = tt_attach_segment(segment, SHM_RDONLY);
    TtArea *area = NULL;
    TtPlanResult result = plan ? tt_patch_map(plan, bias, &area) : TT_PLAN_DENIED;
    if (result == TT_PLAN_APPLIED && (result = tt_patch_write(plan, bias, area)) != TT_PLAN_APPLIED)
        tt_patch_unmap(area);
    if (plan)
        TT_SYSCALL(SYS_shmdt, plan);
    if (result == TT_PLAN_APPLIED)
        return area;
    tt_mailbox_ask(&(TtQuestion){.kind = TT_REQUEST_UNPATCHED, .address = module, .value = result});
    return NULL;
}

void tt_plans_release(TtArea *area) {
    if (area)
        tt_patch_unmap(area);
}

void tt_plans_watch_loader(void (*changed)(void)) {
    tt_patch_watch_loader(changed);
}

bool tt_plans_can_patch(void) {
    return !tt_has_shadow_stack();
}
