#include "collector/runtime/parking.h"

enum {
    BUCKETS = 8192,
    BLOCK_SIZE = 1 << 16,
    // How far below a hooked frame its direct callee can begin: the room for pushed arguments.
    ARGUMENT_ROOM = 256,
    LOCK_ATTEMPTS = 1000,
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
    uint32_t lock;
    size_t runs;
    Parked *spare;
    Parked *buckets[BUCKETS];
} lot;

// The holder may be the very hook that this signal handler interrupted, so the wait has an end.
static bool lock(void) {
    for (int attempt = 0; attempt < LOCK_ATTEMPTS; attempt++) {
        if (!__atomic_exchange_n(&lot.lock, 1, __ATOMIC_ACQUIRE))
            return true;
        if (tt_local.thread->nested && !(tt_local.thread->nested->shared->state & TT_STATE_IDLE))
            return false;
        TT_SYSCALL(SYS_sched_yield);
    }
    return false;
}

static void unlock(void) {
    TT_PUBLISH(lot.lock, 0);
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

static void add_run(Parked *run, uintptr_t outer_sp) {
    for (int neighbour = -1; neighbour <= 1; neighbour++)
        for (Parked **place = bucket(run->sp, neighbour); *place;)
            if ((*place)->sp <= outer_sp && run->sp <= (*place)->outer_sp)
                release(remove_run(place));
            else
                place = &(*place)->next;
    run->outer_sp = outer_sp;
    run->next = *bucket(run->sp, 0);
    *bucket(run->sp, 0) = run;
    lot.runs++;
}

void tt_parking_add(const TtFrame *first, const TtFrame *last) {
    if (!lock())
        return;
    Parked *run = NULL;
    for (const TtFrame *frame = first; frame <= last; frame++) {
        Parked *parked = take_spare();
        if (!parked)
            break;
        *parked = (Parked){frame->sp, frame->arc, run, tt_runtime.serial, NULL, 0};
        run = parked;
        if (frame == last || frame->sp - frame[1].sp >= TT_NEAR + tt_arc_size(frame[1].arc)) {
            add_run(run, first->sp);
            run = NULL;
            first = frame + 1;
        }
    }
    release(run);
    unlock();
}

// After a fork the arc is the parent's, which may have ended and been cleared away.
static bool is_intact(const Parked *frame) {
    return frame->arc->serial == frame->serial;
}

static bool suits(const Parked *run, uintptr_t sp, const TtReturn *leaving) {
    if (!is_intact(run))
        return false;
    if (leaving)
        return tt_stack_returns_from(leaving, run->arc, run->sp);
    return run->sp - sp < (run->arc->flags & TT_ARC_PATCHED ? TT_NEAR : ARGUMENT_ROOM);
}

static Parked *take_run(uintptr_t sp, const TtReturn *leaving) {
    Parked **best = NULL;
    for (int neighbour = -1; neighbour <= 1; neighbour++)
        for (Parked **place = bucket(sp, neighbour); *place; place = &(*place)->next)
            if (suits(*place, sp, leaving) && (!best || (*place)->sp < (*best)->sp))
                best = place;
    return best ? remove_run(best) : NULL;
}

static bool resume(TtThread *thread, uintptr_t sp, const TtReturn *leaving) {
    if (!TT_READ(lot.runs) || !lock())
        return false;
    Parked *run = take_run(sp, leaving), *outermost = NULL;
    unlock();
    if (!run)
        return false;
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

bool tt_parking_resume_caller(TtThread *thread, uintptr_t sp) {
    return resume(thread, sp, NULL);
}

bool tt_parking_resume_return(TtThread *thread, const TtReturn *leaving) {
    return resume(thread, leaving->sp, leaving);
}

void tt_parking_clear(void) {
    for (int i = 0; lot.runs && i < BUCKETS; i++)
        while (lot.buckets[i])
            release(remove_run(&lot.buckets[i]));
}

// Another thread may have been half way through a change.
void tt_parking_after_fork(void) {
    if (!lot.lock)
        return;
    for (int i = 0; i < BUCKETS; i++)
        lot.buckets[i] = NULL;
    lot.runs = 0;
    lot.spare = NULL;
    unlock();
}
