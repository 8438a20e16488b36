// Takes the hooks of a D program built with -fdmd-trace-functions from its shared D runtime.
//
// The entry hook is told only the function's mangled name, so the address of that string stands for
// the function. The exit hook is told nothing, but it runs for every entry, exceptions included.
#include "collector/runtime/timing/fast-path.h"
#include "collector/runtime/timing/suspended-frames.h"

// Within the distance at which suspended-frames.c matches a stack pointer.
enum { RESUME_STEP = 128 };

TT_EXPORT void trace_pro(size_t length, const char *name);
TT_EXPORT void _c_trace_epi(void);

static __attribute__((noinline)) void enter_slowly(TtRuntimeThread *thread, uintptr_t name,
                                                   uintptr_t hook, uintptr_t sp) {
    TtCall call = {.key_function = name, .key_site = hook, .function = name, .sp = sp};
    tt_stack_enter(thread, &call);
    tt_thread_release(thread);
}

static TtRuntimeThread *acquire(uintptr_t sp, uintptr_t name) {
    TtRuntimeThread *thread = tt_local.thread;
    return tt_fast_acquire(thread, sp) ? thread : tt_thread_acquire(sp, name);
}

void trace_pro(size_t length, const char *name) {
    uintptr_t sp = (uintptr_t)__builtin_dwarf_cfa(), hook = (uintptr_t)__builtin_return_address(0);
    TtRuntimeThread *thread = acquire(sp, (uintptr_t)name);
    if (!thread)
        return;
    TtArc *arc = tt_fast_find(thread, thread->top, (uintptr_t)name, hook, sp);
    if (!arc) {
        enter_slowly(thread, (uintptr_t)name, hook, sp);
    } else if (!tt_fast_enter(thread, thread->shared, thread->top, arc, sp)) {
        tt_timing_enter(thread, arc, sp);
        tt_thread_release(thread);
    }
}

// The hook may be called after an alloca, or tail-called once the function's frame is gone, so the
// stack pointer tells only which stack it is on. Regions and library calls are no D functions.
static bool may_be_returning(const TtFrame *frame, uintptr_t sp) {
    return frame->sp - sp + TT_NEAR / 2 < TT_NEAR &&
           !(frame->arc->flags & (TT_ARC_PATCHED | TT_ARC_REGION));
}

// Leaves the innermost D function of this stack on top, as after an exception from a library or a
// switch between fibers. Returns false if there is none.
static __attribute__((noinline)) bool find_returning(TtRuntimeThread *thread, uintptr_t sp) {
    for (int attempt = 0; attempt < 2; attempt++) {
        for (const TtFrame *frame = thread->top; frame > thread->base; frame--)
            if (may_be_returning(frame, sp)) {
                tt_stack_find_caller(thread, frame->sp);
                tt_stack_abandon(thread, frame);
                return true;
            }
        for (uintptr_t below = 0; below < TT_NEAR / 4; below += RESUME_STEP)
            if (tt_suspended_resume(thread, &(TtResumeQuery){.sp = sp - below, .reach = TT_NEAR}))
                break;
    }
    return false;
}

void _c_trace_epi(void) {
    uintptr_t sp = (uintptr_t)__builtin_dwarf_cfa();
    TtRuntimeThread *thread = acquire(sp, 0);
    if (!thread)
        return;
    if ((thread->top > thread->base && may_be_returning(thread->top, sp)) ||
        find_returning(thread, sp)) {
        if (tt_fast_leave(thread, thread->shared, thread->top))
            return;
        tt_timing_leave(thread);
    }
    tt_thread_release(thread);
}
