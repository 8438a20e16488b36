// The hooks, for processors without assembly. An ifunc resolver calls them before its thread's
// storage is set up, so they look at the gate first.
#include "collector/runtime/timing/fast-path.h"
#include "collector/runtime/timing/hooks.h"

__attribute__((aligned(TT_CACHE_LINE))) void __cyg_profile_func_enter(void *function,
                                                                      void *return_address) {
    uintptr_t sp = (uintptr_t)__builtin_dwarf_cfa();
    uintptr_t hook = (uintptr_t)__builtin_return_address(0);
    TtRuntimeThread *thread = tt_local.thread;
    TtSharedThread *shared = TT_READ(tt_gate.open) ? thread->shared : &tt_no_thread;
    if (!tt_fast_acquire(thread, sp)) {
        tt_hook_enter_slowly((uintptr_t)function, (uintptr_t)return_address, hook, sp, NULL);
        return;
    }
    TtFrame *top = thread->top;
    TtArc *arc = tt_fast_find(thread, top, (uintptr_t)function,
                              tt_site_key((uintptr_t)return_address, hook), sp);
    if (!arc)
        tt_hook_enter_slowly((uintptr_t)function, (uintptr_t)return_address, hook, sp, thread);
    else if (!tt_fast_enter(thread, shared, top, arc, sp))
        tt_hook_enter_timed(thread, arc, sp);
}

__attribute__((aligned(TT_CACHE_LINE))) void __cyg_profile_func_exit(void *function,
                                                                     void *return_address) {
    uintptr_t sp = (uintptr_t)__builtin_dwarf_cfa();
    bool frame_gone = __builtin_return_address(0) == return_address;
    TtRuntimeThread *thread = tt_local.thread;
    TtSharedThread *shared = TT_READ(tt_gate.open) ? thread->shared : &tt_no_thread;
    if (!tt_fast_acquire(thread, sp)) {
        tt_hook_leave_slowly((uintptr_t)function, frame_gone, sp, NULL);
        return;
    }
    TtFrame *top = thread->top;
    const TtArc *arc = top->arc;
    if (TT_UNLIKELY(arc->key_function != (uintptr_t)function ||
                    top->sp + (frame_gone ? arc->size : 0) != sp))
        tt_hook_leave_slowly((uintptr_t)function, frame_gone, sp, thread);
    else if (!tt_fast_leave(thread, shared, top))
        tt_hook_leave_timed(thread);
}
