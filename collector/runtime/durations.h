// Keeps the durations of single calls: a histogram for each function, and the slowest calls.
#pragma once

#include "collector/runtime/threads.h"

// Adds a call that stands for `weight` calls. One with no start is kept out of the slowest.
void tt_durations_add(TtThread *thread, const TtLongCall *call, uint64_t weight);

// Adds a call unless it is rare: a first one, a new extreme, a slow one. Its bucket is raised only
// with the thread's next call, because a store whose address waits for the clock delays the next
// read of the clock.
TT_INLINE bool tt_durations_add_later(TtThread *thread, TtTimes *times, int64_t duration) {
    duration = duration > 0 ? duration : 0;
    uint32_t bucket = tt_bucket_of((uint64_t)duration / TT_TIME_PER_NS);
    uint64_t *block = times->blocks[bucket / TT_BLOCK_BUCKETS], *owed = thread->owed_bucket;
    if (TT_UNLIKELY(!block || times->epoch != tt_runtime.header->epoch || duration < times->min ||
                    duration > times->longest.duration || duration > thread->slowest_floor))
        return false;
    thread->owed_bucket = block + bucket % TT_BLOCK_BUCKETS;
    times->timed++;
    if (TT_LIKELY(owed))
        ++*owed;
    return true;
}
