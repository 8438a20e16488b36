#include "collector/runtime/timing/gauge.h"

#include "collector/runtime/timing/fast-path.h"

enum { WARMING_CALLS = 8, CALLS = 32 };

// As much of a thread's records as a counted call touches.
typedef struct {
    TtArc arc;
    TtThread thread;
    TtFrame frames[3];
    TtArc *slot;
    _Alignas(TT_CACHE_LINE) uintptr_t shared[2]; // `state` and `tick`.
} Model;

static __attribute__((noinline)) void enter(TtThread *const *local) {
    TtThread *thread = *local;
    TtArc *arc = tt_fast_acquire(thread, 0) ? tt_fast_find(thread, thread->top, 0, 0, 0) : NULL;
    if (arc)
        tt_fast_enter(thread, thread->shared, thread->top, arc, 0);
}

static __attribute__((noinline)) void leave(TtThread *const *local) {
    TtThread *thread = *local;
    if (tt_fast_acquire(thread, 0) && thread->top != thread->base)
        tt_fast_leave(thread, thread->shared, thread->top);
}

static __attribute__((noinline)) void call(TtThread *const *local) {
    enter(local);
    leave(local);
    TT_ORDER();
}

int64_t tt_gauge_read(void) {
    Model model;
    model.arc.key_function = model.arc.key_site = model.arc.calls = 0;
    model.arc.next_timed = UINT64_MAX;
    model.arc.gap = 0;
    model.arc.from = model.arc.to = NULL;
    model.slot = model.frames[0].arc = &model.arc;
    model.frames[0].sp = 0;
    model.shared[1] = 0;
    TtThread *thread = &model.thread;
    thread->is_free = 1;
    thread->shared = (TtSharedThread *)model.shared;
    thread->top = thread->base = model.frames;
    thread->limit = &model.frames[2];
    thread->cache = (TtArcCache){&model.slot, 0};
    for (int i = 0; i < WARMING_CALLS; i++)
        call(&thread);
    int64_t start = tt_clock_wall();
    for (int i = 0; i < CALLS; i++)
        call(&thread);
    return tt_clock_wall() - start;
}
