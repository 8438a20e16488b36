// Reads the recording's clock, in the layout's units of time.
#pragma once

#include "collector/include/ticktree.h"
#include "collector/runtime/base/state.h"

int64_t tt_clock_system(clockid_t clock);

// The calling thread's CPU time in nanoseconds.
int64_t tt_clock_thread(void);

// Time since the recording began, as the host has it.
TT_INLINE int64_t tt_clock_wall(void) {
    const TtHeader *header = tt_runtime.header;
    if (TT_LIKELY(header->clock == TT_CLOCK_CYCLES))
        return tt_time_of(ticktree_read_cycles() - header->epoch_ticks, header->scale);
    return (tt_clock_system(CLOCK_MONOTONIC) - (int64_t)header->epoch_ticks) * TT_TIME_PER_NS;
}

// The time by which calls are measured.
TT_INLINE int64_t tt_clock_now(void) {
    if (TT_UNLIKELY(tt_runtime.header->clock == TT_CLOCK_CPU))
        return tt_clock_thread() * TT_TIME_PER_NS;
    return tt_clock_wall();
}
