// Brief calls: the cheap way to time every call, where the hooks read the cycle counter themselves.
//
// A call that begins and ends within one tick adds its cycles to its arc and to the histogram, and
// does no more. To timers.c it is an untimed call, part of its owner's time; the host moves that
// time from the arc's caller to its callee. At the first hook after a tick, and before any timed
// event, timers.c settles them: the brief calls that are still open become timed ones.
#pragma once

#include "collector/runtime/timing/threads.h"

#pragma GCC visibility push(hidden)

enum { TT_USUAL_CYCLES = 2048 };

// Turns the cycles that were read for a call on one route into what they mean.
typedef struct TtBriefScale {
    uint64_t cost; // Of the whole call.
    int32_t inner;
    uint32_t serial;                  // Of the process that filled it in.
    uint8_t buckets[TT_USUAL_CYCLES]; // Their offsets in bytes, within the first block.
} TtBriefScale;

// Whether this recording has brief calls.
bool tt_brief_is_wanted(void);

void tt_brief_begin(TtRuntimeThread *thread);

// Closes the top frame, which has seen no tick, for a call that took so many cycles as read.
void tt_brief_leave(TtRuntimeThread *thread, int64_t cycles);

// Completes the histograms, and returns the cost of the brief calls since it was last called.
int64_t tt_brief_collect(TtRuntimeThread *thread);

#pragma GCC visibility pop
