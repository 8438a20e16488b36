#include "collector/runtime/timing/hooks.h"

#include "collector/runtime/timing/brief.h"
#include "collector/runtime/timing/shadow-stack.h"
#include "collector/runtime/timing/timers.h"

void tt_hook_enter_slowly(uintptr_t function, uintptr_t return_address, uintptr_t hook,
                          uintptr_t sp, TtRuntimeThread *thread) {
    if (!thread && !(thread = tt_thread_acquire(sp, function)))
        return;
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

void tt_hook_leave_slowly(uintptr_t function, bool frame_gone, uintptr_t sp,
                          TtRuntimeThread *thread) {
    if (!thread && !(thread = tt_thread_acquire(sp, 0)))
        return;
    tt_stack_leave(thread, &(TtReturn){function, sp, frame_gone});
    tt_thread_release(thread);
}

void tt_hook_enter_timed(TtRuntimeThread *thread, TtArc *arc, uintptr_t sp) {
    tt_timing_enter(thread, arc, sp);
    tt_thread_release(thread);
}

void tt_hook_leave_timed(TtRuntimeThread *thread) {
    const TtArc *arc = thread->top->arc;
    tt_timing_leave(thread);
    tt_thread_release_after(thread, arc);
}

void tt_hook_leave_briefly(TtRuntimeThread *thread, int64_t cycles) {
    const TtArc *arc = thread->top->arc;
    tt_brief_leave(thread, cycles);
    tt_thread_release_after(thread, arc);
}
