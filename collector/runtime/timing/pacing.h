// Decides which calls are timed, so that the timers never take much of a thread's time.
//
// At first all are, and a short run ends that way. Once they have cost a thread too much, each call
// site gets a share of timed calls, one in so much time, and a site that exceeds it has ever more
// calls left out between two that are timed. A long call pays for its own timer, so only calls that
// are both frequent and short are left out. Those that are still timed keep the histogram going,
// and bring the timers back if the calls grow long or rare. A site that stays frequent and short
// rests (see counters/rests.h), unless it takes a lock. A thread with so many sites that their
// shares add up to too much is crowded, and times little but long calls.
#pragma once

#include "collector/runtime/timing/threads.h"

#pragma GCC visibility push(hidden)

// Starts the budget of a thread whose clock has just begun.
void tt_pacing_begin(TtRuntimeThread *thread);

// For a call that was just timed from its start. Returns how many calls of its site to leave out
// after it.
uint32_t tt_pacing_enter(TtRuntimeThread *thread, TtPacing *pacing, TtRoute route);

// For the end of such a call, unless its function was running already.
void tt_pacing_leave(TtRuntimeThread *thread, TtPacing *pacing, int64_t duration);

// Whether so many calls in that time cannot, on average, have paid for their timers.
bool tt_pacing_is_frequent(const TtRuntimeThread *thread, uint64_t calls, int64_t time);

// Whether the site has made such calls, and no long one, for long enough to do without timers.
bool tt_pacing_may_rest(const TtPacing *pacing);

// Whether any thread of the recording has left out calls.
TT_INLINE bool tt_pacing_has_gaps(void) {
    return TT_READ(tt_runtime.header->has_untimed_calls);
}

// Says that the timers miss some calls, so that times have to come from the samples.
TT_INLINE void tt_pacing_note_gap(void) {
    if (!tt_pacing_has_gaps() && !tt_runtime.header->time_every_call)
        TT_PUBLISH(tt_runtime.header->has_untimed_calls, 1);
}

#pragma GCC visibility pop
