#include "collector/runtime/x86_64/patched.h"

#include "collector/protocol/stubs.h"
#include "collector/runtime/timing/brief.h"
#include "collector/runtime/timing/hooks.h"
#include "collector/runtime/timing/shadow-stack.h"
#include "collector/runtime/timing/thread-end.h"
#include "collector/runtime/timing/timers.h"
#include "collector/runtime/x86_64/offsets.h"

TT_INLINE uintptr_t sp_of(const TtPatchEntry *entry) {
    return (uintptr_t)&entry->return_address;
}

TT_INLINE TtCall call_of(const TtPatchEntry *entry) {
    uintptr_t function;
    __builtin_memcpy(&function, (char *)entry->trampoline - TT_AFTER_FUNCTION, sizeof function);
    TtCall call = tt_patched_call(entry, function);
    call.key_function = entry->trampoline;
    return call;
}

void tt_patched_open(TtRuntimeThread *thread, TtArc *arc, TtPatchEntry *entry) {
    if (!thread && !(thread = tt_thread_acquire(sp_of(entry), entry->trampoline)))
        return;
    TtCall call = call_of(entry);
    if ((arc = tt_stack_enter(thread, &call)))
        arc->route = TT_ROUTE_RETURNS;
    tt_thread_release(thread);
}

// A tail call of a function that is already running may have to replace a frame. Beyond the cap
// on paths, that can differ from one call of an arc to the next.
static bool may_repeat(const TtArc *arc) {
    return (arc->to->flags & TT_CONTEXT_FLAT) || tt_stack_repeats(arc, 0);
}

// `thread` is NULL if it has yet to be acquired.
static void enter_slowly(TtPatchEntry *entry, uint32_t flags, TtRuntimeThread *thread) {
    uintptr_t stub = entry->target = entry->trampoline + TT_RESUME_BYTES;
    if (!thread && !(thread = tt_thread_acquire(sp_of(entry), entry->trampoline)))
        return;
    TtCall call = call_of(entry);
    if (!(call.flags & TT_ARC_TAIL) && !(flags & TT_ARC_BARE))
        stub = (uintptr_t)tt_return_stub((void *)entry->return_address);
    call.flags |= stub ? flags : TT_ARC_BARE;
    TtArc *arc = tt_stack_enter(thread, &call);
    if (arc && !(arc->flags & TT_ARC_BARE) && !(call.flags & TT_ARC_TAIL && may_repeat(arc)) &&
        stub)
        arc->stub = entry->target = stub;
    tt_thread_release(thread);
}

void tt_patched_enter(TtRuntimeThread *thread, TtArc *arc, TtPatchEntry *entry) {
    uintptr_t sp = sp_of(entry);
    if (!arc || (arc->flags & (TT_ARC_TAIL | TT_ARC_BARE)) != TT_ARC_TAIL ||
        thread->top->sp != sp || (arc->to->flags & TT_CONTEXT_FLAT) || !tt_stack_repeats(arc, 0)) {
        enter_slowly(entry, 0, thread);
        return;
    }
    entry->target = entry->trampoline + TT_RESUME_BYTES;
    if (tt_stack_may_replace(thread->top, sp))
        tt_timing_leave(thread);
    tt_hook_enter_timed(thread, arc, sp);
}

void tt_patched_count(TtPatchEntry *entry) {
    enter_slowly(entry, TT_ARC_BARE, NULL);
    tt_patched_restore_return(entry);
}

void tt_patched_restore_return(TtPatchEntry *entry) {
    if (tt_is_return_stub(entry->return_address)) {
        entry->return_address = tt_original_return(entry->return_address);
        tt_patched_leave(NULL, sp_of(entry));
    }
}

void tt_patched_withdraw(TtPatchEntry *entry) {
    entry->target = entry->trampoline + TT_RESUME_BYTES;
    tt_thread_end_withdraw();
}

// Tail calls leave several frames with one stack pointer. They all end with `left`, unless that
// returns to a stub, which sees to the rest.
static void leave_rest(TtRuntimeThread *thread, uintptr_t sp, const TtArc *left) {
    while (thread->top->sp == sp && !tt_is_return_stub(*(const uintptr_t *)sp)) {
        left = thread->top->arc;
        tt_timing_leave(thread);
    }
    tt_thread_release_after(thread, left);
}

void tt_patched_leave(TtRuntimeThread *thread, uintptr_t sp) {
    if (!thread && !(thread = tt_thread_acquire(sp, 0)))
        return;
    const TtArc *arc = thread->top->arc;
    if (thread->top->sp == sp)
        tt_timing_leave(thread);
    else
        tt_stack_leave(thread, &(TtReturn){.sp = sp});
    leave_rest(thread, sp, arc);
}

void tt_patched_leave_briefly(TtRuntimeThread *thread, uintptr_t sp, int64_t cycles) {
    const TtArc *arc = thread->top->arc;
    tt_brief_leave(thread, cycles);
    leave_rest(thread, sp, arc);
}
