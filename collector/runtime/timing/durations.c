#include "collector/runtime/timing/durations.h"

// A shorter call is never worth a place among the slowest.
enum { SLOW_CALL = 10000 * TT_TIME_PER_NS };

// An interrupt can make any call look long. So a function's first few long calls stand only for
// themselves, not for thousands of untimed ones.
enum { DOUBTED_OUTLIERS = 3 };

static void clear_times(TtTimes *times) {
    for (int i = 0; i < TT_BLOCKS; i++)
        for (int j = 0; times->blocks[i] && j < TT_BLOCK_BUCKETS; j++)
            times->blocks[i][j] = 0;
    times->timed = times->outliers = 0;
    times->min = INT64_MAX;
    times->longest = (TtLongCall){.duration = -1};
}

// A heap has its shortest call first.
static void replace_shortest(TtLongCall *heap, int size, const TtLongCall *call) {
    int at = 0;
    for (int child = 1; child < size; at = child, child = 2 * at + 1) {
        if (child + 1 < size && heap[child + 1].duration < heap[child].duration)
            child++;
        if (heap[child].duration >= call->duration)
            break;
        heap[at] = heap[child];
    }
    heap[at] = *call;
}

static void keep_slow_call(TtRuntimeThread *thread, const TtLongCall *call) {
    TtLongCall *heap = thread->shared->slowest;
    replace_shortest(heap, TT_SLOW_CALLS, call);
    thread->slowest_floor = heap[0].duration > SLOW_CALL ? heap[0].duration : SLOW_CALL;
}

// The program chose its regions to be seen, so they do not compete with calls for a place.
static void keep_region(TtRuntimeThread *thread, const TtLongCall *call) {
    TtSharedThread *shared = thread->shared;
    if (!shared->regions && !tt_chunks_are_scarce())
        TT_PUBLISH(shared->regions, tt_arena_take(&thread->arena, TT_REGIONS * sizeof *call));
    TtLongCall region = {call->context, call->start, call->duration ? call->duration : 1};
    if (shared->regions && region.duration > shared->regions[0].duration)
        replace_shortest(shared->regions, TT_REGIONS, &region);
}

static void raise_bucket(TtRuntimeThread *thread, TtTimes *times, int64_t duration,
                         uint64_t weight) {
    uint32_t bucket = tt_bucket_of((uint64_t)duration / TT_TIME_PER_NS);
    uint64_t **block = &times->blocks[bucket / TT_BLOCK_BUCKETS];
    if (*block || (*block = tt_arena_take(&thread->arena, TT_BLOCK_BUCKETS * sizeof **block)))
        (*block)[bucket % TT_BLOCK_BUCKETS] += weight;
}

void tt_durations_add(TtRuntimeThread *thread, const TtLongCall *measured, uint64_t weight) {
    // Most of a call that spans a reset belongs to what was forgotten.
    if (measured->start && measured->start < TT_READ(tt_runtime.header->began))
        return;
    const TtLongCall *call = &(TtLongCall){measured->context, measured->start,
                                           measured->duration > 0 ? measured->duration : 0};
    TtSharedThread *shared = thread->shared;
    TtTimes *times = call->context->times;
    uint32_t epoch = TT_READ(tt_runtime.header->epoch);
    if (times->epoch != epoch) {
        clear_times(times);
        TT_PUBLISH(times->epoch, epoch);
    }
    if (shared->epoch != epoch) {
        for (int i = 0; shared->epoch && i < TT_SLOW_CALLS; i++)
            shared->slowest[i] = (TtLongCall){0};
        for (int i = 0; shared->regions && i < TT_REGIONS; i++)
            shared->regions[i] = (TtLongCall){0};
        thread->slowest_floor = SLOW_CALL;
        TT_PUBLISH(shared->epoch, epoch);
    }
    if (call->duration < times->min)
        times->min = call->duration;
    if (call->duration > times->longest.duration)
        times->longest = *call;
    if (weight > 1 && times->outliers < DOUBTED_OUTLIERS &&
        call->duration > TT_UNDISTURBED_TIMERS * thread->budget.cost) {
        times->outliers++;
        raise_bucket(thread, times, times->min, weight - 1);
        weight = 1;
    }
    raise_bucket(thread, times, call->duration, weight);
    times->timed++;
    if (call->start && tt_place_module(call->context->function) == TT_MODULE_NAMED)
        keep_region(thread, call);
    else if (call->start && call->duration > thread->slowest_floor)
        keep_slow_call(thread, call);
}
