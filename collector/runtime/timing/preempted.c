#include "collector/runtime/timing/preempted.h"

#include "collector/runtime/timing/pacing.h"
#include "collector/runtime/timing/rpc-cache.h"
#include "collector/runtime/timing/shadow-stack.h"

enum { SEARCH = 256 };

// The samples and the counters have no use for the frames, but a hook takes its caller from them.
static void report(TtRuntimeThread *thread, const TtFrame *frame) {
    tt_pacing_note_gap();
    if (tt_pacing_has_gaps() && (frame->arc->flags & TT_ARC_PATCHED))
        return;
    tt_rpc_cache_get_aside(thread, &(TtRpcRequest){.kind = TT_REQUEST_OMISSION,
                                                   .address = TT_OMISSION_PREEMPTED,
                                                   .value = TT_OMISSION_PREEMPTED});
}

void tt_preempted_suspend(TtRuntimeThread *thread, uintptr_t sp) {
    for (TtRuntimeThread *level = thread->nested; level; level = level->nested) {
        if (level->top == level->base || !tt_thread_take(level, sp))
            continue;
        report(thread, level->top);
        tt_stack_suspend(level, level->base);
        tt_thread_release(level);
    }
}

static bool copy_from(TtRuntimeThread *thread, const TtRuntimeThread *level, uintptr_t sp) {
    const TtFrame *last = tt_callers_near(level, sp, SEARCH), *first = last;
    if (!last || last == level->base)
        return false;
    while (first > level->base + 1 && first[-1].sp - first->sp < TT_NEAR + tt_arc_size(first->arc))
        first--;
    tt_stack_before_switch(thread, last->sp, first->sp + 1);
    for (const TtFrame *frame = first; frame <= last; frame++)
        tt_stack_reopen_like(thread, frame->arc, frame->sp);
    report(thread, last);
    return true;
}

bool tt_preempted_copy(TtRuntimeThread *thread, uintptr_t sp) {
    // A nested level without frames is in a handler that is not measured, on the same stack.
    if (thread->outer && thread->top == thread->base)
        return false;
    const TtRuntimeThread *level = thread;
    while (level->outer)
        level = level->outer;
    for (; level; level = level->nested)
        if (level != thread && copy_from(thread, level, sp))
            return true;
    return false;
}
