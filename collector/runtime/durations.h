// Keeps the durations of single calls: a histogram for each function, and the slowest calls.
#pragma once

#include "collector/runtime/threads.h"

// For all that is rare: a first call, a reset, a new block of buckets, a new extreme, a slow call.
void tt_durations_add_rare(TtThread *thread, const TtLongCall *call, uint64_t weight);

// Adds a call that stands for `weight` calls. One with no start is kept out of the slowest.
TT_INLINE void tt_durations_add(TtThread *thread, const TtLongCall *call, uint64_t weight) {
    TtTimes *times = call->context->times;
    int64_t duration = call->duration > 0 ? call->duration : 0;
    uint32_t bucket = tt_bucket_of((uint64_t)duration / TT_TIME_PER_NS);
    uint64_t *block = times->blocks[bucket / TT_BLOCK_BUCKETS];
    if (TT_UNLIKELY(!block || times->epoch != tt_runtime.header->epoch || duration < times->min ||
                    duration > times->longest.duration || duration > thread->slowest_floor)) {
        tt_durations_add_rare(thread, &(TtLongCall){call->context, call->start, duration}, weight);
        return;
    }
    block[bucket % TT_BLOCK_BUCKETS] += weight;
    times->timed++;
}
