// Counts a call that its stub could not, and times it if that is due.
#include "collector/runtime/x86_64/counting.h"

#include "collector/protocol/counter.h"
#include "collector/protocol/stubs.h"
#include "collector/runtime/base/modules.h"
#include "collector/runtime/counters/blocks.h"
#include "collector/runtime/counters/call-counters.h"
#include "collector/runtime/patch/patch.h"
#include "collector/runtime/timing/pacing.h"
#include "collector/runtime/timing/shadow-stack.h"
#include "collector/runtime/x86_64/code.h"

// From a function's entry to its trampoline: a short jump, a hop, and for a PLT entry one more.
enum { MOST_JUMPS = 3 };

enum { TRIAL_GRANT = 50 };

static uint64_t callee_of(uintptr_t after) {
    return tt_callee_of(*(const TtUnaligned64 *)(after - TT_AFTER_FUNCTION), after);
}

// `after` is that of the callee's trampoline.
static TtCountedCall call_to(const TtPatchEntry *entry, uintptr_t after) {
    return (TtCountedCall){
        .key = tt_site_key(0, entry->trampoline),
        .function = callee_of(after) & TT_CALLEE_ADDRESS,
        .body = after + TT_AFTER_BODY,
        .sp = (uintptr_t)&entry->return_address,
    };
}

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

static uintptr_t count(TtPatchEntry *entry, TtCountedCall *call, uintptr_t after, bool is_jump) {
    uint64_t callee = callee_of(after);
    uintptr_t resume = 0;
    if (tt_counters_count_granted(call))
        return 0;
    // After a tail call it would see a return stub for its caller, unless the runtime steps in.
    if ((callee & TT_CALLEE_NEVER_TIMED) && is_jump)
        call->flags |= TT_COUNTER_SLOW;
    TtRuntimeThread *thread = acquire(call);
    // The frame of a library call tells who has caused a callback.
    bool is_untimed =
        tt_runtime.skips_timers &&
        !(callee & (TT_CALLEE_ALWAYS_TIMED | TT_CALLEE_NEVER_TIMED | TT_CALLEE_LIBRARY));
    if (thread && is_untimed && tt_counters_count_first(thread, call)) {
        tt_thread_release(thread);
        return 0;
    }
    TtCallCounter *counter = thread ? tt_counters_count(thread, call) : NULL;
    if (counter && is_untimed && !(counter->flags & TT_COUNTER_OUTSIDE)) {
        // A caller gets its place in the cache only once it has proved busy.
        bool is_new = call->way && counter->lately == 1;
        tt_counters_grant(thread, call, counter, is_new ? TRIAL_GRANT : TT_LARGEST_GRANT);
    } else if (counter && !tt_counters_use_grant(counter)) {
        TtPacing *pacing = callee & TT_CALLEE_ALWAYS_TIMED ? NULL : &counter->pacing;
        resume = after + TT_AFTER_RESUME;
        entry->target = open_frame(thread, entry, callee, resume, pacing);
        if (pacing)
            tt_counters_grant(thread, call, counter,
                              tt_pacing_enter(thread, pacing, TT_ROUTE_STUB));
    }
    if (thread) {
        thread->shared->lost += !counter;
        tt_thread_release(thread);
    }
    if (callee & TT_CALLEE_NEVER_TIMED)
        tt_patched_restore_return(entry);
    return resume;
}

// Works out the way as the cache's own code does. `mask` is where that has its mask.
static void choose_way(TtCountedCall *call, uintptr_t mask, uintptr_t key, uintptr_t bits) {
    uint32_t keys = *(const TtUnaligned32 *)(mask + TT_MASK_TO_KEYS) / sizeof(uint64_t);
    call->way = keys + (bits & *(const uint8_t *)mask) + 1;
    call->way_key = key ^ (uintptr_t)__builtin_thread_pointer();
}

uintptr_t tt_counting_by_caller(TtPatchEntry *entry) {
    bool is_tail = tt_is_return_stub(entry->return_address);
    TtCountedCall call = call_to(entry, entry->trampoline);
    call.key ^= entry->return_address;
    call.site = tt_original_return(entry->return_address);
    call.flags = TT_COUNTER_LOOKED_UP | (is_tail ? TT_COUNTER_TAIL : 0);
    if (callee_of(entry->trampoline) & TT_CALLEE_CACHED) {
        uintptr_t cache =
            entry->trampoline - *(const TtUnaligned32 *)(entry->trampoline - TT_AFTER_CACHE);
        choose_way(&call, cache + TT_CACHE_MASK, entry->return_address, entry->return_address);
    }
    return count(entry, &call, entry->trampoline, is_tail);
}

uintptr_t tt_counting_by_site(TtPatchEntry *entry) {
    const int8_t *after = (const int8_t *)entry->trampoline;
    const TtSiteRecord *site = (const TtSiteRecord *)(after + TT_AFTER_SITE_RECORD);
    const int8_t *stub = after + 2 + after[1] - TT_STUB_FAST;
    uintptr_t trampoline = entry->trampoline + (intptr_t)site->trampoline;
    TtCountedCall call = call_to(entry, trampoline);
    call.site = call.function + (intptr_t)site->site;
    call.slot = *(const TtUnaligned32 *)(stub + TT_STUB_SLOT) / sizeof(uint64_t) + 1;
    return count(entry, &call, trampoline, site->is_jump);
}

// The `after` of the trampoline that a jump to `target` comes to before it does anything, or 0.
static uintptr_t find_trampoline(uintptr_t target) {
    for (int jumps = 0; jumps <= MOST_JUMPS && target; jumps++) {
        const TtArea *area = tt_patch_area_at(target);
        if (area && tt_is_cache(target))
            target = tt_jump_destination(target - TT_CACHE_AROUND);
        if (area)
            return tt_calls_through(target, &area->by_caller) ? target + TT_AFTER_CALL : 0;
        target = tt_modules_hold(target) ? tt_jump_destination(target) : 0;
    }
    return 0;
}

uintptr_t tt_counting_by_target(TtPatchEntry *entry) {
    uintptr_t after = find_trampoline(entry->target);
    TtCountedCall call = {
        .function = entry->target,
        .body = entry->target,
        .sp = (uintptr_t)&entry->return_address,
        .flags = TT_COUNTER_IGNORED,
    };
    if (after)
        call = call_to(entry, after);
    call.key = tt_site_key(entry->target, entry->trampoline);
    call.site =
        entry->trampoline +
        (intptr_t)(int32_t) * (const TtUnaligned32 *)(entry->trampoline + TT_AFTER_JUMP_END);
    choose_way(&call, entry->trampoline - TT_AFTER_TARGETS + TT_TARGETS_MASK, entry->target,
               entry->target >> 2);
    entry->target = call.body;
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
