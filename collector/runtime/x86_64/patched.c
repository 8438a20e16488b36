#include "collector/runtime/x86_64/patched.h"

#include "collector/runtime/fast.h"
#include "collector/runtime/patch/stubs.h"

#define OUT_OF_LINE static __attribute__((noinline)) TT_KEEPS_REGISTERS

// A patched function's stack pointer is the address of its return address.
TT_INLINE uintptr_t sp_of(const TtPatchEntry *entry) {
    return (uintptr_t)&entry->return_address;
}

// `thread` is NULL if it has yet to be acquired.
OUT_OF_LINE void enter_slowly(TtPatchEntry *entry, uint32_t flags, TtThread *thread) {
    uintptr_t sp = sp_of(entry);
    entry->target = entry->resume;
    if (!thread && !(thread = tt_thread_acquire(sp, entry->resume)))
        return;
    tt_fast_measure(thread);
    TtCall call = {
        .key_function = entry->resume,
        .key_site = entry->return_address,
        .return_address = entry->return_address,
        .sp = sp,
        .size = sizeof sp,
        .flags = TT_ARC_PATCHED | flags,
    };
    __builtin_memcpy(&call.function, (char *)entry->resume - TT_TRAMPOLINE_PROLOGUE - sizeof sp,
                     sizeof sp);
    // After a tail call, the caller's stub is already in place.
    uintptr_t stub = 0;
    if (tt_is_return_stub(entry->return_address)) {
        call.flags |= TT_ARC_TAIL;
        call.size = 0;
    } else if (!(flags & TT_ARC_BARE)) {
        stub = (uintptr_t)tt_return_stub((void *)entry->return_address);
        call.flags |= stub ? 0 : TT_ARC_BARE;
    }
    TtArc *arc = tt_stack_enter(thread, &call);
    if (arc && stub && !(arc->flags & TT_ARC_BARE)) {
        entry->target = stub;
        arc->stub = stub;
    }
    tt_thread_release(thread);
}

OUT_OF_LINE void enter_timed(TtThread *thread, TtArc *arc, uintptr_t sp) {
    tt_fast_measure(thread);
    tt_timing_enter(thread, arc, sp);
    tt_thread_release(thread);
}

// A tail call of a function that is already running replaces the last such call's frame.
OUT_OF_LINE void enter_by_tail_call(TtPatchEntry *entry, TtThread *thread, TtArc *arc) {
    uintptr_t sp = sp_of(entry);
    entry->target = entry->resume;
    if (!(arc->flags & TT_ARC_TAIL) || (arc->flags & TT_ARC_BARE) || thread->top->sp != sp ||
        (arc->to->flags & TT_CONTEXT_FLAT)) {
        enter_slowly(entry, 0, thread);
        return;
    }
    if ((arc->flags & (TT_ARC_RECURSIVE | TT_ARC_EXCLUDED)) &&
        tt_stack_may_replace(thread->top, sp))
        tt_timing_leave(thread);
    if (!tt_fast_enter(thread, thread->shared, thread->top, arc, sp))
        enter_timed(thread, arc, sp);
}

__attribute__((aligned(TT_CACHE_LINE))) void tt_patched_enter(TtPatchEntry *entry) {
    uintptr_t sp = sp_of(entry);
    TtThread *thread = tt_local.thread;
    TtSharedThread *shared = thread->shared;
    if (!tt_fast_acquire(shared, sp)) {
        enter_slowly(entry, 0, NULL);
        return;
    }
    TtFrame *top = thread->top;
    TtArc *arc = tt_fast_find(thread, top, entry->resume, entry->return_address, sp);
    if (!arc) {
        enter_slowly(entry, 0, thread);
        return;
    }
    entry->target = arc->stub;
    if (TT_UNLIKELY(!entry->target))
        enter_by_tail_call(entry, thread, arc);
    else if (!tt_fast_enter(thread, shared, top, arc, sp))
        enter_timed(thread, arc, sp);
}

void tt_patched_count(TtPatchEntry *entry) {
    enter_slowly(entry, TT_ARC_BARE, NULL);
    // After a tail call the function would see a stub for its caller, so that frame ends here.
    if (tt_is_return_stub(entry->return_address)) {
        entry->return_address = tt_original_return(entry->return_address);
        tt_patched_leave(sp_of(entry));
    }
}

OUT_OF_LINE void leave_slowly(uintptr_t sp, TtThread *thread) {
    if (!thread && !(thread = tt_thread_acquire(sp, 0)))
        return;
    tt_stack_leave(thread, &(TtReturn){.sp = sp});
    tt_thread_release(thread);
}

// Tail calls leave several frames with one stack pointer, which all end now.
OUT_OF_LINE void leave_all(TtThread *thread, uintptr_t sp) {
    do {
        if (thread->top->stamp & TT_STAMP_TIMED)
            tt_fast_measure(thread);
        tt_timing_leave(thread);
    } while (thread->top->sp == sp);
    tt_thread_release(thread);
}

__attribute__((aligned(TT_CACHE_LINE))) void tt_patched_leave(uintptr_t sp) {
    TtThread *thread = tt_local.thread;
    TtSharedThread *shared = thread->shared;
    if (!tt_fast_acquire(shared, sp)) {
        leave_slowly(sp, NULL);
        return;
    }
    TtFrame *top = thread->top;
    if (TT_UNLIKELY(top->sp != sp))
        leave_slowly(sp, thread);
    else if (TT_UNLIKELY(top[-1].sp == sp) || !tt_fast_leave(thread, shared, top))
        leave_all(thread, sp);
}
