// Tells which open frame made a call, and where one stack ends and another begins.
//
// Stack pointers that lie close together settle it. Across a wider gap, which may be a large frame,
// code that is not measured or the way to another stack, the return address does.
#pragma once

#include "collector/runtime/timing/context-tree.h"

enum {
    TT_CLOSE = 1024, // Frames closer than this are on one stack.
    TT_NEAR = 16384, // Frames further apart are not, unless one called the other.
};

// A hook finds the callee's stack pointer one word above its own, and compares that.
TT_INLINE uintptr_t tt_callers_gap(uintptr_t distance) {
    return distance + sizeof(uintptr_t);
}

// Whether a call at `sp` is about as far below `top` as the calls of `arc` have been.
TT_INLINE bool tt_callers_is_usual(const TtFrame *top, const TtArc *arc, uintptr_t sp) {
    return tt_callers_gap(top->sp - sp) - arc->gap < TT_NEAR;
}

// The code of one machine function. It is empty if unknown.
typedef struct {
    TtPlace start, end;
} TtExtent;

// The function that holds the call before `place`. The host is asked once for each place.
TtExtent tt_callers_extent(TtRuntimeThread *thread, TtPlace place);

// Whether the frames of `arc` run that code.
bool tt_callers_runs_in(const TtArc *arc, TtExtent code);

// The live frame closest above `sp`, if one is near. Failing that, a frame whose callee began near
// `sp`, however large the frame itself is. It gives up after `patience` frames above `sp`.
const TtFrame *tt_callers_near(const TtRuntimeThread *thread, uintptr_t sp, int patience);

// The last live frame that lies above `sp`, at any distance, and runs `code`.
const TtFrame *tt_callers_running(const TtRuntimeThread *thread, uintptr_t sp, TtExtent code,
                                  int patience);

// Whether `frame` may be the first on its stack.
bool tt_callers_begins_stack(TtRuntimeThread *thread, const TtFrame *frame);

// Whether a function with this return address is a signal handler. It may be any number at all.
bool tt_callers_is_kernel(uintptr_t return_address);
