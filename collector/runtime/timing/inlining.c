#include "collector/runtime/timing/inlining.h"

#include "collector/runtime/base/modules.h"
#include "collector/runtime/timing/rpc-cache.h"
#include "collector/runtime/timing/shadow-stack.h"

enum { LONGEST_PROLOGUE = 1024 };

// The nearest frame at or below `frame` that has a machine frame of its own.
static const TtFrame *host_of(const TtRuntimeThread *thread, const TtFrame *frame) {
    while (frame > thread->base && (frame->arc->flags & (TT_ARC_INLINED | TT_ARC_REGION)))
        frame--;
    return frame;
}

bool tt_inlining_is_inlined(const TtRuntimeThread *thread, const TtFrame *frame,
                            const TtCall *call) {
    const TtArc *host = host_of(thread, frame)->arc;
    // An inlined function reports its host's return address. So does a real call from the same
    // site, but its hook stands in its own prologue.
    if ((host->flags & TT_ARC_PATCHED) || host->return_address != call->return_address)
        return false;
    uintptr_t host_hook = tt_arc_hook(host);
    bool host_begins_between = call->function < host_hook && host_hook < call->hook;
    return call->hook != host_hook &&
           (call->hook - call->function >= LONGEST_PROLOGUE || host_begins_between);
}

// How many inlined functions enclose the call before `address`, from the debug information; -1 if
// there is none.
static int64_t inlined_depth(TtRuntimeThread *thread, uintptr_t address) {
    TtRpcRequest question = {.kind = TT_REQUEST_INLINED, .address = tt_modules_place(address - 1)};
    return tt_rpc_cache_get_aside(thread, &question) - 1;
}

void tt_inlining_drop_stale(TtRuntimeThread *thread, const TtCall *call, bool after_jump) {
    const TtFrame *host = host_of(thread, thread->top);
    bool inlined = call->flags & TT_ARC_INLINED;
    if (host == thread->top)
        return;
    // One copy of an inlined function cannot be inside itself.
    for (const TtFrame *frame = host + 1; inlined && frame <= thread->top; frame++)
        if (frame->arc->key_site == call->key_site &&
            frame->arc->key_function == call->key_function)
            tt_stack_abandon(thread, frame - 1);
    if (!after_jump || host == thread->top)
        return;
    int64_t depth = inlined_depth(thread, inlined ? call->hook : call->return_address);
    if (depth < 0)
        return;
    // The hook of an inlined function lies inside that function.
    depth -= inlined && depth > 0;
    for (const TtFrame *frame = host + 1; frame <= thread->top; frame++)
        if ((frame->arc->flags & TT_ARC_INLINED) && depth-- == 0)
            tt_stack_abandon(thread, frame - 1);
}
