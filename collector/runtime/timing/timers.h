// Opens and closes timed calls.
//
// At each such event, the time since the last is charged to the innermost timed call, the "owner".
// If main is timed from 0 to 10 and calls f from 2 to 5, main gets 2 as f opens, f gets 3 as it
// closes, and main gets 5 more. A thread's own time is the clock less its `skew`, which sums the
// pauses and the runtime's cost so far.
//
// Coroutines that switch to each other show as nested, up to 8 deep, which inflates the outer ones.
// The calls of a vfork child show under its parent. With --time-every-call, up to 0.25 ms before a
// sudden death or a snapshot can go to a caller, and a signal handler that switches coroutines can
// have time counted twice.
#pragma once

#include "collector/runtime/base/clock.h"
#include "collector/runtime/timing/threads.h"

enum {
    TT_STAMP_COUNTED = TT_TICK_COUNTING,
    TT_STAMP_TIMED = 2, // Never set in a tick.
    TT_STAMP_OUTERMOST = 8,
    TT_STAMP_SHIFT = 4,
};

enum { TT_NO_TICK = TT_STAMP_TIMED };

// Starts the clock of a thread that has no frames.
void tt_timing_begin(TtRuntimeThread *thread);

// Counts the call and opens its frame, for which there must be room.
void tt_timing_enter(TtRuntimeThread *thread, TtArc *arc, uintptr_t sp);

// Opens a frame for a call that was counted elsewhere, or never.
void tt_timing_reopen(TtRuntimeThread *thread, TtArc *arc, uintptr_t sp);

// Closes the top frame.
void tt_timing_leave(TtRuntimeThread *thread);

// Brings the owner's time up to `now`, less `overhead`. Returns the thread's own time.
int64_t tt_timing_charge(TtRuntimeThread *thread, int64_t now, int64_t overhead);

// Leaves out of every figure some time that the runtime has just spent.
void tt_timing_exclude(TtRuntimeThread *thread, int64_t spent);

// Sets the owner from the frames, after a hook was left half way.
void tt_timing_find_owner(TtRuntimeThread *thread);
