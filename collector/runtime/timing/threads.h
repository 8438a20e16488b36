// Each thread's private state, and how a hook gets hold of it.
//
// A signal handler may interrupt a hook and make calls of its own. Those go to a second state,
// called a nested level; see signal-nesting.c.
#pragma once

#include "collector/runtime/base/chunks.h"
#include "collector/runtime/base/hash-table.h"

#pragma GCC visibility push(hidden)

// An open call on the shadow stack.
typedef struct {
    uintptr_t sp; // The callee's stack pointer at its hook.
    TtArc *arc;
    uint64_t stamp; // The tick at entry, or for a timed call its start and TT_STAMP_* flags.
    union {
        TtContext *owner; // For a timed call, the owner before it.
        uint64_t start;   // For a brief call, the cycle counter less the thread's `origin`.
    };
} TtFrame;

// Finds arcs by their keys. A slot may be stale, so a search compares the arc's own fields.
typedef struct {
    TtArc **slots;
    uintptr_t mask;
} TtArcCache;

// What the timers have cost a thread; see pacing.h.
typedef struct {
    int64_t spare;                  // What they may still cost before calls are left out.
    int64_t cost;                   // Of one timed call.
    int64_t reviewed, reviewed_cpu; // The thread's clocks at the last review.
    int64_t rests_reviewed;
    uint32_t calls, paid; // Timed since then, and those of them that were long.
    uint8_t rate_level, length_level;
} TtBudget;

typedef struct TtCounterTable TtCounterTable;
typedef struct TtHeapThread TtHeapThread;

struct TtRuntimeThread {
    uintptr_t is_free; // 1 if it has records and is outside the hooks.
    TtFrame *top, *limit;
    TtArcCache cache;
    // For brief calls; see brief.h.
    uint64_t origin;  // The recording's first cycle, plus their cost since they were last settled.
    uint64_t settled; // The tick during which they may begin, or TT_NO_TICK.
    uint64_t *owed;   // A bucket that lacks the last of them, or `nothing_owed`.

    TtSharedThread *shared;   // &tt_no_thread when it has none, as after a fork.
    TtCounterTable *counters; // NULL while it has none.
    TtFrame *base;            // Stands for no call, and is never popped.
    int64_t slowest_floor;
    uint64_t nothing_owed;
    uint64_t random;
    TtContext *boundary; // The last context before the flat ones on the stack.
    size_t cached;
    TtHashTable *records;
    TtArena arena;
    TtRuntimeThread *nested, *outer, *older;
    uintptr_t first_function;
    uint32_t serial; // Of the process whose arcs the frames point to.
    uint32_t ending;
    TtBudget budget;
    uint32_t usual_epoch; // Of its arcs' usual durations.
    bool times_briefly;
    bool has_regions;
    TtHeapThread *heap; // NULL until it allocates, with --memory.
};

typedef struct {
    TtRuntimeThread *thread;
    TtSharedThread *shared; // That of `thread` if it is free. It spares a hook a dependent load.
    bool muted;
    void *gs_base; // The block of counters that the thread is known to point at, or NULL.
    // The TtHeapCall whose allocator is running, and that which is being recorded; or 0.
    uintptr_t heap_call, heap_busy;
    TtHeapThread *heap; // That of `thread`, which spares the allocator's hook two dependent loads.
} TtLocal;

extern __thread TtLocal tt_local __attribute__((tls_model("initial-exec")));

// Takes the writes of a thread that has no records.
extern TtSharedThread tt_no_thread;

// What TtArc.first and TtArc.next point to until a call has come. It matches no call.
extern TtArc tt_no_arc;

TT_INLINE bool tt_thread_has_records(const TtRuntimeThread *thread) {
    return thread->shared != &tt_no_thread;
}

// Marks the calling thread as inside a hook and returns its state, or that of a nested level if a
// signal handler interrupted a hook. NULL if nothing is being recorded. `sp` is the program's stack
// pointer. `function` is the one being entered, or 0; it helps to choose a record to reuse.
TtRuntimeThread *tt_thread_acquire(uintptr_t sp, uintptr_t function);

// The same where the program is known to leave all that lies below `sp` for good.
TtRuntimeThread *tt_thread_acquire_after_jump(uintptr_t sp);

// Marks a free thread as inside a hook, with this state. The test and the mark are one step, as a
// handler that came between them could switch to another coroutine, and leave that inside a hook.
TT_INLINE bool tt_thread_take(TtRuntimeThread *thread, uintptr_t state) {
    if (TT_UNLIKELY(!tt_take_in_thread(&thread->is_free)))
        return false;
    __atomic_store_n(&thread->shared->state, state, __ATOMIC_RELAXED);
    TT_ORDER();
    return true;
}

TT_INLINE void tt_thread_release_at(TtRuntimeThread *thread, const TtArc *arc, uintptr_t side) {
    TT_PUBLISH(thread->shared->state, (uintptr_t)arc + side + TT_STATE_IDLE);
    TT_PUBLISH(thread->is_free, tt_thread_has_records(thread));
}

TT_INLINE void tt_thread_release(TtRuntimeThread *thread) {
    tt_thread_release_at(thread, thread->top->arc, 0);
}

// The same when a call of `left` has just returned, which tells what call to expect next.
TT_INLINE void tt_thread_release_after(TtRuntimeThread *thread, const TtArc *left) {
    if (left->from == thread->top->arc->to)
        tt_thread_release_at(thread, left, TT_STATE_AFTER);
    else
        tt_thread_release(thread);
}

// Gives the calling thread its records now.
void tt_thread_touch(void);

// The time between these two calls, such as a wait for the host, is left out of the calling
// thread's figures. Inside a hook, which takes off its own cost, they do nothing.
int64_t tt_thread_begin_aside(void);
void tt_thread_end_aside(int64_t start);

// Finds records for the calling thread, which has none. NULL if the segment is full.
TtRuntimeThread *tt_thread_claim(uintptr_t function);

// A state that the host sees: a level within `outer`, or a thread's first if that is NULL.
TtRuntimeThread *tt_thread_new(TtRuntimeThread *outer);

// A state for the calling thread that the host never sees, or NULL.
TtRuntimeThread *tt_thread_new_scratch(void);

// Between these the calling thread may use the C library: it counts no calls and takes no signals.
typedef struct {
    TtLocal local;
    uint64_t signals;
} TtMute;

TtMute tt_thread_mute(void);
void tt_thread_unmute(TtMute mute);

// Cuts all threads off from their shared records. Their frames stay, to be carried over.
void tt_threads_disown(void);

// Makes a thread that stands still outside the runtime as if it had never made a call.
void tt_thread_forget(TtLocal *local);

#pragma GCC visibility pop
