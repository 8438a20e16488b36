#include "collector/runtime/process/turns.h"

#include "collector/runtime/base/state.h"
#include "collector/runtime/patch/journal.h"
#include "collector/runtime/patch/patch.h"

#include <limits.h>
#include <linux/futex.h>

static TtAttachment *const attachment = &ticktree_attachment;

long tt_turns_reserve(uint64_t count) {
    void *slots = tt_map(count * TT_THREAD_SLOT_SIZE);
    if (!slots)
        return TT_OUTCOME_FAILED;
    if (attachment->slots)
        TT_SYSCALL(SYS_munmap, attachment->slots, attachment->slot_count * TT_THREAD_SLOT_SIZE);
    attachment->slots = (uintptr_t)slots;
    attachment->slot_count = count;
    return TT_OUTCOME_DONE;
}

TtThreadSlot *tt_turns_slot(uint64_t index) {
    return (TtThreadSlot *)(attachment->slots + index * TT_THREAD_SLOT_SIZE);
}

TtOutcome tt_turns_may_join(void) {
    const TtHeader *header = tt_runtime.header;
    if (header && (attachment->segment < 0 || TT_READ(header->host) & FUTEX_TID_MASK))
        return TT_OUTCOME_TAKEN;
    return attachment->segment >= 0 ? TT_OUTCOME_STALE : TT_OUTCOME_DONE;
}

TtOutcome tt_turns_lead(TtOutcome (*carry_out)(TtAttachAction order, uint64_t count),
                        TtAttachAction order, uint64_t count) {
    if (!__sync_bool_compare_and_swap(&attachment->turn, TT_TURN_OPEN, TT_TURN_CHANGING))
        return TT_OUTCOME_AGAIN;
    TtOutcome outcome = carry_out(order, count);
    TT_PUBLISH(attachment->turn, outcome == TT_OUTCOME_DONE ? TT_TURN_DONE : TT_TURN_CALLED_OFF);
    TT_SYSCALL(SYS_futex, &attachment->turn, FUTEX_WAKE_PRIVATE, INT_MAX);
    return outcome;
}

bool tt_turns_follow(void) {
    uint32_t turn = TT_TURN_OPEN;
    __atomic_compare_exchange_n(&attachment->turn, &turn, TT_TURN_CALLED_OFF, false,
                                __ATOMIC_ACQUIRE, __ATOMIC_ACQUIRE);
    for (; turn == TT_TURN_CHANGING; turn = __atomic_load_n(&attachment->turn, __ATOMIC_ACQUIRE))
        TT_SYSCALL(SYS_futex, &attachment->turn, FUTEX_WAIT_PRIVATE, TT_TURN_CHANGING, NULL);
    return turn == TT_TURN_DONE;
}

bool tt_turns_may_change(bool patching, uint64_t count) {
    if (!tt_journal_is_settled() || tt_patch_is_changing_stubs())
        return false;
    for (uint64_t i = 0; patching && i < count; i++)
        for (uint32_t j = 0; j < tt_turns_slot(i)->pc_count; j++)
            if (tt_journal_is_outdated(*(const uintptr_t *)tt_turns_slot(i)->pcs[j]))
                return false;
    return true;
}

bool tt_turns_change(bool patching, uint64_t count) {
    bool restored = tt_journal_set_patched(patching);
    for (uint64_t i = 0; i < count; i++)
        for (uint32_t j = 0; j < tt_turns_slot(i)->pc_count; j++) {
            uintptr_t *pc = (uintptr_t *)tt_turns_slot(i)->pcs[j];
            *pc = tt_patch_leave_cache(tt_journal_move(*pc));
        }
    return restored;
}
