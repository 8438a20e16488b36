#include "collector/runtime/patch/patch.h"

#include "collector/runtime/base/system.h"
#include "collector/runtime/patch/pages.h"
#include "collector/runtime/x86_64/code.h"

#include <sys/mman.h>

enum { MOST_AREAS = 4096 };

// Readers never touch an area before they know that an address of theirs is in it.
static struct { uintptr_t start, end; } areas[MOST_AREAS];
static uint32_t area_count;

static void remember(const TtArea *area) {
    for (uint32_t i = 0; i < MOST_AREAS; i++) {
        uintptr_t none = 0;
        if (!__atomic_compare_exchange_n(&areas[i].start, &none, (uintptr_t)area, false,
                                         __ATOMIC_ACQ_REL, __ATOMIC_RELAXED))
            continue;
        TT_PUBLISH(areas[i].end, (uintptr_t)area + area->size);
        if (i >= TT_READ(area_count))
            TT_PUBLISH(area_count, i + 1);
        return;
    }
}

const TtArea *tt_patch_area_at(uintptr_t address) {
    for (uint32_t i = 0; i < TT_READ(area_count); i++) {
        uintptr_t start = TT_READ(areas[i].start);
        if (start && address >= start && address < TT_READ(areas[i].end))
            return (const TtArea *)start;
    }
    return NULL;
}

void tt_patch_unmap(TtArea *area) {
    for (uint32_t i = 0; i < area_count; i++) {
        if (areas[i].start == (uintptr_t)area) {
            TT_PUBLISH(areas[i].end, 0);
            TT_PUBLISH(areas[i].start, 0);
        }
    }
    TT_SYSCALL(SYS_munmap, area, area->size);
}

static void fill_area(const TtPlan *plan, uintptr_t bias, uint8_t *memory) {
    tt_copy_code(memory, TT_PLAN_ROWS(plan, area, uint8_t), plan->area.count);
    const uint32_t *distances = TT_PLAN_ROWS(plan, distances, uint32_t);
    for (uint32_t i = 0; i < plan->distances.count; i++)
        *(TtUnaligned32 *)(memory + distances[i]) += bias - (uintptr_t)memory;
    const uint32_t *addresses = TT_PLAN_ROWS(plan, addresses, uint32_t);
    for (uint32_t i = 0; i < plan->addresses.count; i++)
        *(TtUnaligned64 *)(memory + addresses[i]) += bias;
    ((TtArea *)memory)->open = (uintptr_t)tt_patch_open;
    ((TtArea *)memory)->exit = (uintptr_t)tt_patch_exit;
    ((TtArea *)memory)->enter = (uintptr_t)tt_patch_enter;
    ((TtArea *)memory)->count = (uintptr_t)tt_patch_count;
    ((TtArea *)memory)->withdraw = (uintptr_t)tt_patch_withdraw;
}

TtPlanResult tt_patch_map(const TtPlan *plan, uintptr_t bias, TtArea **area) {
    if (tt_has_shadow_stack())
        return TT_PLAN_SHADOW_STACK;
    size_t size = plan->area.count;
    void *memory = tt_pages_map_near(bias + plan->start, bias + plan->end, size);
    if (!memory)
        return TT_PLAN_NO_ROOM;
    fill_area(plan, bias, memory);
    if (TT_SYSCALL(SYS_mprotect, memory, size, PROT_READ | PROT_EXEC) < 0) {
        TT_SYSCALL(SYS_munmap, memory, size);
        return TT_PLAN_DENIED;
    }
    *area = memory;
    remember(*area);
    return TT_PLAN_APPLIED;
}

// The code stays executable throughout, as it may be what called the runtime.
static bool protect_spans(const TtPlan *plan, uintptr_t bias, uint64_t extra) {
    const TtPlanSpan *spans = TT_PLAN_ROWS(plan, spans, TtPlanSpan);
    bool done = true;
    for (uint32_t i = 0; i < plan->spans.count; i++)
        done &=
            tt_pages_protect(bias + spans[i].address, spans[i].size, spans[i].protection | extra);
    return done;
}

static bool code_matches(const TtPlan *plan, uintptr_t bias) {
    const TtPlanPatch *patches = TT_PLAN_ROWS(plan, patches, TtPlanPatch);
    for (const TtPlanPatch *patch = patches; patch < patches + plan->patches.count; patch++)
        for (unsigned i = 0; i < patch->size; i++)
            if (((const uint8_t *)(bias + patch->address))[i] != patch->before[i])
                return false;
    return true;
}

TtPlanResult tt_patch_write(const TtPlan *plan, uintptr_t bias, const TtArea *area) {
    TtPlanResult result = !protect_spans(plan, bias, PROT_WRITE) ? TT_PLAN_DENIED
                          : !code_matches(plan, bias)            ? TT_PLAN_MISMATCH
                                                                 : TT_PLAN_APPLIED;
    const TtPlanPatch *patches = TT_PLAN_ROWS(plan, patches, TtPlanPatch);
    for (uint32_t i = 0; i < plan->patches.count && result == TT_PLAN_APPLIED; i++)
        tt_plan_patch_bytes(&patches[i], bias, (uintptr_t)area,
                            (uint8_t *)(bias + patches[i].address));
    protect_spans(plan, bias, 0);
    return result;
}

bool tt_patch_undo(const TtPlan *plan, uintptr_t bias) {
    bool writable = protect_spans(plan, bias, PROT_WRITE);
    const TtPlanPatch *patches = TT_PLAN_ROWS(plan, patches, TtPlanPatch);
    for (uint32_t i = 0; i < plan->patches.count && writable; i++)
        tt_copy_code((void *)(bias + patches[i].address), patches[i].before, patches[i].size);
    protect_spans(plan, bias, 0);
    return writable;
}
