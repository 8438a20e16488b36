// Keeps the durations of single calls: a histogram for each function, and the slowest calls.
#pragma once

#include "collector/runtime/threads.h"

// Adds a call that stands for `weight` calls. One with no start is kept out of the slowest.
void tt_durations_add(TtThread *thread, const TtLongCall *call, uint64_t weight);

// The count that a duration belongs to; NULL if its block has not been made.
TT_INLINE uint64_t *tt_durations_bucket(const TtTimes *times, int64_t duration) {
    uint32_t bucket = tt_bucket_of((uint64_t)duration / TT_TIME_PER_NS);
    uint64_t *block = times->blocks[bucket / TT_BLOCK_BUCKETS];
    return block ? block + bucket % TT_BLOCK_BUCKETS : NULL;
}

// Adds a call unless it is rare: a first one, a new extreme, a slow one. It reaches its bucket only
// with the thread's next call, when finding that overlaps with reading the clock.
TT_INLINE bool tt_durations_add_later(TtThread *thread, TtTimes *times, int64_t duration) {
    duration = duration > 0 ? duration : 0;
    uint64_t *owed = thread->owed ? tt_durations_bucket(thread->owed, thread->owed_duration) : NULL;
    if (TT_UNLIKELY((thread->owed && !owed) || times->epoch != tt_runtime.header->epoch ||
                    duration < times->min || duration > times->longest.duration ||
                    duration > thread->slowest_floor))
        return false;
    if (TT_LIKELY(owed))
        ++*owed;
    thread->owed = times;
    thread->owed_duration = duration;
    times->timed++;
    return true;
}
