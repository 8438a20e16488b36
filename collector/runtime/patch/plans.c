#include "collector/runtime/patch/plans.h"

#include "collector/runtime/base/seccomp.h"
#include "collector/runtime/counters/blocks.h"
#include "collector/runtime/ipc/rpc-client.h"
#include "collector/runtime/patch/journal.h"
#include "collector/runtime/patch/patch.h"
#include "collector/runtime/x86_64/code.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <unistd.h>

// An empty function as it is once patched: with its return, with a return stub, and with a counter.
void tt_plans_subject(void);
void tt_plans_stubbed_subject(void);
void tt_plans_counted_subject(void);

void tt_plans_report(uint32_t module, TtPlanResult result) {
    tt_rpc_ask(&(TtRpcRequest){.kind = TT_REQUEST_UNPATCHED, .address = module, .value = result});
}

static TtPlanResult apply(const TtPlan *plan, long segment, uint32_t module, uintptr_t bias,
                          TtArea **area) {
    if (tt_journal_is_open())
        return tt_journal_add(plan, segment, module, bias, area);
    TtPlanResult result = tt_patch_map(plan, segment, bias, area);
    if (result == TT_PLAN_APPLIED &&
        (result = tt_patch_write(plan, bias, *area)) != TT_PLAN_APPLIED)
        tt_patch_unmap(*area);
    return result;
}

// Where it has no segment, or a seccomp filter forbids shmat, the plan comes piece by piece into
// private memory.
static TtPlan *fetch(long segment) {
    TtRpcRequest question = {.kind = TT_REQUEST_PLAN, .value = segment};
    size_t size = tt_rpc_ask(&question) ? (size_t)question.answer : 0;
    char *copy = size ? tt_map(size) : NULL;
    for (; copy && question.address < size; question.address += TT_PLAN_PIECE) {
        size_t rest = size - question.address;
        question.reply = copy + question.address;
        question.reply_size = rest < TT_PLAN_PIECE ? rest : TT_PLAN_PIECE;
        if (!tt_rpc_ask(&question)) {
            TT_SYSCALL(SYS_munmap, copy, size);
            return NULL;
        }
    }
    return (TtPlan *)copy;
}

// A file's name holds the host's pid, which means another process in another namespace.
static bool may_use_files(void) {
    return !tt_runtime.foreign && TT_SECCOMP_ALLOWS(SYS_close, 0);
}

static TtArea *map_prelinked(TtPlanFile file, long segment, uintptr_t bias) {
    long descriptor = TT_SYSCALL(SYS_openat, AT_FDCWD, file.name, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (descriptor < 0)
        return NULL;
    long size = TT_SYSCALL(SYS_lseek, descriptor, 0, SEEK_END) - TT_PLAN_FILE_OFFSET;
    long plan =
        TT_SYSCALL(SYS_mmap, 0, size, PROT_READ, MAP_PRIVATE, descriptor, TT_PLAN_FILE_OFFSET);
    TtArea *area = NULL;
    if (plan >= 0) {
        area =
            tt_patch_map_prelinked((const TtPlan *)plan, segment, descriptor, bias, file.with_code);
        TT_SYSCALL(SYS_munmap, plan, size);
    }
    TT_SYSCALL(SYS_close, descriptor);
    return area;
}

TtArea *tt_plans_apply(long segment, TtPlanFile file, uint32_t module, uintptr_t bias) {
    TtArea *area = *file.name && may_use_files() ? map_prelinked(file, segment, bias) : NULL;
    if (area) {
        tt_patch_announce(area, segment, bias);
        return area;
    }
    if (*file.name && !tt_rpc_ask(&(TtRpcRequest){.kind = TT_REQUEST_PLAN, .value = segment}))
        return NULL;
    const TtPlan *shared =
        segment < TT_FIRST_UNSHARED_PLAN ? tt_attach_segment(segment, SHM_RDONLY) : NULL;
    if (shared)
        tt_prefault(shared, shared->moves.offset, false);
    const TtPlan *plan = shared ? shared : fetch(segment);
    TtPlanResult result = plan ? apply(plan, segment, module, bias, &area) : TT_PLAN_DENIED;
    if (shared)
        TT_SYSCALL(SYS_shmdt, shared);
    else if (plan)
        TT_SYSCALL(SYS_munmap, plan, plan->size);
    if (result != TT_PLAN_APPLIED) {
        tt_plans_report(module, result);
        return NULL;
    }
    tt_patch_announce(area, segment, bias);
    return area;
}

void tt_plans_release(TtArea *area) {
    if (tt_journal_is_open())
        tt_journal_drop(area);
    else if (area)
        tt_patch_unmap(area);
}

void tt_plans_give_up_gs(void) {
    tt_patch_give_up_gs();
}

// A thread that has forked stands in counted code, and still points at its parent's block. The
// first thread of a program passes its base on to all others, so none is ever without one.
void tt_plans_begin_process(bool is_forked) {
    tt_patch_begin_process(is_forked);
    tt_return_stubs_share();
    tt_blocks_begin_process(is_forked);
    bool wanted =
        is_forked ? tt_blocks_in_use : !tt_runtime.attached && !tt_runtime.header->time_every_call;
    tt_patch_use_blocks(wanted && tt_blocks_use_spare(0));
}

bool tt_plans_leave_recording(void) {
    return tt_patch_use_blocks(false);
}

void tt_plans_calibrate(void) {
    if (tt_has_shadow_stack())
        tt_calibrate(NULL, NULL);
    else if (tt_runtime.header->time_every_call)
        tt_calibrate(tt_plans_subject, tt_plans_stubbed_subject);
    else
        tt_calibrate(NULL, tt_plans_counted_subject);
}
