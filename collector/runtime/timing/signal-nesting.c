// Gives a hook its thread's state, or a nested level of it if a signal handler interrupted a hook.
#include "collector/runtime/timing/suspended-frames.h"
#include "collector/runtime/timing/timers.h"

#include <signal.h>

enum {
    // A signal frame puts a handler further than this below the hook that it interrupted.
    SIGNAL_FRAME_MINIMUM = 512,
    MAX_LEVELS = 64,
};

static TtRuntimeThread *nested_level(TtRuntimeThread *thread) {
    if (!thread->nested) {
        uint64_t mask = tt_block_signals();
        if (!thread->nested && (thread->nested = tt_thread_new(thread)))
            TT_PUBLISH(thread->shared->nested, thread->nested->shared);
        tt_restore_signals(mask);
    }
    return thread->nested;
}

// Whether `sp`, which is above the hook, is among the frames of the stack that the hook ran on.
static bool is_on_its_stack(const TtRuntimeThread *thread, uintptr_t hook, uintptr_t sp) {
    uintptr_t reached = hook, size = 0;
    for (const TtFrame *frame = thread->top; frame > thread->base && sp > reached; frame--) {
        if (frame->sp > reached && frame->sp - reached >= TT_NEAR + size)
            break;
        // The top frame may be one that had ended, below the hook.
        reached = frame->sp > reached ? frame->sp : reached;
        size = tt_arc_size(frame->arc);
    }
    return sp < reached + size + TT_NEAR;
}

// Whether code at `sp` has left for good the hook that `thread` was inside at `hook`, as when a
// signal handler jumps out, rather than running in a handler that will return to it. A handler
// that switches to another coroutine will too, some day.
static bool has_left(const TtRuntimeThread *thread, uintptr_t hook, uintptr_t sp, bool jumped) {
    const TtRuntimeThread *nested = thread->nested;
    if (nested && nested->top != nested->base && nested->top->sp - sp < SIGNAL_FRAME_MINIMUM)
        return false;
    stack_t alternate = {0};
    TT_SYSCALL(SYS_sigaltstack, NULL, &alternate);
    bool hook_on_it = hook - (uintptr_t)alternate.ss_sp < alternate.ss_size;
    if (hook_on_it != (sp - (uintptr_t)alternate.ss_sp < alternate.ss_size))
        return hook_on_it;
    return sp + SIGNAL_FRAME_MINIMUM >= hook && (jumped || is_on_its_stack(thread, hook, sp));
}

// The stack pointer of the hook that a thread is inside. In the hook's first and last step the
// state lacks it. The first to notice is the handler that interrupted it, from just below, and
// fills it in.
static uintptr_t hook_of(TtRuntimeThread *thread, uintptr_t sp, bool jumped) {
    uintptr_t state = TT_READ(thread->shared->state);
    if (!(state & TT_STATE_IDLE))
        return state;
    if (jumped)
        return thread->top->sp;
    state = (sp + 2 * (uintptr_t)SIGNAL_FRAME_MINIMUM) & ~(uintptr_t)TT_STATE_IDLE;
    return thread->shared->state = state;
}

static void abandon_hook(TtRuntimeThread *thread) {
    uint64_t mask = tt_block_signals();
    tt_suspended_recover();
    for (TtRuntimeThread *level = thread->nested; level; level = level->nested) {
        tt_stack_abandon(level, level->base);
        tt_thread_release(level);
    }
    tt_timing_find_owner(thread);
    tt_thread_release(thread);
    tt_restore_signals(mask);
}

static TtRuntimeThread *acquire(uintptr_t sp, uintptr_t function, bool jumped) {
    if (tt_local.muted || !tt_runtime_is_recording())
        return NULL;
    TtRuntimeThread *thread = tt_local.thread;
    if (!tt_thread_has_records(thread))
        thread = tt_thread_claim(function);
    for (int level = 0; thread && level < MAX_LEVELS; level++) {
        if (!TT_READ(thread->is_free) && has_left(thread, hook_of(thread, sp, jumped), sp, jumped))
            abandon_hook(thread);
        if (tt_thread_take(thread, sp))
            return thread;
        thread = nested_level(thread);
    }
    if (function && tt_thread_has_records(tt_local.thread))
        tt_local.thread->shared->lost++;
    return NULL;
}

TtRuntimeThread *tt_thread_acquire(uintptr_t sp, uintptr_t function) {
    return acquire(sp, function, false);
}

TtRuntimeThread *tt_thread_acquire_after_jump(uintptr_t sp) {
    return acquire(sp, 0, true);
}

void tt_thread_touch(void) {
    TtRuntimeThread *thread = tt_thread_acquire((uintptr_t)__builtin_dwarf_cfa(), 0);
    if (thread)
        tt_thread_release(thread);
}

static bool is_idle(void) {
    return TT_READ(tt_gate.open) && TT_READ(tt_local.thread->is_free);
}

int64_t tt_thread_begin_aside(void) {
    return is_idle() ? tt_clock_wall() : 0;
}

void tt_thread_end_aside(int64_t start) {
    TtRuntimeThread *thread =
        start && is_idle() ? tt_thread_acquire((uintptr_t)__builtin_dwarf_cfa(), 0) : NULL;
    if (!thread)
        return;
    tt_timing_exclude(thread, tt_clock_wall() - start);
    tt_thread_release(thread);
}
