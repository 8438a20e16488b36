// Work that takes a known CPU time, however busy the machine is.
#pragma once

#include <time.h>

#define APART __attribute__((noinline))

// Keeps the call before it from becoming a jump.
#define STAY() __asm__ volatile("")

static inline double cpu_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static inline __attribute__((always_inline)) void spin(double seconds) {
    for (double end = cpu_seconds() + seconds; cpu_seconds() < end;)
        for (volatile int i = 0; i < 50000; i++)
            continue;
}
