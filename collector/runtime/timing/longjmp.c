// Stands in for longjmp, so that the time after a jump goes to the function that it lands in.
#undef _FORTIFY_SOURCE // It would rename these functions.

#include "collector/runtime/base/interpose.h"
#include "collector/runtime/timing/shadow-stack.h"

static void before_jump(const struct __jmp_buf_tag *buffer) {
    uintptr_t sp = tt_jump_target(buffer);
    TtRuntimeThread *thread =
        sp && tt_thread_has_records(tt_local.thread) ? tt_thread_acquire_after_jump(sp) : NULL;
    if (!thread)
        return;
    tt_stack_find_caller(thread, sp);
    // A function that calls setjmp is never inlined.
    const TtFrame *host = thread->top;
    while (host->arc->flags & TT_ARC_INLINED)
        host--;
    if (host->sp - sp < TT_NEAR)
        tt_stack_abandon(thread, host);
    tt_thread_release(thread);
}

#define STAND_IN(name, id)                                                                         \
    TT_EXPORT __attribute__((noreturn)) void name(struct __jmp_buf_tag buffer[1], int value);      \
    void name(struct __jmp_buf_tag buffer[1], int value) {                                         \
        __typeof__(name) *next = tt_next(id);                                                      \
        before_jump(buffer);                                                                       \
        next(buffer, value);                                                                       \
        __builtin_unreachable();                                                                   \
    }

// NOLINTBEGIN: the names and declarations are the C library's.
STAND_IN(longjmp, TT_NEXT_LONGJMP)
STAND_IN(_longjmp, TT_NEXT_BSD_LONGJMP)
STAND_IN(siglongjmp, TT_NEXT_SIGLONGJMP)
STAND_IN(__longjmp_chk, TT_NEXT_LONGJMP_CHK)
// NOLINTEND
