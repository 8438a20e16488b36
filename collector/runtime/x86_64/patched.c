#include "collector/runtime/x86_64/patched.h"

#include "collector/runtime/hooks.h"
#include "collector/runtime/patch/stubs.h"
#include "collector/runtime/stack.h"
#include "collector/runtime/timing.h"
#include "collector/runtime/x86_64/offsets.h"

#define CHECK_OFFSET(type, field, offset) _Static_assert(offsetof(type, field) == (offset), #field)
CHECK_OFFSET(TtThread, shared, TT_THREAD_SHARED);
CHECK_OFFSET(TtThread, top, TT_THREAD_TOP);
CHECK_OFFSET(TtThread, limit, TT_THREAD_LIMIT);
CHECK_OFFSET(TtThread, cache.slots, TT_THREAD_SLOTS);
CHECK_OFFSET(TtThread, cache.mask, TT_THREAD_MASK);
CHECK_OFFSET(TtThread, context, TT_THREAD_CONTEXT);
CHECK_OFFSET(TtThread, reads_first, TT_THREAD_READS_FIRST);
CHECK_OFFSET(TtSharedThread, state, TT_SHARED_STATE);
CHECK_OFFSET(TtSharedThread, tick, TT_SHARED_TICK);
CHECK_OFFSET(TtFrame, sp, TT_FRAME_SP);
CHECK_OFFSET(TtFrame, arc, TT_FRAME_ARC);
CHECK_OFFSET(TtFrame, stamp, TT_FRAME_STAMP);
CHECK_OFFSET(TtArc, key_function, TT_ARC_KEY_FUNCTION);
CHECK_OFFSET(TtArc, key_site, TT_ARC_KEY_SITE);
CHECK_OFFSET(TtArc, from, TT_ARC_FROM);
CHECK_OFFSET(TtArc, to, TT_ARC_TO);
CHECK_OFFSET(TtArc, calls, TT_ARC_CALLS);
CHECK_OFFSET(TtArc, next_timed, TT_ARC_NEXT_TIMED);
CHECK_OFFSET(TtArc, gap, TT_ARC_GAP);
CHECK_OFFSET(TtArc, stub, TT_ARC_SIZE_OR_STUB);
_Static_assert(sizeof(TtFrame) == TT_FRAME_BYTES && TT_NEAR == TT_NEAR_BYTES &&
                   TT_ARC_HASH_FACTOR == TT_HASH_FACTOR && TT_ARC_HASH_SHIFT == TT_HASH_SHIFT,
               "entry.S");

// A patched function's stack pointer is the address of its return address.
TT_INLINE uintptr_t sp_of(const TtPatchEntry *entry) {
    return (uintptr_t)&entry->return_address;
}

// `thread` is NULL if it has yet to be acquired.
static void enter_slowly(TtPatchEntry *entry, uint32_t flags, TtThread *thread) {
    uintptr_t sp = sp_of(entry);
    entry->target = entry->resume;
    if (!thread && !(thread = tt_thread_acquire(sp, entry->resume)))
        return;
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

void tt_patched_enter(TtThread *thread, TtArc *arc, TtPatchEntry *entry) {
    uintptr_t sp = sp_of(entry);
    if (!arc || (arc->flags & (TT_ARC_TAIL | TT_ARC_BARE)) != TT_ARC_TAIL ||
        thread->top->sp != sp || (arc->to->flags & TT_CONTEXT_FLAT)) {
        enter_slowly(entry, 0, thread);
        return;
    }
    // A tail call of a function that is already running replaces the last such call's frame.
    entry->target = entry->resume;
    if ((arc->flags & (TT_ARC_RECURSIVE | TT_ARC_EXCLUDED)) &&
        tt_stack_may_replace(thread->top, sp))
        tt_timing_leave(thread);
    tt_hook_enter_timed(thread, arc, sp);
}

void tt_patched_count(TtPatchEntry *entry) {
    enter_slowly(entry, TT_ARC_BARE, NULL);
    // After a tail call the function would see a stub for its caller, so that frame ends here.
    if (tt_is_return_stub(entry->return_address)) {
        entry->return_address = tt_original_return(entry->return_address);
        tt_patched_leave(NULL, sp_of(entry));
    }
}

void tt_patched_leave(TtThread *thread, uintptr_t sp) {
    if (!thread && !(thread = tt_thread_acquire(sp, 0)))
        return;
    if (thread->top->sp != sp)
        tt_stack_leave(thread, &(TtReturn){.sp = sp});
    // Tail calls leave several frames with one stack pointer, which all end now.
    while (thread->top->sp == sp)
        tt_timing_leave(thread);
    tt_thread_release(thread);
}
