// Reads the recording's clock, in the layout's units of time.
#pragma once

#include "collector/include/ticktree.h"
#include "collector/runtime/base/state.h"

// In nanoseconds.
int64_t tt_clock_monotonic(void);

// The CPU time of a thread of this process, or of the calling one for 0; -1 if it cannot be read.
int64_t tt_clock_cpu(int32_t tid);

// Time since the recording began, as the host has it.
TT_INLINE int64_t tt_clock_wall(void) {
    const TtHeader *header = tt_runtime.header;
    if (TT_LIKELY(header->clock == TT_CLOCK_CYCLES))
        return tt_time_of(ticktree_read_cycles() - header->epoch_ticks, header->scale);
    return (tt_clock_monotonic() - (int64_t)header->epoch_ticks) * TT_TIME_PER_NS;
}
