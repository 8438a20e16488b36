#include "collector/runtime/patch/plans.h"

#include "collector/runtime/ipc/rpc-client.h"
#include "collector/runtime/patch/journal.h"
#include "collector/runtime/patch/patch.h"
#include "collector/runtime/x86_64/code.h"

#include <sys/shm.h>

void tt_plans_report(uint32_t module, TtPlanResult result) {
    tt_rpc_ask(&(TtQuestion){.kind = TT_REQUEST_UNPATCHED, .address = module, .value = result});
}

static TtPlanResult apply(const TtPlan *plan, uint32_t module, uintptr_t bias, TtArea **area) {
    if (tt_journal_is_open())
        return tt_journal_add(plan, module, bias, area);
    TtPlanResult result = tt_patch_map(plan, bias, area);
    if (result == TT_PLAN_APPLIED &&
        (result = tt_patch_write(plan, bias, *area)) != TT_PLAN_APPLIED)
        tt_patch_unmap(*area);
    return result;
}

TtArea *tt_plans_apply(long segment, uint32_t module, uintptr_t bias) {
    const TtPlan *plan = tt_attach_segment(segment, SHM_RDONLY);
    TtArea *area = NULL;
    TtPlanResult result = plan ? apply(plan, module, bias, &area) : TT_PLAN_DENIED;
    if (plan)
        TT_SYSCALL(SYS_shmdt, plan);
    if (result == TT_PLAN_APPLIED)
        return area;
    tt_plans_report(module, result);
    return NULL;
}

void tt_plans_release(TtArea *area) {
    if (tt_journal_is_open())
        tt_journal_drop(area);
    else if (area)
        tt_patch_unmap(area);
}

bool tt_plans_can_patch(void) {
    return !tt_has_shadow_stack();
}
