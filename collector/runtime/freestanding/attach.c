// The functions that the host has stopped threads call, to attach and to detach. See attachment.h.
#include "collector/runtime/counters/blocks.h"
#include "collector/runtime/freestanding/lifecycle.h"
#include "collector/runtime/freestanding/loaded.h"
#include "collector/runtime/freestanding/tasks.h"
#include "collector/runtime/patch/journal.h"
#include "collector/runtime/patch/patch.h"
#include "collector/runtime/process/turns.h"

static _Alignas(TtThreadSlot) char spare_slot[TT_THREAD_SLOT_SIZE];

static long join(long segment) {
    TtOutcome outcome = tt_turns_may_join();
    if (outcome != TT_OUTCOME_DONE)
        return outcome;
    tt_runtime.attached = true;
    if (!tt_lifecycle_join(segment))
        return TT_OUTCOME_FAILED;
    ticktree_attachment.segment = segment;
    return TT_OUTCOME_DONE;
}

static bool give_tasks(uint64_t count) {
    for (uint64_t i = 0; i < count; i++) {
        TtTask *task = tt_task_new();
        if (!task)
            return false;
        tt_turns_slot(i)->gs_base = (uintptr_t)task->block;
        if (task->shared) {
            task->shared->tid = tt_turns_slot(i)->tid;
            task->shared->count = 1;
        }
    }
    return true;
}

// The modules are listed only now, as there is no lock of the loader's to take.
static TtOutcome patch(uint64_t count) {
    if (!tt_journal_is_settled())
        return TT_OUTCOME_AGAIN;
    tt_journal_open();
    tt_loaded_begin();
    if (!tt_turns_may_change(true, count))
        return TT_OUTCOME_AGAIN;
    if (!give_tasks(count) || !tt_patch_use_blocks(true))
        return TT_OUTCOME_FAILED;
    tt_turns_change(true, count);
    return TT_OUTCOME_DONE;
}

static TtOutcome carry_out(TtAttachAction order, uint64_t count) {
    if (order == TT_ACTION_PATCH)
        return patch(count);
    if (order == TT_ACTION_PATCH_WITHOUT_GS)
        return TT_OUTCOME_FAILED;
    if (!tt_turns_may_change(false, count))
        return TT_OUTCOME_AGAIN;
    if (!tt_patch_use_blocks(false) || !tt_turns_change(false, count))
        return TT_OUTCOME_FAILED;
    if (order == TT_ACTION_LEAVE) {
        tt_lifecycle_leave();
        tt_unmap_working();
        ticktree_attachment.segment = -1;
    }
    return TT_OUTCOME_DONE;
}

// A host that lives sets the GS bases itself.
static long follow(const TtThreadSlot *slot) {
    if (tt_turns_follow() && slot->gs_base)
        tt_blocks_set_base((void *)slot->gs_base);
    return TT_OUTCOME_DONE;
}

static long lead(TtAttachAction order, uint64_t count) {
    TtOutcome outcome = tt_turns_lead(carry_out, order, count);
    follow(tt_turns_slot(0));
    return outcome;
}

TtAttachment ticktree_attachment = {
    .magic = TT_ATTACHMENT_MAGIC,
    .layout_magic = TT_LAYOUT_MAGIC,
    .join = (uintptr_t)join,
    .reserve = (uintptr_t)tt_turns_reserve,
    .lead = (uintptr_t)lead,
    .follow = (uintptr_t)follow,
    .spare_slot = (uintptr_t)spare_slot,
    .segment = -1,
};
