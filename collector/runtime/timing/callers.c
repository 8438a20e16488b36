#include "collector/runtime/timing/callers.h"

#include "collector/runtime/base/modules.h"
#include "collector/runtime/timing/pacing.h"
#include "collector/runtime/timing/rpc-cache.h"

TtExtent tt_callers_extent(TtRuntimeThread *thread, TtPlace place) {
    // Where patched calls go untimed, most callers have no frame that this could find.
    if (tt_place_module(place) == TT_MODULE_UNKNOWN ||
        (tt_pacing_has_gaps() && tt_modules_has_patched_functions(place)))
        return (TtExtent){0};
    TtRpcRequest question = {.kind = TT_REQUEST_EXTENT, .address = place - 1};
    uint64_t answer = (uint64_t)tt_rpc_cache_get_aside(thread, &question);
    return (TtExtent){question.address - (answer >> 32), question.address + (uint32_t)answer};
}

bool tt_callers_runs_in(const TtArc *arc, TtExtent code) {
    // A hook names the function of the source, but stands in the copy of it that runs.
    TtPlace place = arc->flags & (TT_ARC_INLINED | TT_ARC_REGION) ? arc->site
                    : arc->flags & TT_ARC_PATCHED                 ? arc->function
                                                                  : arc->variant;
    return place - code.start < code.end - code.start;
}

const TtFrame *tt_callers_near(const TtRuntimeThread *thread, uintptr_t sp, int patience) {
    const TtFrame *closest = NULL, *large = NULL;
    for (const TtFrame *frame = thread->top; frame >= thread->base; frame--) {
        if (frame->sp < sp)
            continue;
        if (frame->sp - sp < (closest ? closest->sp - sp : TT_NEAR))
            closest = frame;
        if (!large && frame < thread->top && frame[1].sp < sp &&
            sp - frame[1].sp < TT_NEAR + tt_arc_size(frame[1].arc))
            large = frame;
        if (frame->sp == sp || patience-- == 0)
            break;
    }
    return closest ? closest : large;
}

const TtFrame *tt_callers_running(const TtRuntimeThread *thread, uintptr_t sp, TtExtent code,
                                  int patience) {
    if (code.start == code.end)
        return NULL;
    for (const TtFrame *frame = thread->top; frame > thread->base; frame--) {
        if (frame->sp >= sp && tt_callers_runs_in(frame->arc, code)) {
            while (frame < thread->top && frame[1].sp == frame->sp)
                frame++;
            return frame;
        }
        if (patience-- == 0)
            break;
    }
    return NULL;
}

bool tt_callers_begins_stack(TtRuntimeThread *thread, const TtFrame *frame) {
    const TtArc *arc = frame->arc;
    uintptr_t distance = frame[-1].sp - frame->sp;
    // D's hooks tell neither the size of a frame nor its return address.
    bool is_blind = !arc->return_address && !(arc->flags & TT_ARC_PATCHED);
    if (distance < (is_blind ? TT_NEAR : TT_CLOSE) + tt_arc_size(arc))
        return false;
    return frame[-1].sp < frame->sp ||
           !tt_callers_runs_in(frame[-1].arc, tt_callers_extent(thread, arc->site));
}

// The first function of a coroutine often has a made-up return address, which must not be read.
bool tt_callers_is_kernel(uintptr_t return_address) {
    return tt_modules_hold(return_address) && tt_is_signal_return(return_address);
}
