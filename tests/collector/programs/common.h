// Shared by every program here; include it first.
// An "edge" is a source-level call from the nearest function of the program itself.
#ifndef STRESS_COMMON_H
#define STRESS_COMMON_H

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __cplusplus
#define C_LINKAGE extern "C"
#else
#define C_LINKAGE
#endif

// A function that keeps its name and is never inlined, cloned or merged.
#ifdef __clang__
#define COUNTED C_LINKAGE __attribute__((noinline))
#else
#define COUNTED C_LINKAGE __attribute__((noinline, noipa))
#endif

// A function that has no frame of its own, so that only a compiler's hooks can count it.
#ifdef __cplusplus
#define INLINED extern "C" inline __attribute__((always_inline))
#else
#define INLINED static inline __attribute__((always_inline))
#endif

// A side effect that costs no instruction. After a call it prevents a tail call;
// in a leaf it stops clang from merging or hoisting calls to that leaf.
#define BARRIER() __asm__ volatile("" ::: "memory")

// The value of an integer expression, hidden from the optimiser. Also a BARRIER.
// Its 7-byte no-op keeps ordinary functions long enough to patch at run time.
#define KEEP(value)                                                                                \
    __extension__({                                                                                \
        long kept_ = (value);                                                                      \
        __asm__ volatile("nopl 0x100(%%rax)" : "+r"(kept_) : : "memory");                          \
        kept_;                                                                                     \
    })

// A failed self-check ends the process with status 99.
#define CHECK(condition)                                                                           \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "%s:%d: check failed: %s\n", __FILE__, __LINE__, #condition);          \
            _exit(99);                                                                             \
        }                                                                                          \
    } while (0)

// Waits for a child, which must succeed.
#define AWAIT(child)                                                                               \
    do {                                                                                           \
        int status_ = -1;                                                                          \
        pid_t child_ = (child);                                                                    \
        CHECK(child_ > 0 && waitpid(child_, &status_, 0) == child_ && status_ == 0);               \
    } while (0)

#endif
