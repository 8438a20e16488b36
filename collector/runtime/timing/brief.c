#include "collector/runtime/timing/brief.h"

#include "collector/runtime/timing/durations.h"
#include "collector/runtime/timing/timers.h"

static TtBriefScale scales[TT_ROUTES];

bool tt_brief_is_wanted(void) {
    return TT_HOOKS_READ_CYCLES && tt_runtime.header->time_every_call &&
           tt_runtime.header->clock == TT_CLOCK_CYCLES;
}

void tt_brief_begin(TtRuntimeThread *thread) {
    thread->times_briefly = tt_brief_is_wanted();
    thread->origin = tt_runtime.header->epoch_ticks;
    thread->settled = TT_NO_TICK;
    thread->owed = &thread->nothing_owed;
}

static int64_t duration_of(const TtBriefScale *scale, int64_t cycles) {
    return cycles > scale->inner
               ? tt_time_of((uint64_t)(cycles - scale->inner), tt_runtime.header->scale)
               : 0;
}

static uint32_t bucket_of(const TtBriefScale *scale, int64_t cycles) {
    return tt_bucket_of((uint64_t)duration_of(scale, cycles) / TT_TIME_PER_NS);
}

// Threads may race to fill one in, but write the same.
static const TtBriefScale *scale_of(TtRoute route) {
    const TtCallCost *cost = &tt_runtime.header->cost[route];
    TtBriefScale *scale = &scales[route];
    uint32_t serial = tt_runtime.calibrating ? UINT32_MAX : tt_runtime.serial;
    if (__atomic_load_n(&scale->serial, __ATOMIC_ACQUIRE) == serial &&
        scale->inner == cost->brief_inner)
        return scale;
    scale->inner = cost->brief_inner;
    scale->cost = (uint64_t)cost->brief_inner + (uint64_t)cost->brief_outer;
    for (int cycles = 0; cycles < TT_USUAL_CYCLES; cycles++)
        scale->buckets[cycles] = bucket_of(scale, cycles) % TT_BLOCK_BUCKETS * sizeof(uint64_t);
    TT_PUBLISH(scale->serial, serial);
    return scale;
}

// A call that lies between two earlier ones sets no record, so the hook can add it by itself.
static void widen_usual(TtArc *arc, const TtBriefScale *scale, uint64_t cycles) {
    if (cycles >= TT_USUAL_CYCLES || bucket_of(scale, (int64_t)cycles) >= TT_BLOCK_BUCKETS ||
        !(arc->block = arc->to->times->blocks[0]))
        return;
    arc->scale = scale;
    if (!arc->usual_below || cycles < arc->usual_from)
        arc->usual_from = cycles;
    if (cycles >= arc->usual_below)
        TT_PUBLISH(arc->usual_below, cycles + 1);
}

void tt_brief_leave(TtRuntimeThread *thread, int64_t cycles) {
    const TtHeader *header = tt_runtime.header;
    TtFrame *frame = thread->top;
    TtArc *arc = frame->arc;
    if (!thread->times_briefly || (arc->flags & TT_ARC_EXCLUDED) ||
        (arc->to->flags & TT_CONTEXT_FLAT)) {
        tt_timing_leave(thread);
        return;
    }
    const TtBriefScale *scale = scale_of(arc->route);
    TtLongCall call = {arc->to, 0, duration_of(scale, cycles)};
    if (!(arc->flags & TT_ARC_RECURSIVE))
        call.start = tt_time_of(frame->start + thread->origin - header->epoch_ticks, header->scale);
    TT_PUBLISH(thread->top, frame - 1);
    arc->cycles += cycles > 0 ? (uint64_t)cycles : 0;
    thread->origin += scale->cost;
    tt_durations_add(thread, &call, 1);
    widen_usual(arc, scale, (uint64_t)cycles);
}

int64_t tt_brief_collect(TtRuntimeThread *thread) {
    const TtHeader *header = tt_runtime.header;
    uint64_t *owed = thread->owed, spent = thread->origin - header->epoch_ticks;
    thread->owed = &thread->nothing_owed;
    ++*owed;
    thread->origin = header->epoch_ticks;
    // A reset voids the records, so that any call may set one.
    uint32_t epoch = TT_READ(header->epoch);
    for (TtArc *arc = thread->shared->arcs; thread->usual_epoch != epoch && arc; arc = arc->older)
        arc->usual_below = 0;
    thread->usual_epoch = epoch;
    return tt_time_of(spent, header->scale);
}
