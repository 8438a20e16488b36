#include "collector/runtime/timing/suspended-frames.h"

enum {
    BUCKETS = 8192,
    BLOCK_SIZE = 1 << 13,
    // How far below a hooked frame its direct callee can begin: the room for pushed arguments.
    ARGUMENT_ROOM = 256,
    LOCK_YIELDS = 100,
    LOCK_ATTEMPTS = 2000,
    LOCK_PAUSE_NS = 100000,
};

typedef struct Suspended {
    uintptr_t sp;
    TtArc *arc;
    struct Suspended *link; // The next frame of its run.
    uint32_t serial;
    // Only in a run's innermost frame.
    struct Suspended *next;
    uintptr_t outer_sp;
} Suspended;

static struct {
    const TtLocal *holder;
    size_t runs;
    Suspended *spare;
    Suspended *buckets[BUCKETS];
} store;

// A signal handler may have interrupted the holder, in this thread or another, so the wait has an
// end.
static bool lock(void) {
    for (int attempt = 0; attempt < LOCK_ATTEMPTS; attempt++) {
        const TtLocal *holder = __sync_val_compare_and_swap(&store.holder, NULL, &tt_local);
        if (!holder || holder == &tt_local)
            return !holder;
        if (attempt < LOCK_YIELDS)
            TT_SYSCALL(SYS_sched_yield);
        else
            tt_nap(LOCK_PAUSE_NS);
    }
    return false;
}

static void unlock(void) {
    TT_PUBLISH(store.holder, NULL);
}

static Suspended **bucket(uintptr_t sp, int neighbour) {
    return &store.buckets[((sp / TT_NEAR + (uintptr_t)neighbour) * 0x9E3779B97F4A7C15U >> 40) %
                          BUCKETS];
}

static void release(Suspended *frame) {
    while (frame) {
        Suspended *link = frame->link;
        frame->link = store.spare;
        store.spare = frame;
        frame = link;
    }
}

static Suspended *take_spare(void) {
    Suspended *block = store.spare ? NULL : tt_map(BLOCK_SIZE);
    for (size_t i = 0; block && i < BLOCK_SIZE / sizeof *block; i++)
        release(&block[i]);
    Suspended *frame = store.spare;
    if (frame)
        store.spare = frame->link;
    return frame;
}

static Suspended *remove_run(Suspended **place) {
    Suspended *run = *place;
    *place = run->next;
    store.runs--;
    return run;
}

static void insert_run(Suspended *run, uintptr_t outer_sp) {
    run->outer_sp = outer_sp;
    run->next = *bucket(run->sp, 0);
    *bucket(run->sp, 0) = run;
    store.runs++;
}

// Drops the frames of a run that lie at or below `sp`. Those above may be alive all the same.
static void cut_run(Suspended *run, uintptr_t sp) {
    Suspended *last = run;
    while (last->link && last->link->sp <= sp)
        last = last->link;
    if (last->link)
        insert_run(last->link, run->outer_sp);
    last->link = NULL;
    release(run);
}

static void add_run(Suspended *run, uintptr_t outer_sp) {
    for (int neighbour = -1; neighbour <= 1; neighbour++)
        for (Suspended **place = bucket(run->sp, neighbour); *place;)
            if ((*place)->sp <= outer_sp && run->sp <= (*place)->outer_sp)
                cut_run(remove_run(place), outer_sp);
            else
                place = &(*place)->next;
    insert_run(run, outer_sp);
}

void tt_suspended_add(const TtFrame *first, const TtFrame *last) {
    if (!lock())
        return;
    Suspended *run = NULL;
    for (const TtFrame *frame = first; frame <= last; frame++) {
        Suspended *suspended = take_spare();
        if (!suspended)
            break;
        *suspended = (Suspended){frame->sp, frame->arc, run, tt_runtime.serial, NULL, 0};
        run = suspended;
        if (frame == last) {
            add_run(run, first->sp);
            run = NULL;
        }
    }
    release(run);
    unlock();
}

// After a fork the arc is the parent's, which may have ended and been cleared away.
static bool is_intact(const Suspended *frame) {
    return frame->arc->serial == frame->serial;
}

static bool suits(const Suspended *run, const TtResumeQuery *wanted) {
    if (!is_intact(run))
        return false;
    if (wanted->leaving)
        return tt_stack_returns_from(wanted->leaving, run->arc, run->sp);
    uintptr_t gap = run->sp - wanted->sp;
    bool patched = run->arc->flags & TT_ARC_PATCHED;
    if (wanted->shared)
        return gap == 0 && !patched && run->arc->return_address == wanted->shared;
    if (gap < wanted->reach && (patched || gap < ARGUMENT_ROOM))
        return true;
    return gap < TT_NEAR && tt_callers_runs_in(run->arc, wanted->code);
}

static Suspended *take_run(const TtResumeQuery *wanted) {
    Suspended **best = NULL;
    for (int neighbour = -1; neighbour <= 1; neighbour++)
        for (Suspended **place = bucket(wanted->sp, neighbour); *place; place = &(*place)->next)
            if (suits(*place, wanted) && (!best || (*place)->sp < (*best)->sp))
                best = place;
    return best ? remove_run(best) : NULL;
}

bool tt_suspended_resume(TtRuntimeThread *thread, const TtResumeQuery *wanted) {
    if (!TT_READ(store.runs) || !lock())
        return false;
    Suspended *run = take_run(wanted), *outermost = NULL;
    unlock();
    if (!run)
        return false;
    tt_stack_before_switch(thread, run->sp, run->outer_sp + 1);
    while (run) {
        Suspended *link = run->link;
        run->link = outermost;
        outermost = run;
        run = link;
    }
    for (const Suspended *frame = outermost; frame; frame = frame->link) {
        if (!is_intact(frame))
            continue;
        tt_stack_reopen_like(thread, frame->arc, frame->sp);
        thread->shared->repairs--;
    }
    if (lock()) {
        release(outermost);
        unlock();
    }
    return true;
}

void tt_suspended_clear(void) {
    for (int i = 0; store.runs && i < BUCKETS; i++)
        while (store.buckets[i])
            release(remove_run(&store.buckets[i]));
}

// The holder was half way through a change, so no list can be trusted.
static void start_afresh(void) {
    for (int i = 0; i < BUCKETS; i++)
        store.buckets[i] = NULL;
    store.runs = 0;
    store.spare = NULL;
    unlock();
}

void tt_suspended_recover(void) {
    if (TT_READ(store.holder) == &tt_local)
        start_afresh();
}

void tt_suspended_after_fork(void) {
    if (store.holder)
        start_afresh();
}
