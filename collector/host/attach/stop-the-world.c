#include "collector/host/attach/stop-the-world.h"

#include "collector/host/attach/bindings.h"
#include "collector/host/attach/open-frames.h"
#include "collector/host/attach/signal-frames.h"
#include "collector/host/ptrace/remote-call.h"
#include "data/util/error.h"

#include <glib/gi18n.h>

typedef struct {
    TtTarget *target;
    TtThreadStopper *stopper;
    GArray *stacks;
    TtAttachAction order;
    GPtrArray *with_frames; // The followers that have some to open.
} Stop;

static const TtTargetStack *stack_of(const Stop *stop, guint index) {
    return &g_array_index(stop->stacks, TtTargetStack, index);
}

static gboolean is_patching(const Stop *stop) {
    return stop->order == TT_ACTION_PATCH || stop->order == TT_ACTION_PATCH_WITHOUT_GS;
}

// It takes effect with the thread's next remote call, or when that is taken back.
static void set_gs_bases(const Stop *stop, guint64 base) {
    for (guint i = 0; i < stop->stopper->threads->len; i++)
        tt_stopper_thread(stop->stopper, i)->registers.gs_base = base;
}

// Whether the threads' GS bases are all of the runtime's making: 0, or in the shared memory.
static gboolean owns_gs_bases(const Stop *stop) {
    for (guint i = 0; i < stop->stopper->threads->len; i++) {
        guint64 base = tt_stopper_thread(stop->stopper, i)->registers.gs_base;
        const TtMapping *mapping = base ? tt_mappings_find(stop->stopper->mappings, base) : NULL;
        if (base && !(mapping && g_str_has_prefix(mapping->path, "/SYSV")))
            return FALSE;
    }
    return TRUE;
}

static gboolean reserve_slots(const Stop *stop) {
    const TtAttachment *attachment = &stop->target->attachment;
    guint count = stop->stopper->threads->len;
    if (count <= attachment->slot_count)
        return TRUE;
    TtRemoteCall call = {
        attachment->reserve, {count + count / 2}, attachment->spare_slot + TT_THREAD_SLOT_SIZE, 0};
    guint64 outcome;
    return tt_remote_call(stop->stopper, tt_stopper_thread(stop->stopper, 0), &call, &outcome) &&
           outcome == TT_OUTCOME_DONE && tt_target_read_attachment(stop->target, stop->stopper);
}

static void list_pcs(const TtStoppedThread *thread, const TtTargetStack *stack, guint64 own,
                     TtThreadSlot *slot) {
    const TtTargetFrame *innermost = tt_target_frame(stack, 0);
    if (!tt_open_frames_is_at_entry(innermost) || innermost->pc != tt_remote_call_next_pc(thread))
        slot->pcs[slot->pc_count++] = own;
    for (guint i = 1; i < stack->frames->len && slot->pc_count < TT_THREAD_SLOT_PCS; i++) {
        const TtTargetFrame *frame = tt_target_frame(stack, i);
        if (frame->pc_word && !tt_open_frames_is_at_entry(frame))
            slot->pcs[slot->pc_count++] = frame->pc_word;
    }
}

// The leader reads its own slot as soon as it runs, so that is written before it gets its remote
// call.
static gboolean prepare_thread(Stop *stop, guint index, TtThreadSlot *slot) {
    const TtAttachment *attachment = &stop->target->attachment;
    const TtTargetStack *stack = stack_of(stop, index);
    TtStoppedThread *thread = tt_stopper_thread(stop->stopper, index);
    guint64 address = attachment->slots + (guint64)index * TT_THREAD_SLOT_SIZE;
    TtRemoteCall call = {attachment->follow, {address}, address + TT_THREAD_SLOT_SIZE, 0};
    if (index == 0)
        call = (TtRemoteCall){attachment->lead, {stop->order, stop->stacks->len}, call.stack, 0};
    slot->thread_pointer =
        stop->target->freestanding ? 0 : tt_remote_call_thread_pointer(stop->stopper, thread);
    slot->tid = thread->tid;
    slot->is_known = stack->is_whole;
    slot->pc_count = slot->frame_count = 0;
    list_pcs(thread, stack, tt_remote_call_pc_word(call.stack), slot);
    if (is_patching(stop) && slot->thread_pointer)
        tt_open_frames_find(stack, slot);
    if (index > 0 && slot->frame_count > 0)
        g_ptr_array_add(stop->with_frames, thread);
    gsize size = offsetof(TtThreadSlot, frames) + slot->frame_count * sizeof *slot->frames;
    return tt_stopper_write(stop->stopper, address, slot, size) &&
           tt_remote_call_give(stop->stopper, thread, &call);
}

static gboolean prepare_all(Stop *stop) {
    g_autofree TtThreadSlot *slot = g_new0(TtThreadSlot, 1);
    guint32 turn = TT_TURN_OPEN;
    gboolean prepared =
        reserve_slots(stop) &&
        tt_stopper_write(stop->stopper, stop->target->attachment_at + offsetof(TtAttachment, turn),
                         &turn, sizeof turn);
    for (guint i = stop->stacks->len; prepared && i-- > 0;)
        prepared = prepare_thread(stop, i, slot);
    return prepared;
}

// The freestanding runtime finds a thread's state through its base, as long as it may be running.
static void pass_on_gs_bases(const Stop *stop) {
    for (guint i = 0; stop->order != TT_ACTION_UNPATCH && i < stop->stopper->threads->len; i++) {
        guint64 slot = stop->target->attachment.slots + (guint64)i * TT_THREAD_SLOT_SIZE;
        tt_stopper_read(stop->stopper, slot + offsetof(TtThreadSlot, gs_base),
                        &tt_stopper_thread(stop->stopper, i)->registers.gs_base, sizeof(guint64));
    }
}

static TtOutcome carry_out(Stop *stop, GError **error) {
    TtThreadStopper *stopper = stop->stopper;
    g_autoptr(GPtrArray) with_frames = stop->with_frames = g_ptr_array_new();
    TtStoppedThread *leader = tt_stopper_thread(stopper, 0);
    TtOutcome outcome = TT_OUTCOME_FAILED;
    // A thread may stand in counted code, and needs a block of counters before its next call.
    gboolean owns_gs = owns_gs_bases(stop);
    if (stop->order == TT_ACTION_PATCH && !owns_gs)
        stop->order = TT_ACTION_PATCH_WITHOUT_GS;
    if (stop->order == TT_ACTION_PATCH && stop->target->attachment.spare_block)
        set_gs_bases(stop, stop->target->attachment.spare_block);
    if (prepare_all(stop)) {
        tt_remote_call_run(stopper, &leader, 1);
        // If the leader does not come back it was killed, and the next try finds that out.
        outcome = leader->lost ? TT_OUTCOME_AGAIN : leader->result;
    }
    if (outcome == TT_OUTCOME_DONE)
        tt_remote_call_run(stopper, (TtStoppedThread **)with_frames->pdata, with_frames->len);
    if (stop->target->freestanding && outcome == TT_OUTCOME_DONE)
        pass_on_gs_bases(stop);
    else if (!stop->target->freestanding && owns_gs && !leader->lost &&
             is_patching(stop) != (outcome == TT_OUTCOME_DONE))
        set_gs_bases(stop, 0);
    for (guint i = 0; i < stopper->threads->len; i++)
        tt_remote_call_take_back(stopper, tt_stopper_thread(stopper, i));
    if (outcome == TT_OUTCOME_FAILED)
        g_set_error(error, TT_ERROR, TT_ERROR_REFUSED,
                    _("The system does not let it change its code, or it is out of memory. Check "
                      "its limits and its security policy."));
    return outcome;
}

// One that is on its way through the runtime may be heading for an earlier attach's trampoline.
static gboolean is_in_the_way(const Stop *stop, guint index) {
    const TtTargetStack *stack = stack_of(stop, index);
    const TtStoppedThread *thread = tt_stopper_thread(stop->stopper, index);
    if (stop->target->freestanding)
        return stack->in_remote_call || tt_thread_is_about_to_clone(stop->stopper, thread);
    return stack->in_remote_call || (stack->in_runtime && !thread->state.in_kernel);
}

TtOutcome tt_stop_the_world_to_attach(TtTarget *target, GError **error) {
    g_autoptr(TtThreadStopper) stopper = tt_target_stop(target, error);
    if (!stopper)
        return TT_OUTCOME_FAILED;
    TtInstrument *instrument = target->instrument;
    if (target->attachment.segment != instrument->segment.id) {
        g_set_error(error, TT_ERROR, TT_ERROR_FAILED,
                    _("It has just started another program. Attach again."));
        return TT_OUTCOME_FAILED;
    }
    g_autoptr(GArray) stacks = tt_target_unwind(target, stopper);
    Stop stop = {target, stopper, stacks, TT_ACTION_PATCH, NULL};
    for (guint i = 0; i < stacks->len; i++)
        if (is_in_the_way(&stop, i))
            return TT_OUTCOME_AGAIN;
    TtOutcome outcome = carry_out(&stop, error);
    if (outcome == TT_OUTCOME_DONE) {
        tt_bindings_set(target, stopper, TRUE);
        // Neither the stop nor the CPU time that threads have used so far belongs in the profile.
        tt_instrument_backend.reset(&instrument->base);
    }
    return outcome;
}

TtOutcome tt_stop_the_world_to_detach(TtTarget *target, gint64 segment, gboolean *restored,
                                      GError **error) {
    g_autoptr(TtThreadStopper) stopper = tt_target_stop(target, error);
    if (!stopper)
        return TT_OUTCOME_FAILED;
    if (segment < 0 || target->attachment.segment != segment)
        return TT_OUTCOME_DONE;
    g_autoptr(GArray) stacks = tt_target_unwind(target, stopper);
    Stop stop = {target, stopper, stacks, TT_ACTION_LEAVE, NULL};
    for (guint i = 0; i < stacks->len; i++) {
        if (stack_of(&stop, i)->in_remote_call)
            return TT_OUTCOME_AGAIN;
        if (stack_of(&stop, i)->in_runtime)
            stop.order = TT_ACTION_UNPATCH;
    }
    if (*restored && stop.order == TT_ACTION_UNPATCH)
        return TT_OUTCOME_AGAIN;
    tt_bindings_set(target, stopper, FALSE);
    TtOutcome outcome = carry_out(&stop, error);
    *restored |= outcome == TT_OUTCOME_DONE;
    return outcome == TT_OUTCOME_DONE && stop.order == TT_ACTION_UNPATCH ? TT_OUTCOME_AGAIN
                                                                         : outcome;
}
