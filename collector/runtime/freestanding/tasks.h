// A thread's state in the freestanding runtime, which has no thread-local storage.
//
// The thread finds it through the first word of its block of counters, at its GS base. That is
// never shared with another thread, because every clone passes the runtime; see clones.c.
#pragma once

#include "collector/runtime/base/chunks.h"
#include "collector/runtime/freestanding/offsets.h"

#pragma GCC visibility push(hidden)

typedef struct TtTask TtTask;

// What a GS base points at. The two differ only in the middle of a clone.
typedef struct {
    TtTask *task;    // That of a thread to which a system call returns 0,
    TtTask *creator; // and that of any other.
} TtTaskLinks;

enum { TT_LINK_SLOTS = sizeof(TtTaskLinks) / sizeof(uint64_t) };

typedef struct TtChainedCounter {
    struct TtChainedCounter *next; // In its bucket.
    TtCallCounter counter;
} TtChainedCounter;

// A clone that is under way.
typedef struct {
    uintptr_t resume;
    uint64_t flags, signals;
    TtTask *child; // NULL for a fork.
} TtClone;

// A library call that may still be under way.
typedef struct {
    const uintptr_t *sp;
    uintptr_t return_address;
    TtPlace function;
} TtLibraryCall;

enum { TT_LIBRARY_CALLS = 16 };

struct TtTask {
    TtTaskLinks links; // A private home for the GS base during a clone.
    TtClone clone;
    TtSharedThread *shared; // NULL if the segment had no room, so that its calls are lost.
    uint64_t *block;        // That of `shared`, or else a private one.
    uint32_t block_slots;
    int32_t tid;      // 0 if it is never to be taken over; -1 if it is free.
    bool is_held;     // Its creator has yet to come out of the clone.
    bool is_counting; // It is in the runtime.
    TtArena arena;
    TtTask *older;
    TtLibraryCall library_calls[TT_LIBRARY_CALLS]; // Outermost first.
    uint32_t library_call_count;

    _Alignas(TT_TASK_TABLE) TtChainedCounter *table[TT_TASK_BUCKETS];
    // Go leaves no room on its own stacks. A signal handler takes the next level.
    char levels[TT_TASK_LEVELS][TT_TASK_LEVEL_SIZE];
    char stack[TT_TASK_STACK_SIZE]; // For system calls.
};

TT_INLINE TtTask *tt_task_self(void) {
    TtTask *task;
    __asm__ volatile("mov %%gs:0, %0" : "=r"(task));
    return task;
}

// A state for a new thread, which is held and has a block with all slots; or NULL.
TtTask *tt_task_new(void);

// Makes it the calling thread's.
bool tt_task_adopt(TtTask *task);

// Gives the calling thread's block all slots. False if there is no memory.
bool tt_task_grow(TtTask *task);

// The newest of the process's tasks.
TtTask *tt_tasks_list(void);

// For a new record of the process.
void tt_tasks_forget(void);

#pragma GCC visibility pop
