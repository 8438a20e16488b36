// What a source of samples reports about the program, in the order in which it happened.
//
// Times are monotonic nanoseconds.
#pragma once

#include "collector/host/process/mappings.h"
#include "collector/host/unwind/thread-state.h"

#include <linux/futex.h>

typedef enum {
    // A running thread's `state`. It stands for about `amount`, and the thread was ready for
    // `times.ready` since its last sample.
    TT_SOURCE_SAMPLE,
    // A thread has been blocked in `state` from `since` on. If that ends sooner than `amount`, it
    // stands for as much, since others like it were missed. `call` and `text` say for what.
    TT_SOURCE_WAIT,
    // Who holds the lock at `call.futex`: `owner` if it is a mutex, and `writer` if it is a
    // read-write lock. It has not been released from `since` on.
    TT_SOURCE_HOLDER,
    TT_SOURCE_WAKE,    // That wait is over.
    TT_SOURCE_CLOCKS,  // How a thread spent the time since its last such event: `times`.
    TT_SOURCE_TICK,    // All that happened before has been reported.
    TT_SOURCE_MAP,     // `mappings`.
    TT_SOURCE_START,   // A thread or process, made by `parent_pid` and `parent_tid`, if not 0.
    TT_SOURCE_EXEC,    // `text` is the process's new name.
    TT_SOURCE_COMMAND, // `text` is its command line.
    TT_SOURCE_RENAME,  // `text` is a thread's name.
    TT_SOURCE_EXIT,    // Of one thread.
    TT_SOURCE_UNSEEN,  // Threads that came and went unnoticed used `amount` of CPU time.
    TT_SOURCE_LOST,    // `amount` records.
    TT_SOURCE_REFUSED, // The process cannot be sampled while it runs.
} TtSourceEventKind;

// These add up to a thread's elapsed time.
typedef struct {
    gint64 running;
    gint64 kernel;  // Running too, but where it could not be sampled.
    gint64 ready;   // For a processor.
    gint64 blocked; // Apart from a wait that is not over.
    gint64 stopped; // By the sampler.
} TtThreadTimes;

// A thread is short-lived if it ends within this much CPU time, which is a few periods.
enum { TT_SHORT_LIFE_NANOSECONDS = 4000000 };

// What a blocked thread's system call says of its wait.
typedef struct {
    TtWaitKind kind;
    guint32 flags;            // TtWaitFlags.
    guint64 futex;            // Its address, or 0 for any other call.
    guint32 operation, value; // Of the futex.
} TtWaitCall;

static inline gboolean tt_wait_call_inherits_priority(const TtWaitCall *call) {
    return call->operation == FUTEX_LOCK_PI || call->operation == FUTEX_LOCK_PI2;
}

// Where a thread's stack ends, as unwinding has shown, so that no more need be copied; or 0. It is
// an atomic reference-counted box, and is read and written atomically.
typedef guint64 TtStackTop;

typedef struct {
    TtSourceEventKind kind;
    GPid pid, tid, parent_pid, parent_tid;
    gint64 time, since, amount;
    char *text;
    GArray *mappings; // TtMapping.
    TtThreadTimes times;
    double system_share; // With `times`: of the thread's CPU time so far; negative if unknown.
    TtThreadState state;
    guint doubts;          // Of a sample: in how many ways its taking favoured system calls.
    TtStackTop *stack_top; // With `state`.
    TtWaitCall call;
    GPid owner, writer;
} TtSourceEvent;

static inline gint64 tt_source_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * G_GINT64_CONSTANT(1000000000) + now.tv_nsec;
}
