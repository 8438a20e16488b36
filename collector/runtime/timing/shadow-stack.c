#include "collector/runtime/timing/shadow-stack.h"

#include "collector/runtime/base/modules.h"
#include "collector/runtime/timing/inlining.h"
#include "collector/runtime/timing/pacing.h"
#include "collector/runtime/timing/preempted.h"
#include "collector/runtime/timing/suspended-frames.h"
#include "collector/runtime/timing/timers.h"

enum {
    // How many frames are searched in the hope of another stack's, where a likely one is at hand.
    SHORT_SEARCH = 64,
    LONG_SEARCH = 16384,
    // The most stacks that stay open among this many frames at the top.
    MOST_STACKS = 8,
    STACK_SEARCH = 256,
    LARGEST_SCANNED_FRAME = 1 << 16,
};

static bool make_room(TtRuntimeThread *thread) {
    if (thread->top < thread->limit)
        return true;
    int64_t start = tt_clock_wall();
    size_t count = (size_t)(thread->limit - thread->base) + 1;
    TtFrame *frames = tt_map_working(2 * count * sizeof *frames);
    if (!frames)
        return false;
    for (size_t i = 0; i < count; i++)
        frames[i] = thread->base[i];
    // The old frames stay mapped: a hook that a handler switched away from may yet resume.
    uint64_t mask = tt_block_signals();
    thread->base = frames;
    thread->top = frames + count - 1;
    thread->limit = frames + 2 * count - 1;
    tt_restore_signals(mask);
    tt_timing_exclude(thread, tt_clock_wall() - start);
    return true;
}

void tt_stack_abandon(TtRuntimeThread *thread, const TtFrame *frame) {
    while (thread->top > frame) {
        thread->shared->repairs++;
        // Once calls go untimed, this one may have ended long ago without a hook to notice. So its
        // duration is not recorded.
        if ((thread->top->arc->flags & TT_ARC_PATCHED) && tt_pacing_has_gaps())
            thread->top->stamp &= ~(uint64_t)TT_STAMP_COUNTED;
        tt_timing_leave(thread);
    }
}

void tt_stack_suspend(TtRuntimeThread *thread, const TtFrame *frame) {
    const TtFrame *first = frame + 1;
    for (const TtFrame *last = first; last <= thread->top; last++)
        if (last == thread->top || tt_callers_begins_stack(thread, last + 1)) {
            tt_suspended_add(first, last);
            first = last + 1;
        }
    tt_stack_abandon(thread, frame);
}

static void drop_overwritten(TtRuntimeThread *thread, uintptr_t low, uintptr_t high) {
    const TtFrame *first = NULL;
    for (const TtFrame *frame = thread->top;
         frame > thread->base && thread->top - frame < STACK_SEARCH; frame--)
        if (frame->sp < high && frame->sp + TT_CLOSE >= low)
            first = frame;
    if (first)
        tt_stack_suspend(thread, first - 1);
}

void tt_stack_before_switch(TtRuntimeThread *thread, uintptr_t low, uintptr_t high) {
    drop_overwritten(thread, low, high);
    const TtFrame *last_stack = NULL;
    int stacks = 0;
    for (const TtFrame *frame = thread->top;
         frame > thread->base + 1 && thread->top - frame < STACK_SEARCH; frame--) {
        if (!tt_callers_begins_stack(thread, frame))
            continue;
        last_stack = last_stack ? last_stack : frame;
        if (++stacks == MOST_STACKS) {
            tt_stack_suspend(thread, last_stack - 1);
            return;
        }
    }
}

void tt_stack_reopen_like(TtRuntimeThread *thread, const TtArc *model, uintptr_t sp) {
    TtArc *arc = make_room(thread) ? tt_tree_arc_like(thread, model) : NULL;
    if (arc)
        tt_timing_reopen(thread, arc, sp);
}

void tt_stack_reopen(TtRuntimeThread *thread, const TtCall *call) {
    TtArc *arc = make_room(thread) ? tt_tree_arc(thread, call) : NULL;
    if (arc)
        tt_timing_reopen(thread, arc, call->sp);
}

void tt_stack_carry_over(TtRuntimeThread *thread, const TtRuntimeThread *parent) {
    for (const TtFrame *frame = parent->base + 1; frame <= parent->top; frame++) {
        // The parent may have ended, and the host have given its records away.
        TtArc model = *frame->arc;
        if (model.serial == parent->serial)
            tt_stack_reopen_like(thread, &model, frame->sp);
    }
}

// `address` lies in the calling code, or is 0.
static void find_caller(TtRuntimeThread *thread, uintptr_t sp, uintptr_t address) {
    const TtFrame *near = tt_callers_near(thread, sp, SHORT_SEARCH);
    bool is_plain = near && (near->sp - sp < TT_CLOSE || !address);
    TtExtent code = is_plain ? (TtExtent){0} : tt_callers_extent(thread, tt_modules_place(address));
    if (is_plain || (near && tt_callers_runs_in(near->arc, code))) {
        tt_stack_suspend(thread, near);
        return;
    }
    TtResumeQuery suspended = {.sp = sp,
                               .code = code,
                               .reach = near      ? 0
                                        : address ? TT_CLOSE
                                                  : TT_NEAR};
    tt_preempted_suspend(thread, sp);
    if (tt_suspended_resume(thread, &suspended))
        return;
    const TtFrame *caller = near ? NULL : tt_callers_near(thread, sp, LONG_SEARCH);
    if (!caller)
        caller = tt_callers_running(thread, sp, code, near ? SHORT_SEARCH : LONG_SEARCH);
    if (caller || near)
        tt_stack_suspend(thread, caller ? caller : near);
    else if (!tt_preempted_copy(thread, sp))
        tt_stack_before_switch(thread, sp, sp);
}

void tt_stack_find_caller(TtRuntimeThread *thread, uintptr_t sp) {
    find_caller(thread, sp, 0);
}

// The frame that an inlined call at `sp` would share, resumed if it was suspended.
static const TtFrame *possible_host(TtRuntimeThread *thread, const TtCall *call) {
    const TtFrame *frame = tt_callers_near(thread, call->sp, SHORT_SEARCH);
    if (frame && frame->sp - call->sp < TT_CLOSE)
        return frame;
    if (tt_suspended_resume(thread,
                            &(TtResumeQuery){.sp = call->sp, .shared = call->return_address}))
        return thread->top;
    for (frame = frame ? frame : thread->top; frame->sp < call->sp;)
        frame--;
    return frame;
}

// A hook is told the return address, so the word that holds it marks the top of the frame. A stale
// copy lower down makes the frame seem smaller, which only hides some abandoned frames.
static uint32_t frame_size(const TtRuntimeThread *thread, const TtCall *call) {
    const uintptr_t *words = (const uintptr_t *)call->sp;
    uintptr_t direct = thread->top->sp - call->sp;
    if (!TT_RETURN_ADDRESS_ON_STACK || !call->return_address)
        return sizeof *words;
    if (direct - 1 < TT_NEAR && words[direct / sizeof *words - 1] == call->return_address)
        return (uint32_t)direct;
    for (uint32_t i = 0; i < LARGEST_SCANNED_FRAME / sizeof *words; i++)
        if (words[i] == call->return_address)
            return (i + 1) * sizeof *words;
    return LARGEST_SCANNED_FRAME;
}

// Leaves the caller on top, and completes `call`.
static void place(TtRuntimeThread *thread, TtCall *call) {
    ptrdiff_t before = thread->top - thread->base;
    if (call->flags & TT_ARC_TAIL) {
        tt_stack_find_caller(thread, call->sp);
        return;
    }
    if (call->hook && tt_inlining_is_inlined(thread, possible_host(thread, call), call)) {
        call->flags |= TT_ARC_INLINED;
        find_caller(thread, call->sp, call->hook);
        tt_inlining_drop_stale(thread, call, thread->top - thread->base != before);
        return;
    }
    if (call->hook)
        call->size = frame_size(thread, call);
    // A handler's stack says nothing of the frames that it interrupted.
    if (tt_callers_is_kernel(call->return_address)) {
        drop_overwritten(thread, call->sp, call->sp + call->size);
        return;
    }
    // A function that nothing called begins a stack, and is no reason to resume another.
    bool was_called = call->return_address || !(call->hook || (call->flags & TT_ARC_PATCHED));
    if (was_called)
        find_caller(thread, call->sp + call->size, call->return_address);
    else
        tt_stack_before_switch(thread, call->sp, call->sp + call->size);
    if (thread->top - thread->base < before)
        tt_inlining_drop_stale(thread, call, true);
}

// Lets the fast path accept this distance from the caller next time.
static void remember_gap(const TtRuntimeThread *thread, TtArc *arc, const TtCall *call) {
    uintptr_t gap = thread->top->sp - call->sp;
    if (!tt_callers_is_usual(thread->top, arc, call->sp))
        arc->gap = tt_callers_gap(gap - call->size < TT_NEAR ? call->size : gap - TT_NEAR / 2);
}

TtArc *tt_stack_enter(TtRuntimeThread *thread, TtCall *call) {
    if (!(call->flags & TT_ARC_REGION))
        place(thread, call);
    TtArc *arc = make_room(thread) ? tt_tree_arc(thread, call) : NULL;
    if (!arc) {
        thread->shared->lost++;
        return NULL;
    }
    remember_gap(thread, arc, call);
    if (call->flags & TT_ARC_BARE) {
        arc->calls += !tt_is_paused(TT_READ(tt_runtime.header->pause));
        return arc;
    }
    // Endless tail calls take no stack, so they must take no frames either.
    if ((call->flags & TT_ARC_TAIL) && tt_stack_repeats(arc, 0) &&
        tt_stack_may_replace(thread->top, call->sp))
        tt_timing_leave(thread);
    tt_timing_enter(thread, arc, call->sp);
    return arc;
}

// The frame that is exactly the one returning. It gives up after `patience` frames above it.
static const TtFrame *exact_frame(const TtRuntimeThread *thread, const TtReturn *leaving,
                                  int patience) {
    for (const TtFrame *frame = thread->top; frame > thread->base; frame--) {
        if (tt_stack_returns_from(leaving, frame->arc, frame->sp))
            return frame;
        if (frame->sp > leaving->sp && patience-- == 0)
            break;
    }
    return NULL;
}

// The frame of a function whose stack pointer has moved since its entry, as with alloca, or whose
// size was misjudged.
static const TtFrame *likely_frame(const TtRuntimeThread *thread, const TtReturn *leaving) {
    const TtFrame *found = NULL;
    for (const TtFrame *frame = thread->top; frame > thread->base; frame--) {
        const TtArc *arc = frame->arc;
        bool same = arc->key_function == leaving->function;
        if (leaving->frame_gone) {
            if (frame->sp >= leaving->sp)
                break;
            found = same && !(arc->flags & TT_ARC_INLINED) ? frame : found;
        } else if (same && frame->sp + arc->size > leaving->sp) {
            return frame;
        } else if (frame->sp > leaving->sp && !(arc->flags & (TT_ARC_INLINED | TT_ARC_REGION))) {
            break;
        }
    }
    return found;
}

static const TtFrame *returning_frame(TtRuntimeThread *thread, const TtReturn *leaving) {
    const TtFrame *frame = exact_frame(thread, leaving, 0);
    if (frame)
        return frame;
    tt_preempted_suspend(thread, leaving->sp);
    if (tt_suspended_resume(thread, &(TtResumeQuery){.sp = leaving->sp, .leaving = leaving}))
        return exact_frame(thread, leaving, 0);
    const TtFrame *likely = leaving->function ? likely_frame(thread, leaving) : NULL;
    bool near = likely && likely->sp - leaving->sp + TT_NEAR < 2 * (uintptr_t)TT_NEAR;
    frame = near ? NULL : exact_frame(thread, leaving, likely ? SHORT_SEARCH : LONG_SEARCH);
    if (!frame && likely && leaving->frame_gone)
        likely->arc->size = leaving->sp - likely->sp;
    return frame ? frame : likely;
}

void tt_stack_leave(TtRuntimeThread *thread, const TtReturn *leaving) {
    const TtFrame *frame = returning_frame(thread, leaving);
    if (!frame)
        return;
    // Frames that share its machine frame end with it.
    const TtFrame *last = frame;
    while (last < thread->top && (last[1].arc->flags & (TT_ARC_INLINED | TT_ARC_REGION)))
        last++;
    tt_stack_suspend(thread, last);
    tt_stack_abandon(thread, frame);
    do
        tt_timing_leave(thread);
    while (!leaving->function && thread->top->sp == leaving->sp);
}
