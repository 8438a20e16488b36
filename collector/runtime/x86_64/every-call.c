// Times the common call when all are timed: what timing.c does, with the rare cases taken out.
//
// A read of the cycle counter overlaps with the work after it, but waits for all the work that
// depends on the read before. So the hook has read it first, and little here depends on it.
#include "collector/runtime/durations.h"
#include "collector/runtime/hooks.h"
#include "collector/runtime/timing.h"

// tt_bucket_of() for the first block, without the slow instruction that finds the top bit.
#define POWER(base, step)                                                                          \
    [4 * (step)... 5 * (step)-1] = (base), [5 * (step)... 6 * (step)-1] = (base) + 1,              \
                       [6 * (step)... 7 * (step)-1] = (base) + 2,                                  \
                       [7 * (step)... 8 * (step)-1] = (base) + 3
static const uint8_t short_buckets[512] = {
    0,
    1,
    2,
    3,
    POWER(4, 1),
    POWER(8, 2),
    POWER(12, 4),
    POWER(16, 8),
    POWER(20, 16),
    POWER(24, 32),
    POWER(28, 64),
};

// Adds a short call that sets no record. Its bucket is raised only with the thread's next call,
// because a store whose address waits for the clock holds up the next read of the clock.
TT_INLINE bool add_short(TtThread *thread, TtTimes *times, int64_t duration, uint32_t epoch) {
    uint64_t *block = times->blocks[0], *owed = thread->owed;
    uint64_t ns = (uint64_t)duration / TT_TIME_PER_NS;
    if (TT_UNLIKELY(ns >= sizeof short_buckets || !block || times->epoch != epoch ||
                    duration < times->min || duration > times->longest.duration))
        return false;
    if (TT_LIKELY(owed))
        ++*owed;
    thread->owed = block + short_buckets[ns];
    times->timed++;
    return true;
}

void tt_hook_enter_read(TtThread *thread, TtArc *arc, uintptr_t sp, uint64_t cycles) {
    const TtHeader *header = tt_runtime.header;
    TtSharedThread *shared = thread->shared;
    if (TT_UNLIKELY(arc->next_timed | (header->pause ^ shared->pause) | (uintptr_t)thread->outer |
                    (arc->to->flags & TT_CONTEXT_FLAT))) {
        tt_hook_enter_timed(thread, arc, sp);
        return;
    }
    int64_t now = tt_time_of(cycles - header->epoch_ticks, header->scale);
    TtContext *context = arc->to, *owner = shared->owner;
    uint64_t stamp = (uint64_t)tt_timing_advance(shared, now, tt_timing_cost(arc)->outer)
                     << TT_STAMP_SHIFT;
    arc->calls++;
    arc->timed++;
    if (TT_LIKELY(!(arc->flags & TT_ARC_RECURSIVE))) {
        stamp |= TT_STAMP_OUTERMOST;
        context->entered = now;
    }
    TtFrame *frame = thread->top + 1;
    *frame = (TtFrame){sp, arc, stamp | TT_STAMP_TIMED | TT_STAMP_COUNTED | TT_STAMP_COMMON, owner};
    TT_PUBLISH(thread->top, frame);
    thread->context = shared->owner = context;
    TT_PUBLISH(shared->state, (uintptr_t)arc + TT_STATE_IDLE);
}

static __attribute__((noinline)) void add_rare(TtThread *thread, TtContext *context, int64_t start,
                                               int64_t duration) {
    tt_durations_add(thread, &(TtLongCall){context, start, duration}, 1);
    tt_thread_release(thread);
}

void tt_hook_leave_read(TtThread *thread, uint64_t cycles) {
    const TtHeader *header = tt_runtime.header;
    TtSharedThread *shared = thread->shared;
    TtFrame *frame = thread->top;
    TtArc *arc = frame->arc;
    const uint64_t stamp = frame->stamp, common = TT_STAMP_TIMED | TT_STAMP_COMMON;
    if (TT_UNLIKELY((stamp & common) != common || header->pause != shared->pause)) {
        tt_hook_leave_timed(thread);
        return;
    }
    int64_t now = tt_time_of(cycles - header->epoch_ticks, header->scale), start = 0;
    int64_t duration = tt_timing_advance(shared, now, tt_timing_cost(arc)->inner) -
                       ((int64_t)stamp >> TT_STAMP_SHIFT);
    TtContext *context = arc->to;
    shared->owner = frame->owner;
    TT_PUBLISH(thread->top, frame - 1);
    if (TT_LIKELY(stamp & TT_STAMP_OUTERMOST)) {
        start = context->entered;
        context->entered = 0;
        arc->inclusive += duration;
    }
    if (TT_LIKELY(add_short(thread, context->times, duration > 0 ? duration : 0, header->epoch)))
        tt_thread_release(thread);
    else
        add_rare(thread, context, start, duration);
}
