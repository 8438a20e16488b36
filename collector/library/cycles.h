// Judges and measures the cycle counter, with libc alone, for both libticktree and the host.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#define TT_NS_PER_SECOND 1000000000

typedef enum {
    TT_CYCLES_USABLE,
    TT_CYCLES_ABSENT,
    TT_CYCLES_VARIABLE, // Its rate follows the processor's speed, or it stops in sleep states.
    TT_CYCLES_UNSYNCHRONISED,
} TtCyclesVerdict;

// What the processor and the kernel say of x86's counter.
typedef struct {
    bool present, invariant;
    // The contents of sysfs's current_clocksource and available_clocksource; "" if unreadable.
    const char *current_source, *available_sources;
} TtCyclesFacts;

TtCyclesVerdict tt_cycles_judge(const TtCyclesFacts *facts);

// The verdict on this machine's counter.
TtCyclesVerdict tt_cycles_check(void);

// The rate of ticktree_read_cycles() in hertz, to 0.01%. It sleeps for about a millisecond.
double tt_cycles_measure_frequency(void);

static inline uint64_t tt_read_system_clock(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * TT_NS_PER_SECOND + now.tv_nsec;
}
