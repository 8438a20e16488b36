// Keeps the shadow stack in step with the real one, whatever the program does to that.
//
// No exit is reported for a frame that a longjmp or an exception leaves, and coroutines and signal
// handlers move to other stacks. So a frame holds its stack pointer, and one that can no longer be
// the caller is taken off. It is suspended rather than dropped, as nothing tells an abandoned frame
// from a suspended one until it runs again.
#pragma once

#include "collector/runtime/timing/callers.h"

// A return as a hook sees it.
typedef struct {
    uintptr_t function; // The arc's key; 0 for a patched function, which `sp` alone identifies.
    uintptr_t sp;
    bool frame_gone; // The hook was tail-called, so `sp` is the top of the callee's frame.
} TtReturn;

// Makes the top frame the one that calls with its stack pointer at `sp`, as far as can be told.
void tt_stack_find_caller(TtRuntimeThread *thread, uintptr_t sp);

// Counts a call and opens its frame. A hook's call comes without `size` and TT_ARC_INLINED, which
// are worked out here. Returns NULL if it could not be recorded.
TtArc *tt_stack_enter(TtRuntimeThread *thread, TtCall *call);

// Opens the frame of a call that began before the recording, without counting it.
void tt_stack_reopen(TtRuntimeThread *thread, const TtCall *call);

void tt_stack_leave(TtRuntimeThread *thread, const TtReturn *leaving);

// Closes all frames above `frame`, for good, though they have not returned.
void tt_stack_abandon(TtRuntimeThread *thread, const TtFrame *frame);

// The same, but they may be a coroutine's and run again.
void tt_stack_suspend(TtRuntimeThread *thread, const TtFrame *frame);

// Before frames of another stack are opened, from `low` up to below `high`. Any that lie there are
// over. Coroutines that pass control to one another would pile up without end, so beyond a few
// stacks each takes the place of the last.
void tt_stack_before_switch(TtRuntimeThread *thread, uintptr_t low, uintptr_t high);

// Opens a frame like that of `model`, without counting it.
void tt_stack_reopen_like(TtRuntimeThread *thread, const TtArc *model, uintptr_t sp);

// Gives a forked child's thread the frames that were open in the parent.
void tt_stack_carry_over(TtRuntimeThread *thread, const TtRuntimeThread *parent);

// Whether `leaving` is beyond doubt the return of a frame with this arc and stack pointer.
TT_INLINE bool tt_stack_returns_from(const TtReturn *leaving, const TtArc *arc, uintptr_t sp) {
    if (!leaving->function)
        return sp == leaving->sp && (arc->flags & TT_ARC_PATCHED);
    return arc->key_function == leaving->function &&
           sp + (leaving->frame_gone ? arc->size : 0) == leaving->sp;
}

// Whether more than `open` calls of the function of `arc` are known to be running. Below the cap
// on paths, the arc itself tells that it repeats one. An excluded function counts as its caller.
TT_INLINE bool tt_stack_repeats(const TtArc *arc, uint32_t open) {
    return (arc->flags & (TT_ARC_RECURSIVE | TT_ARC_EXCLUDED)) ||
           ((arc->to->flags & TT_CONTEXT_FLAT) && arc->to->times->depth > open);
}

// Whether a tail call that repeats a running function may take the place of `top`: that is itself
// such a call in the same machine frame, so no function leaves the stack with it.
TT_INLINE bool tt_stack_may_replace(const TtFrame *top, uintptr_t sp) {
    return top->sp == sp && (top->arc->flags & TT_ARC_TAIL) && tt_stack_repeats(top->arc, 1);
}
