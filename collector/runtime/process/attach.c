// The functions that the host has stopped threads call, to attach and to detach. See attachment.h.
#undef _FORTIFY_SOURCE // It would rename longjmp.

#include "collector/runtime/base/modules.h"
#include "collector/runtime/counters/blocks.h"
#include "collector/runtime/patch/journal.h"
#include "collector/runtime/patch/loader.h"
#include "collector/runtime/patch/patch.h"
#include "collector/runtime/patch/return-stubs.h"
#include "collector/runtime/process/turns.h"
#include "collector/runtime/timing/hooks.h"
#include "collector/runtime/timing/shadow-stack.h"

#include <execinfo.h>
#include <pthread.h>

// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the C library's name.
void __longjmp_chk(struct __jmp_buf_tag buffer[1], int value);

static TtAttachment *const attachment = &ticktree_attachment;

static _Alignas(TtThreadSlot) char spare_slot[TT_THREAD_SLOT_SIZE];
static bool joining;

// The child has the patches, so the host has to hear of it even if it makes no call.
static void follow_fork(void) {
    joining = false;
    if (attachment->segment >= 0 && !tt_gate.open)
        tt_runtime_reopen();
}

static TtOutcome try_joining(long segment) {
    TtOutcome outcome = tt_turns_may_join();
    if (outcome != TT_OUTCOME_DONE)
        return outcome;
    if (!tt_journal_is_open())
        pthread_atfork(NULL, NULL, follow_fork);
    tt_journal_open();
    tt_runtime.attached = true;
    attachment->segment = segment;
    if (!tt_runtime_start(segment)) {
        attachment->segment = -1;
        return TT_OUTCOME_FAILED;
    }
    attachment->spare_block = tt_runtime.header->time_every_call ? 0 : (uintptr_t)tt_blocks_spare();
    return TT_OUTCOME_DONE;
}

// The remote call of a host that died may still be under way.
static long join(long segment) {
    if (__atomic_exchange_n(&joining, true, __ATOMIC_ACQUIRE))
        return TT_OUTCOME_AGAIN;
    TtMute mute = tt_thread_mute();
    TtOutcome outcome = try_joining(segment);
    tt_thread_unmute(mute);
    TT_PUBLISH(joining, false);
    return outcome;
}

// A patched frame is also given its return stub, as nothing else would tell when it ends.
static void open_frame(TtRuntimeThread *thread, const TtOpenFrame *frame) {
    TtCall call = {
        .key_function = frame->function,
        .key_site = tt_site_key(frame->return_address, frame->hook),
        .place = tt_modules_place(frame->function),
        .return_address = frame->return_address,
        .hook = frame->hook,
        .sp = frame->sp,
        .size = (uint32_t)frame->size,
        .flags = frame->hook ? 0 : TT_ARC_PATCHED,
    };
    if (!frame->hook && !frame->keeps_return) {
        uintptr_t *slot = (uintptr_t *)frame->sp;
        char *stub = tt_original_return(*slot) == frame->return_address
                         ? tt_return_stub((void *)frame->return_address)
                         : NULL;
        if (!stub)
            return;
        *slot = (uintptr_t)stub + TT_STUB_RETURN;
    }
    tt_stack_reopen(thread, &call);
}

static void open_frames(const TtThreadSlot *slot) {
    if (slot->frame_count == 0)
        return;
    TtRuntimeThread *thread = tt_thread_acquire(slot->frames[slot->frame_count - 1].sp, 0);
    if (!thread)
        return;
    tt_stack_abandon(thread, thread->base);
    for (uint32_t i = 0; i < slot->frame_count; i++)
        open_frame(thread, &slot->frames[i]);
    tt_thread_release(thread);
}

static long follow(const TtThreadSlot *slot) {
    if (tt_turns_follow())
        open_frames(slot);
    return TT_OUTCOME_DONE;
}

// The runtime's thread-local data lies at the same distance from every thread's pointer.
static TtLocal *local_of(const TtThreadSlot *slot) {
    return (TtLocal *)((uintptr_t)&tt_local - (uintptr_t)__builtin_thread_pointer() +
                       slot->thread_pointer);
}

static bool may_be_in_hook(const TtThreadSlot *slot) {
    if (slot->is_known || !slot->thread_pointer)
        return false;
    const TtRuntimeThread *thread = local_of(slot)->thread;
    return local_of(slot)->heap_busy || (tt_thread_has_records(thread) && !thread->is_free);
}

static TtOutcome leave(uint64_t count) {
    // In a forked child whose gate is shut, the records are its parent's.
    for (uint64_t i = 0; tt_gate.open && i < count; i++)
        if (may_be_in_hook(tt_turns_slot(i)))
            return TT_OUTCOME_AGAIN;
    tt_runtime_stop();
    for (uint64_t i = 0; i < count; i++)
        if (tt_turns_slot(i)->thread_pointer)
            tt_thread_forget(local_of(tt_turns_slot(i)));
    tt_unmap_working();
    attachment->segment = -1;
    return TT_OUTCOME_DONE;
}

static TtOutcome carry_out(TtAttachAction order, uint64_t count) {
    bool patching = order == TT_ACTION_PATCH || order == TT_ACTION_PATCH_WITHOUT_GS;
    if (TT_READ(joining) || !tt_turns_may_change(patching, count))
        return TT_OUTCOME_AGAIN;
    // The host has pointed every thread at the spare block, if there is one.
    bool use_blocks = order == TT_ACTION_PATCH && attachment->spare_block &&
                      attachment->spare_block == (uintptr_t)tt_blocks_spare();
    if (!tt_patch_use_blocks(use_blocks))
        return TT_OUTCOME_FAILED;
    bool restored = tt_turns_change(patching, count);
    if (!patching && !(tt_loader_unwatch() && restored))
        return TT_OUTCOME_FAILED;
    return order == TT_ACTION_LEAVE ? leave(count) : TT_OUTCOME_DONE;
}

static long lead(TtAttachAction order, uint64_t count) {
    TtOutcome outcome = tt_turns_lead(carry_out, order, count);
    follow(tt_turns_slot(0));
    return outcome;
}

#define ADDRESS_OF(name) (uintptr_t)(name),

TtAttachment ticktree_attachment = {
    .magic = TT_ATTACHMENT_MAGIC,
    .layout_magic = TT_LAYOUT_MAGIC,
    .join = (uintptr_t)join,
    .reserve = (uintptr_t)tt_turns_reserve,
    .lead = (uintptr_t)lead,
    .follow = (uintptr_t)follow,
    .stand_ins = {TT_STAND_INS(ADDRESS_OF)},
    .stubs = (uintptr_t)tt_return_stubs,
    .stubs_end = (uintptr_t)tt_return_stubs_end,
    .stub_size = TT_STUB_SIZE,
    .return_addresses = (uintptr_t)tt_return_addresses,
    .spare_slot = (uintptr_t)spare_slot,
    .segment = -1,
};
