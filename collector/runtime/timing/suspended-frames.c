#include "collector/runtime/timing/suspended-frames.h"

enum {
    BUCKETS = 8192,
    BLOCK_SIZE = 1 << 16,
    // How far below a hooked frame its direct callee can begin: the room for pushed arguments.
    ARGUMENT_ROOM = 256,
    LOCK_YIELDS = 100,
    LOCK_ATTEMPTS = 2000,
    LOCK_PAUSE_NS = 100000,
};

typedef struct Parked {
    uintptr_t sp;
    TtArc *arc;
    struct Parked *link; // The next frame of its run.
    uint32_t serial;
    // Only in a run's innermost frame.
    struct Parked *next;
    uintptr_t outer_sp;
} Parked;

static struct {
    const TtLocal *holder;
    size_t runs;
    Parked *spare;
    Parked *buckets[BUCKETS];
} lot;

// A signal handler may have interrupted the holder, in this thread or another, so the wait has an
// end.
static bool lock(void) {
    for (int attempt = 0; attempt < LOCK_ATTEMPTS; attempt++) {
        const TtLocal *holder = __sync_val_compare_and_swap(&lot.holder, NULL, &tt_local);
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
    TT_PUBLISH(lot.holder, NULL);
}

static Parked **bucket(uintptr_t sp, int neighbour) {
    return &lot.buckets[((sp / TT_NEAR + (uintptr_t)neighbour) * 0x9E3779B97F4A7C15U >> 40) %
                        BUCKETS];
}

static void release(Parked *frame) {
    while (frame) {
        Parked *link = frame->link;
        frame->link = lot.spare;
        lot.spare = frame;
        frame = link;
    }
}

static Parked *take_spare(void) {
    Parked *block = lot.spare ? NULL : tt_map(BLOCK_SIZE);
    for (size_t i = 0; block && i < BLOCK_SIZE / sizeof *block; i++)
        release(&block[i]);
    Parked *frame = lot.spare;
    if (frame)
        lot.spare = frame->link;
    return frame;
}

static Parked *remove_run(Parked **place) {
    Parked *run = *place;
    *place = run->next;
    lot.runs--;
    return run;
}

static void insert_run(Parked *run, uintptr_t outer_sp) {
    run->outer_sp = outer_sp;
    run->next = *bucket(run->sp, 0);
    *bucket(run->sp, 0) = run;
    lot.runs++;
}

// Drops the frames of a run that lie at or below `sp`. Those above may be alive all the same.
static void cut_run(Parked *run, uintptr_t sp) {
    Parked *last = run;
    while (last->link && last->link->sp <= sp)
        last = last->link;
    if (last->link)
        insert_run(last->link, run->outer_sp);
    last->link = NULL;
    release(run);
}

static void add_run(Parked *run, uintptr_t outer_sp) {
    for (int neighbour = -1; neighbour <= 1; neighbour++)
        for (Parked **place = bucket(run->sp, neighbour); *place;)
            if ((*place)->sp <= outer_sp && run->sp <= (*place)->outer_sp)
                cut_run(remove_run(place), outer_sp);
            else
                place = &(*place)->next;
    insert_run(run, outer_sp);
}

void tt_suspended_add(const TtFrame *first, const TtFrame *last) {
    if (!lock())
        return;
    Parked *run = NULL;
    for (const TtFrame *frame = first; frame <= last; frame++) {
        Parked *parked = take_spare();
        if (!parked)
            break;
        *parked = (Parked){frame->sp, frame->arc, run, tt_runtime.serial, NULL, 0};
        run = parked;
        if (frame == last) {
            add_run(run, first->sp);
            run = NULL;
        }
    }
    release(run);
    unlock();
}

// After a fork the arc is the parent's, which may have ended and been cleared away.
static bool is_intact(const Parked *frame) {
    return frame->arc->serial == frame->serial;
}

static bool suits(const Parked *run, const TtWanted *wanted) {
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

static Parked *take_run(const TtWanted *wanted) {
    Parked **best = NULL;
    for (int neighbour = -1; neighbour <= 1; neighbour++)
        for (Parked **place = bucket(wanted->sp, neighbour); *place; place = &(*place)->next)
            if (suits(*place, wanted) && (!best || (*place)->sp < (*best)->sp))
                best = place;
    return best ? remove_run(best) : NULL;
}

bool tt_suspended_resume(TtThread *thread, const TtWanted *wanted) {
    if (!TT_READ(lot.runs) || !lock())
        return false;
    Parked *run = take_run(wanted), *outermost = NULL;
    unlock();
    if (!run)
        return false;
    tt_stack_before_switch(thread, run->sp, run->outer_sp + 1);
    while (run) {
        Parked *link = run->link;
        run->link = outermost;
        outermost = run;
        run = link;
    }
    for (const Parked *frame = outermost; frame; frame = frame->link) {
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
    for (int i = 0; lot.runs && i < BUCKETS; i++)
        while (lot.buckets[i])
            release(remove_run(&lot.buckets[i]));
}

// The holder was half way through a change, so no list can be trusted.
static void start_afresh(void) {
    for (int i = 0; i < BUCKETS; i++)
        lot.buckets[i] = NULL;
    lot.runs = 0;
    lot.spare = NULL;
    unlock();
}

void tt_suspended_recover(void) {
    if (TT_READ(lot.holder) == &tt_local)
        start_afresh();
}

void tt_suspended_after_fork(void) {
    if (lot.holder)
        start_afresh();
}
