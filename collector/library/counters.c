// The clocks and counters of ticktree.h, which need no other part of Ticktree.
#include "collector/include/ticktree.h"
#include "collector/library/cycles.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

enum { COARSE_MASK = (1 << 30) - 1 };

// Both are found on first use, without a lock, so that a signal handler may be the first user.
static int cycles_usable; // 1 or -1, once known.
static uint64_t cycles_per_second;

uint64_t ticktree_wall_ns(void) {
    return tt_read_system_clock(CLOCK_MONOTONIC);
}

uint64_t ticktree_cpu_ns(void) {
    return tt_read_system_clock(CLOCK_THREAD_CPUTIME_ID);
}

int ticktree_has_cycle_counter(void) {
    int known = __atomic_load_n(&cycles_usable, __ATOMIC_RELAXED);
    if (!known) {
        int saved = errno, found = tt_cycles_check() == TT_CYCLES_USABLE ? 1 : -1;
        errno = saved;
        if (__atomic_compare_exchange_n(&cycles_usable, &known, found, false, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED))
            known = found;
    }
    return known > 0;
}

static uint64_t cycle_frequency(void) {
    uint64_t known = __atomic_load_n(&cycles_per_second, __ATOMIC_RELAXED);
    if (!known) {
        int saved = errno;
        uint64_t measured = (uint64_t)tt_cycles_measure_frequency();
        errno = saved;
        if (__atomic_compare_exchange_n(&cycles_per_second, &known, measured, false,
                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED))
            known = measured;
    }
    return known;
}

// The processor may read the counter out of order, and cores agree only to a few cycles.
uint64_t ticktree_ticks(void) {
    static __thread uint64_t latest __attribute__((tls_model("initial-exec")));
    if (!ticktree_has_cycle_counter())
        return ticktree_wall_ns();
    uint64_t now = ticktree_read_cycles();
    if (now > latest)
        latest = now;
    return latest;
}

uint64_t ticktree_ticks_per_second(void) {
    return ticktree_has_cycle_counter() ? cycle_frequency() : TT_NS_PER_SECOND;
}

int32_t ticktree_coarse_ticks(int shift) {
    return shift >= 0 && shift < 64 ? (int32_t)(ticktree_ticks() >> shift & COARSE_MASK) : 0;
}

double ticktree_counter_seconds(const ticktree_counter *counter) {
    uint64_t rate = counter->clock == TICKTREE_CLOCK_CYCLES ? cycle_frequency() : TT_NS_PER_SECOND;
    return (double)counter->total / (double)rate;
}

// It prints whole numbers, so that the locale does not change the decimal point.
const char *ticktree_counter_format(ticktree_counter *counter) {
    static const char *const units[] = {"us", "ms", "s"};
    double thousandths = ticktree_counter_seconds(counter) * TT_NS_PER_SECOND;
    size_t unit = 0;
    for (; unit + 1 < sizeof units / sizeof *units && thousandths + 0.5 >= 1e6; unit++)
        thousandths /= 1000;
    uint64_t rounded = (uint64_t)(thousandths + 0.5);
    snprintf(counter->text, sizeof counter->text, "%" PRIu64 ".%03" PRIu64 " %s", rounded / 1000,
             rounded % 1000, units[unit]);
    return counter->text;
}
