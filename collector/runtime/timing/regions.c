// The named regions of ticktree.h.
#include "collector/runtime/base/text.h"
#include "collector/runtime/timing/rpc-cache.h"
#include "collector/runtime/timing/shadow-stack.h"
#include "collector/runtime/timing/timers.h"

// Names go by their text, as a program may build one after another in the same buffer.
static uintptr_t hash_name(const char *name) {
    return tt_hash_text(name) | 1ULL << 63; // So that it is no function's address.
}

static TtPlace place_of_name(TtRuntimeThread *thread, const char *name, uintptr_t hash) {
    TtRpcRequest question = {.kind = TT_REQUEST_NAME, .address = hash, .text = name};
    return tt_place(TT_MODULE_NAMED, (uint64_t)tt_rpc_cache_get_aside(thread, &question));
}

// A region shares the machine frame of the function that begins it, and ends with it at the latest.
void ticktree_region_begin(const char *name) {
    uintptr_t sp = (uintptr_t)__builtin_dwarf_cfa(), hash = hash_name(name ? name : "");
    TtRuntimeThread *thread = tt_thread_acquire(sp, hash);
    if (!thread)
        return;
    TtCall call = {
        .key_function = hash,
        .key_site = (uintptr_t)__builtin_return_address(0),
        .place = place_of_name(thread, name ? name : "", hash),
        .return_address = (uintptr_t)__builtin_return_address(0),
        .sp = thread->top->sp,
        .flags = TT_ARC_REGION,
    };
    tt_stack_enter(thread, &call);
    tt_thread_release(thread);
}

void ticktree_region_end(void) {
    uintptr_t sp = (uintptr_t)__builtin_dwarf_cfa();
    TtRuntimeThread *thread = tt_thread_acquire(sp, 0);
    if (!thread)
        return;
    const TtFrame *frame = thread->top;
    while (frame > thread->base && !(frame->arc->flags & TT_ARC_REGION) &&
           frame->sp + sizeof sp < sp)
        frame--;
    if (frame->arc->flags & TT_ARC_REGION) {
        tt_stack_abandon(thread, frame);
        tt_timing_leave(thread);
    }
    tt_thread_release(thread);
}
