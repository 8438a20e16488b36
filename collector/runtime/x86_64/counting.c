// Counts a call that its stub could not, and times it if that is due.
#include "collector/runtime/x86_64/counting.h"

#include "collector/protocol/counter.h"
#include "collector/runtime/counters/blocks.h"
#include "collector/runtime/counters/call-counters.h"
#include "collector/runtime/counters/rests.h"
#include "collector/runtime/counters/slot-pages.h"
#include "collector/runtime/patch/patch.h"
#include "collector/runtime/timing/pacing.h"
#include "collector/runtime/timing/shadow-stack.h"
#include "collector/runtime/timing/timers.h"
#include "collector/runtime/x86_64/stub-calls.h"

enum { TRIAL_GRANT = 50 };

// Opens the call's frame, and returns where to go on: `resume`, or a return stub that calls that.
static uintptr_t open_frame(TtRuntimeThread *thread, const TtPatchEntry *entry, uint64_t callee,
                            uintptr_t resume, TtPacing *pacing) {
    TtCall call = tt_patched_call(entry, callee & TT_CALLEE_ADDRESS);
    uintptr_t target = resume;
    if (!(callee & TT_CALLEE_NEVER_TIMED) && !(call.flags & TT_ARC_TAIL))
        target = (uintptr_t)tt_return_stub((void *)entry->return_address);
    if (!target)
        tt_pacing_note_gap();
    call.flags |= !target || (callee & TT_CALLEE_NEVER_TIMED) ? TT_ARC_BARE : 0;
    TtArc *arc = tt_stack_enter(thread, &call);
    if (!arc || (arc->flags & TT_ARC_BARE))
        return resume;
    arc->paced_by = pacing;
    arc->is_library_call = callee & TT_CALLEE_LIBRARY;
    return target;
}

// Whether or not the call is counted, the code that it leads to may use a slot.
static TtRuntimeThread *acquire(const TtCountedCall *call) {
    TtRuntimeThread *thread = tt_thread_acquire(call->sp, call->function);
    if (tt_blocks_in_use && !tt_runtime.calibrating &&
        !(thread ? tt_blocks_use_own(thread) : tt_blocks_use_spare(call->slot)))
        tt_patch_use_blocks(false);
    return thread;
}

// A callback never rests, since only the runtime can tell its true caller.
static void pace(TtRuntimeThread *thread, const TtCountedCall *call, TtCallCounter *counter,
                 uint64_t callee) {
    counter->pacing.is_lock = (callee & TT_CALLEE_LOCKS) != 0;
    uint32_t skipped = tt_pacing_enter(thread, &counter->pacing, TT_ROUTE_STUB);
    if (counter->flags & TT_COUNTER_OUTSIDE || !tt_pacing_may_rest(&counter->pacing)) {
        tt_counters_grant(thread, call, counter, skipped);
        return;
    }
    int64_t start = tt_clock_wall();
    tt_rests_begin(thread, call, counter);
    if (call->branch)
        tt_patch_move_branch(call->branch);
    tt_timing_exclude(thread, tt_clock_wall() - start);
}

static uintptr_t count(TtPatchEntry *entry, TtCountedCall *call, uintptr_t after, bool is_jump) {
    uint64_t callee = tt_stub_callee(after);
    uintptr_t resume = 0;
    if (tt_counters_count_granted(call))
        return 0;
    // After a tail call it would see a return stub for its caller, unless the runtime steps in.
    if ((callee & TT_CALLEE_NEVER_TIMED) && is_jump)
        call->flags |= TT_COUNTER_SLOW;
    TtRuntimeThread *thread = acquire(call);
    bool is_untimed =
        tt_runtime.skips_timers && !(callee & (TT_CALLEE_ALWAYS_TIMED | TT_CALLEE_NEVER_TIMED));
    bool is_library_call = callee & TT_CALLEE_LIBRARY;
    if (thread && is_untimed && call->slot &&
        tt_slot_pages_count(thread, call, tt_patch_area_at(call->branch))) {
        tt_thread_release(thread);
        return 0;
    }
    TtCallCounter *counter = thread ? tt_counters_count(thread, call) : NULL;
    // The frame of a site's first library call tells who has caused a callback.
    if (counter && is_untimed && !(counter->flags & TT_COUNTER_OUTSIDE) &&
        (!is_library_call || counter->lately > 1)) {
        // A caller gets its place in the cache only once it has proved busy.
        bool is_new = call->way && counter->lately == 1;
        tt_counters_grant(thread, call, counter, is_new ? TRIAL_GRANT : TT_LARGEST_GRANT);
    } else if (counter && !tt_counters_use_grant(counter)) {
        TtPacing *pacing = callee & TT_CALLEE_ALWAYS_TIMED ? NULL : &counter->pacing;
        resume = after + TT_AFTER_RESUME;
        entry->target = open_frame(thread, entry, callee, resume, pacing);
        if (pacing)
            pace(thread, call, counter, callee);
        tt_rests_review(thread);
    }
    if (thread) {
        thread->shared->lost += !counter;
        tt_thread_release(thread);
    }
    if (callee & TT_CALLEE_NEVER_TIMED)
        tt_patched_restore_return(entry);
    return resume;
}

uintptr_t tt_counting_by_caller(TtPatchEntry *entry) {
    bool is_tail = tt_is_return_stub(entry->return_address);
    TtCountedCall call;
    tt_stub_read_caller(entry, &call);
    call.site = tt_original_return(entry->return_address);
    call.flags |= is_tail ? TT_COUNTER_TAIL : 0;
    return count(entry, &call, entry->trampoline, is_tail);
}

uintptr_t tt_counting_by_site(TtPatchEntry *entry) {
    TtCountedCall call;
    uintptr_t after = tt_stub_read_site(entry, &call);
    return count(entry, &call, after, tt_stub_site(entry)->is_jump);
}

uintptr_t tt_counting_by_target(TtPatchEntry *entry) {
    TtCountedCall call;
    uintptr_t after = tt_stub_read_target(entry, &call);
    if (after)
        return count(entry, &call, after, true);
    TtRuntimeThread *thread = tt_counters_count_granted(&call) ? NULL : acquire(&call);
    TtCallCounter *counter = thread ? tt_counters_count(thread, &call) : NULL;
    if (counter)
        tt_counters_grant(thread, &call, counter, TT_LARGEST_GRANT);
    if (thread)
        tt_thread_release(thread);
    return 0;
}

void tt_patch_fill_routines(TtArea *area) {
    area->open = (uintptr_t)tt_patch_open;
    area->exit = (uintptr_t)tt_patch_exit;
    area->enter = (uintptr_t)tt_patch_enter;
    area->count = (uintptr_t)tt_patch_count;
    area->withdraw = (uintptr_t)tt_patch_withdraw;
    area->system_call = (uintptr_t)tt_patch_system_call;
    area->heap = (uintptr_t)tt_heap_hook;
    area->by_caller = (uintptr_t)tt_count_by_caller;
    area->by_site = (uintptr_t)tt_count_by_site;
    area->by_target = (uintptr_t)tt_count_by_target;
}
