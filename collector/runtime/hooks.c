#include "collector/runtime/hooks.h"

#include "collector/runtime/fast.h"

#define OUT_OF_LINE static __attribute__((noinline))

// `thread` is NULL if it has yet to be acquired.
OUT_OF_LINE void enter_slowly(uintptr_t function, uintptr_t return_address, uintptr_t hook,
                              uintptr_t sp, TtThread *thread) {
    if (!thread && !(thread = tt_thread_acquire(sp, function)))
        return;
    tt_fast_measure(thread);
    TtCall call = {
        .key_function = function,
        .key_site = tt_site_key(return_address, hook),
        .function = function,
        .return_address = return_address,
        .hook = hook,
        .sp = sp,
    };
    tt_stack_enter(thread, &call);
    tt_thread_release(thread);
}

OUT_OF_LINE void enter_timed(TtThread *thread, TtArc *arc, uintptr_t sp) {
    tt_fast_measure(thread);
    tt_timing_enter(thread, arc, sp);
    tt_thread_release(thread);
}

__attribute__((aligned(TT_CACHE_LINE))) void __cyg_profile_func_enter(void *function,
                                                                      void *return_address) {
    uintptr_t sp = (uintptr_t)__builtin_dwarf_cfa();
    uintptr_t hook = (uintptr_t)__builtin_return_address(0);
    TtThread *thread = tt_local.thread;
    TtSharedThread *shared = thread->shared;
    if (!tt_fast_acquire(shared, sp)) {
        enter_slowly((uintptr_t)function, (uintptr_t)return_address, hook, sp, NULL);
        return;
    }
    TtFrame *top = thread->top;
    TtArc *arc = tt_fast_find(thread, top, (uintptr_t)function,
                              tt_site_key((uintptr_t)return_address, hook), sp);
    if (!arc)
        enter_slowly((uintptr_t)function, (uintptr_t)return_address, hook, sp, thread);
    else if (!tt_fast_enter(thread, shared, top, arc, sp))
        enter_timed(thread, arc, sp);
}

OUT_OF_LINE void leave_slowly(uintptr_t function, bool frame_gone, uintptr_t sp, TtThread *thread) {
    if (!thread && !(thread = tt_thread_acquire(sp, 0)))
        return;
    tt_stack_leave(thread, &(TtReturn){function, sp, frame_gone});
    tt_thread_release(thread);
}

OUT_OF_LINE void leave_timed(TtThread *thread) {
    tt_fast_measure(thread);
    tt_timing_leave(thread);
    tt_thread_release(thread);
}

__attribute__((aligned(TT_CACHE_LINE))) void __cyg_profile_func_exit(void *function,
                                                                     void *return_address) {
    uintptr_t sp = (uintptr_t)__builtin_dwarf_cfa();
    bool frame_gone = __builtin_return_address(0) == return_address;
    TtThread *thread = tt_local.thread;
    TtSharedThread *shared = thread->shared;
    if (!tt_fast_acquire(shared, sp)) {
        leave_slowly((uintptr_t)function, frame_gone, sp, NULL);
        return;
    }
    TtFrame *top = thread->top;
    const TtArc *arc = top->arc;
    if (TT_UNLIKELY(arc->key_function != (uintptr_t)function ||
                    top->sp + (frame_gone ? arc->size : 0) != sp))
        leave_slowly((uintptr_t)function, frame_gone, sp, thread);
    else if (!tt_fast_leave(thread, shared, top))
        leave_timed(thread);
}
