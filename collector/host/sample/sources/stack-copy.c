#include "collector/host/sample/sources/stack-copy.h"

#include "collector/host/process/task.h"

enum {
    // What lies beyond either is read when the sample is unwound.
    LONGEST_COPY = 256 << 10,
    BLIND_COPY = 32 << 10, // Where the end is unknown, as for a new thread or a coroutine.
    OUTERMOST_FRAME = 256,
};

gsize tt_stack_copy_size(const TtStackTop *top, guint64 sp) {
    guint64 distance = __atomic_load_n(top, __ATOMIC_RELAXED) - sp;
    return distance < LONGEST_COPY ? distance + OUTERMOST_FRAME : BLIND_COPY;
}

void tt_stack_copy_complete(GPid tid, const TtStackTop *top, TtThreadState *state) {
    if (!state->architecture)
        return;
    guint64 sp = tt_thread_state_sp(state);
    gsize wanted = tt_stack_copy_size(top, sp), present = state->stack_size;
    if (wanted <= present)
        return;
    state->stack = g_realloc(state->stack, wanted);
    gssize added = tt_task_read_memory(tid, sp + present, state->stack + present, wanted - present);
    state->stack_size += MAX(added, 0);
}
