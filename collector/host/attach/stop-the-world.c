#include "collector/host/attach/stop-the-world.h"

#include "collector/host/attach/bindings.h"
#include "collector/host/attach/open-frames.h"
#include "collector/host/ptrace/remote-call.h"
#include "data/error.h"

#include <glib/gi18n.h>

typedef struct {
    TtTarget *target;
    TtThreadStopper *halt;
    GArray *stacks;
    TtOrder order;
    GPtrArray *with_frames; // The followers that have some to open.
} Gathering;

static const TtTargetStack *stack_of(const Gathering *gathering, guint index) {
    return &g_array_index(gathering->stacks, TtTargetStack, index);
}

static gboolean is_patching(const Gathering *gathering) {
    return gathering->order == TT_ORDER_PATCH || gathering->order == TT_ORDER_PATCH_WITHOUT_GS;
}

// It takes effect with the thread's next remote call, or when that is taken back.
static void set_gs_bases(const Gathering *gathering, guint64 base) {
    for (guint i = 0; i < gathering->halt->threads->len; i++)
        tt_stopper_thread(gathering->halt, i)->registers.gs_base = base;
}

// Whether the threads' GS bases are all of the runtime's making: 0, or in the shared memory.
static gboolean owns_gs_bases(const Gathering *gathering) {
    for (guint i = 0; i < gathering->halt->threads->len; i++) {
        guint64 base = tt_stopper_thread(gathering->halt, i)->registers.gs_base;
        const TtMapping *mapping = base ? tt_mappings_find(gathering->halt->mappings, base) : NULL;
        if (base && !(mapping && g_str_has_prefix(mapping->path, "/SYSV")))
            return FALSE;
    }
    return TRUE;
}

static gboolean reserve_seats(const Gathering *gathering) {
    const TtAttachment *attachment = &gathering->target->attachment;
    guint count = gathering->halt->threads->len;
    if (count <= attachment->seat_count)
        return TRUE;
    TtRemoteCall errand = {
        attachment->reserve, {count + count / 2}, attachment->spare_seat + TT_THREAD_SLOT_SIZE, 0};
    guint64 outcome;
    return tt_remote_call(gathering->halt, tt_stopper_thread(gathering->halt, 0), &errand,
                          &outcome) &&
           outcome == TT_OUTCOME_DONE &&
           tt_target_read_attachment(gathering->target, gathering->halt);
}

static void list_pcs(const TtStoppedThread *thread, const TtTargetStack *stack, guint64 own,
                     TtThreadSlot *seat) {
    const TtTargetFrame *innermost = tt_target_frame(stack, 0);
    if (!tt_open_frames_is_at_entry(innermost) || innermost->pc != tt_remote_call_next_pc(thread))
        seat->pcs[seat->pc_count++] = own;
    for (guint i = 1; i < stack->frames->len && seat->pc_count < TT_THREAD_SLOT_PCS; i++) {
        const TtTargetFrame *frame = tt_target_frame(stack, i);
        if (frame->pc_word && !tt_open_frames_is_at_entry(frame))
            seat->pcs[seat->pc_count++] = frame->pc_word;
    }
}

// The leader reads its own seat as soon as it runs, so that is written before it gets its errand.
static gboolean seat_thread(Gathering *gathering, guint index, TtThreadSlot *seat) {
    const TtAttachment *attachment = &gathering->target->attachment;
    const TtTargetStack *stack = stack_of(gathering, index);
    TtStoppedThread *thread = tt_stopper_thread(gathering->halt, index);
    guint64 address = attachment->seats + (guint64)index * TT_THREAD_SLOT_SIZE;
    TtRemoteCall errand = {attachment->follow, {address}, address + TT_THREAD_SLOT_SIZE, 0};
    if (index == 0)
        errand = (TtRemoteCall){
            attachment->lead, {gathering->order, gathering->stacks->len}, errand.stack, 0};
    seat->thread_pointer = tt_remote_call_thread_pointer(gathering->halt, thread);
    seat->is_known = stack->is_whole;
    seat->pc_count = seat->frame_count = 0;
    list_pcs(thread, stack, tt_remote_call_pc_word(errand.stack), seat);
    if (is_patching(gathering) && seat->thread_pointer)
        tt_open_frames_find(stack, seat);
    if (index > 0 && seat->frame_count > 0)
        g_ptr_array_add(gathering->with_frames, thread);
    gsize size = offsetof(TtThreadSlot, frames) + seat->frame_count * sizeof *seat->frames;
    return tt_stopper_write(gathering->halt, address, seat, size) &&
           tt_remote_call_give(gathering->halt, thread, &errand);
}

static gboolean seat_all(Gathering *gathering) {
    g_autofree TtThreadSlot *seat = g_new0(TtThreadSlot, 1);
    guint32 turn = TT_TURN_OPEN;
    gboolean seated =
        reserve_seats(gathering) &&
        tt_stopper_write(gathering->halt,
                         gathering->target->attachment_at + offsetof(TtAttachment, turn), &turn,
                         sizeof turn);
    for (guint i = gathering->stacks->len; seated && i-- > 0;)
        seated = seat_thread(gathering, i, seat);
    return seated;
}

static TtOutcome gather(Gathering *gathering, GError **error) {
    TtThreadStopper *halt = gathering->halt;
    g_autoptr(GPtrArray) with_frames = gathering->with_frames = g_ptr_array_new();
    TtStoppedThread *leader = tt_stopper_thread(halt, 0);
    TtOutcome outcome = TT_OUTCOME_FAILED;
    // A thread may stand in counted code, and needs a block of counters before its next call.
    gboolean owns_gs = owns_gs_bases(gathering);
    if (gathering->order == TT_ORDER_PATCH && !owns_gs)
        gathering->order = TT_ORDER_PATCH_WITHOUT_GS;
    if (gathering->order == TT_ORDER_PATCH && gathering->target->attachment.spare_block)
        set_gs_bases(gathering, gathering->target->attachment.spare_block);
    if (seat_all(gathering)) {
        tt_remote_call_run(halt, &leader, 1);
        // If the leader does not come back it was killed, and the next try finds that out.
        outcome = leader->lost ? TT_OUTCOME_AGAIN : leader->result;
    }
    if (outcome == TT_OUTCOME_DONE)
        tt_remote_call_run(halt, (TtStoppedThread **)with_frames->pdata, with_frames->len);
    if (owns_gs && !leader->lost && is_patching(gathering) != (outcome == TT_OUTCOME_DONE))
        set_gs_bases(gathering, 0);
    for (guint i = 0; i < halt->threads->len; i++)
        tt_remote_call_take_back(halt, tt_stopper_thread(halt, i));
    if (outcome == TT_OUTCOME_FAILED)
        g_set_error(error, TT_ERROR, TT_ERROR_REFUSED,
                    _("The system does not let it change its code, or it is out of memory. Check "
                      "its limits and its security policy."));
    return outcome;
}

// One that is on its way through the runtime may be heading for an earlier attach's trampoline.
static gboolean is_in_the_way(const Gathering *gathering, guint index) {
    const TtTargetStack *stack = stack_of(gathering, index);
    return stack->on_errand ||
           (stack->in_runtime && !tt_stopper_thread(gathering->halt, index)->state.in_kernel);
}

TtOutcome tt_stop_the_world_to_attach(TtTarget *target, GError **error) {
    g_autoptr(TtThreadStopper) halt = tt_target_stop(target, error);
    if (!halt)
        return TT_OUTCOME_FAILED;
    TtInstrument *instrument = target->instrument;
    if (target->attachment.segment != instrument->segment.id) {
        g_set_error(error, TT_ERROR, TT_ERROR_FAILED,
                    _("It has just started another program. Attach again."));
        return TT_OUTCOME_FAILED;
    }
    g_autoptr(GArray) stacks = tt_target_unwind(target, halt);
    Gathering gathering = {target, halt, stacks, TT_ORDER_PATCH, NULL};
    for (guint i = 0; i < stacks->len; i++)
        if (is_in_the_way(&gathering, i))
            return TT_OUTCOME_AGAIN;
    TtOutcome outcome = gather(&gathering, error);
    if (outcome == TT_OUTCOME_DONE) {
        tt_bindings_set(target, halt, TRUE);
        // Neither the stop nor the CPU time that threads have used so far belongs in the profile.
        tt_instrument_backend.reset(&instrument->base);
    }
    return outcome;
}

TtOutcome tt_stop_the_world_to_detach(TtTarget *target, gint64 segment, gboolean *restored,
                                      GError **error) {
    g_autoptr(TtThreadStopper) halt = tt_target_stop(target, error);
    if (!halt)
        return TT_OUTCOME_FAILED;
    if (segment < 0 || target->attachment.segment != segment)
        return TT_OUTCOME_DONE;
    g_autoptr(GArray) stacks = tt_target_unwind(target, halt);
    Gathering gathering = {target, halt, stacks, TT_ORDER_LEAVE, NULL};
    for (guint i = 0; i < stacks->len; i++) {
        if (stack_of(&gathering, i)->on_errand)
            return TT_OUTCOME_AGAIN;
        if (stack_of(&gathering, i)->in_runtime)
            gathering.order = TT_ORDER_UNPATCH;
    }
    if (*restored && gathering.order == TT_ORDER_UNPATCH)
        return TT_OUTCOME_AGAIN;
    tt_bindings_set(target, halt, FALSE);
    TtOutcome outcome = gather(&gathering, error);
    *restored |= outcome == TT_OUTCOME_DONE;
    return outcome == TT_OUTCOME_DONE && gathering.order == TT_ORDER_UNPATCH ? TT_OUTCOME_AGAIN
                                                                             : outcome;
}
