/* Measures a C or C++ program from the inside: counters, clocks, named regions and pausing.
 *
 * Build with `pkg-config --cflags --libs ticktree`. Two macros, set before this file is included,
 * configure it:
 *
 *   TICKTREE_CLOCK    The counters' clock, one of TICKTREE_CLOCK_*.
 *   TICKTREE_DISABLE  Compiles every call out, arguments included; no library is needed then.
 *
 * SPDX-License-Identifier: MIT
 */
#ifndef TICKTREE_H
#define TICKTREE_H

#include <stdint.h>

#define TICKTREE_CLOCK_WALL 1   /* The time of day, but proof against the clock being set. */
#define TICKTREE_CLOCK_CYCLES 2 /* The cycle counter, read inline. */
#define TICKTREE_CLOCK_CPU 3    /* The calling thread's user plus system time. */

#ifndef TICKTREE_CLOCK
#define TICKTREE_CLOCK TICKTREE_CLOCK_WALL
#endif
#if TICKTREE_CLOCK < TICKTREE_CLOCK_WALL || TICKTREE_CLOCK > TICKTREE_CLOCK_CPU
#error "TICKTREE_CLOCK must be TICKTREE_CLOCK_WALL, TICKTREE_CLOCK_CYCLES or TICKTREE_CLOCK_CPU"
#endif

/* Whether ticktree_read_cycles() has an instruction for this architecture. */
#if defined(__x86_64__) || defined(__i386__) || defined(__aarch64__) || defined(__powerpc__)
#define TICKTREE_INLINE_CYCLES 1
#else
#define TICKTREE_INLINE_CYCLES 0
#endif

/* The shifts for ticktree_coarse_ticks(). At 3 GHz they wrap after six minutes and four days. */
#define TICKTREE_SHIFT_FINE 10
#define TICKTREE_SHIFT_LONG 20

#ifndef TICKTREE_DISABLE

#define TICKTREE_API_ __attribute__((visibility("default")))
#define TICKTREE_INLINE_ static __inline__ __attribute__((always_inline, no_instrument_function))

#ifdef __cplusplus
extern "C" {
#endif

/* Ticks are those of the cycle counter where it keeps time, and nanoseconds elsewhere. It keeps
 * time if it is steady and the same on all cores. Ticks never decrease within a thread. Their rate
 * is right to 0.1%, and the first call for it takes a millisecond. */
TICKTREE_API_ uint64_t ticktree_ticks(void);
TICKTREE_API_ uint64_t ticktree_ticks_per_second(void);
TICKTREE_API_ int ticktree_has_cycle_counter(void);

/* 30 bits of the tick count shifted right, which fit a tagged integer. Subtract modulo 2^30. */
TICKTREE_API_ int32_t ticktree_coarse_ticks(int shift);

/* Nanoseconds of TICKTREE_CLOCK_WALL and TICKTREE_CLOCK_CPU. */
TICKTREE_API_ uint64_t ticktree_wall_ns(void);
TICKTREE_API_ uint64_t ticktree_cpu_ns(void);

/* A region appears in the call tree like a function. It ends on the thread where it began. */
TICKTREE_API_ void ticktree_region_begin(const char *name);
TICKTREE_API_ void ticktree_region_end(void);

TICKTREE_API_ void ticktree_pause(void);
TICKTREE_API_ void ticktree_resume(void);

/* Where a program built with -finstrument-functions writes its profile when it runs by itself.
 * "" is standard output, and NULL the default. */
TICKTREE_API_ void ticktree_set_log_file(const char *path);
TICKTREE_API_ void ticktree_set_def_file(const char *path);

/* A counter sums the intervals from start to stop. It belongs to one thread at a time, and a
 * zeroed one is ready for use. */
typedef struct {
    uint64_t total; /* In the clock's own units. */
    uint64_t intervals;
    uint64_t started;
    int32_t clock;
    int32_t running;
    char text[32];
} ticktree_counter;

/* The sum of the intervals that have ended. */
TICKTREE_API_ double ticktree_counter_seconds(const ticktree_counter *counter);

/* The same as text, such as "12.345 ms", which lasts until this counter is formatted again. */
TICKTREE_API_ const char *ticktree_counter_format(ticktree_counter *counter);

/* The raw cycle counter, with no fence and no check that it keeps time. Nanoseconds where
 * TICKTREE_INLINE_CYCLES is 0. */
TICKTREE_INLINE_ uint64_t ticktree_read_cycles(void) {
#if defined(__x86_64__) || defined(__i386__)
    return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    uint64_t count;
    __asm__ __volatile__("mrs %0, cntvct_el0" : "=r"(count));
    return count;
#elif defined(__powerpc__)
    return __builtin_ppc_get_timebase();
#else
    return ticktree_wall_ns();
#endif
}

TICKTREE_INLINE_ uint64_t ticktree_counter_now_(void) {
#if TICKTREE_CLOCK == TICKTREE_CLOCK_CYCLES
    return ticktree_read_cycles();
#elif TICKTREE_CLOCK == TICKTREE_CLOCK_CPU
    return ticktree_cpu_ns();
#else
    return ticktree_wall_ns();
#endif
}

TICKTREE_INLINE_ void ticktree_counter_start_at_(ticktree_counter *counter, uint64_t now) {
    if (counter->running)
        return;
    counter->started = now;
    counter->clock = TICKTREE_CLOCK;
    counter->running = 1;
}

TICKTREE_INLINE_ void ticktree_counter_stop_at_(ticktree_counter *counter, uint64_t now) {
    if (!counter->running)
        return;
    /* A thread that moved to another core may read a slightly earlier count. */
    if (now > counter->started)
        counter->total += now - counter->started;
    counter->intervals++;
    counter->running = 0;
}

TICKTREE_INLINE_ void ticktree_counter_init(ticktree_counter *counter) {
    __builtin_memset(counter, 0, sizeof *counter);
}

/* Starting a running counter, or stopping a stopped one, changes nothing. */
TICKTREE_INLINE_ void ticktree_counter_start(ticktree_counter *counter) {
    ticktree_counter_start_at_(counter, ticktree_counter_now_());
}

TICKTREE_INLINE_ void ticktree_counter_stop(ticktree_counter *counter) {
    ticktree_counter_stop_at_(counter, ticktree_counter_now_());
}

/* Stops one counter and starts another on a single read, so that no time falls between them. */
TICKTREE_INLINE_ void ticktree_counter_switch(ticktree_counter *from, ticktree_counter *to) {
    uint64_t now = ticktree_counter_now_();
    ticktree_counter_stop_at_(from, now);
    ticktree_counter_start_at_(to, now);
}

TICKTREE_INLINE_ void ticktree_leave_scope_(const char *scope) {
    (void)scope;
    ticktree_region_end();
}

#ifdef __cplusplus
}
#endif

#define TICKTREE_PASTE_(a, b) a##b
#define TICKTREE_SCOPE_(number) TICKTREE_PASTE_(ticktree_scope_, number)

/* A region from here to the end of the enclosing block, however the block is left. */
#define TICKTREE_REGION(name)                                                                      \
    __attribute__((cleanup(ticktree_leave_scope_), unused)) const char TICKTREE_SCOPE_(            \
        __COUNTER__) = (ticktree_region_begin(name), '\0')

#else /* TICKTREE_DISABLE */

__extension__ typedef struct { char nothing[0]; } ticktree_counter;

/* Checks an argument and counts as a use of it, without evaluating it. */
#define TICKTREE_INSTEAD_(argument, result) (0 ? ((void)(argument), (result)) : (result))
#define TICKTREE_IGNORE_(argument) TICKTREE_INSTEAD_(argument, (void)0)

#define ticktree_ticks() UINT64_C(0)
#define ticktree_ticks_per_second() UINT64_C(1000000000)
#define ticktree_has_cycle_counter() 0
#define ticktree_coarse_ticks(shift) TICKTREE_INSTEAD_(shift, 0)
#define ticktree_wall_ns() UINT64_C(0)
#define ticktree_cpu_ns() UINT64_C(0)
#define ticktree_read_cycles() UINT64_C(0)
#define ticktree_region_begin(name) TICKTREE_IGNORE_(name)
#define ticktree_region_end() ((void)0)
#define ticktree_pause() ((void)0)
#define ticktree_resume() ((void)0)
#define ticktree_set_log_file(path) TICKTREE_IGNORE_(path)
#define ticktree_set_def_file(path) TICKTREE_IGNORE_(path)
#define ticktree_counter_seconds(counter) TICKTREE_INSTEAD_(counter, 0.0)
#define ticktree_counter_format(counter) TICKTREE_INSTEAD_(counter, "")
#define ticktree_counter_init(counter) TICKTREE_IGNORE_(counter)
#define ticktree_counter_start(counter) TICKTREE_IGNORE_(counter)
#define ticktree_counter_stop(counter) TICKTREE_IGNORE_(counter)
#define ticktree_counter_switch(from, to) TICKTREE_IGNORE_(((void)(from), (to)))
#define TICKTREE_REGION(name) TICKTREE_IGNORE_(name)

#endif /* TICKTREE_DISABLE */
#endif /* TICKTREE_H */
