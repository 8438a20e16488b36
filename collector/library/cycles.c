#include "collector/library/cycles.h"

#include "collector/include/ticktree.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { PAIR_TRIES = 16, MAX_NAPS = 200, NAP_NS = 1000000 };
#define WANTED_ERROR 1e-4

static bool lists_tsc(const char *words) {
    for (words += strspn(words, " \n"); *words; words += strspn(words, " \n")) {
        size_t length = strcspn(words, " \n");
        if (length == 3 && strncmp(words, "tsc", 3) == 0)
            return true;
        words += length;
    }
    return false;
}

// The kernel compares the cores' counters at boot and watches them afterwards, which no short test
// here could match, and it withdraws a counter that fails. Hypervisors often hide the invariant
// flag, so the kernel's own reliance on the counter stands in for it.
TtCyclesVerdict tt_cycles_judge(const TtCyclesFacts *facts) {
    if (!facts->present)
        return TT_CYCLES_ABSENT;
    if (!facts->invariant && !lists_tsc(facts->current_source))
        return TT_CYCLES_VARIABLE;
    if (*facts->available_sources && !lists_tsc(facts->available_sources))
        return TT_CYCLES_UNSYNCHRONISED;
    return TT_CYCLES_USABLE;
}

#if defined(__x86_64__) || defined(__i386__)
#include <cpuid.h>

#define CLOCKSOURCE "/sys/devices/system/clocksource/clocksource0/"

static const char *read_text(const char *path, char *text, size_t size) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return "";
    ssize_t length = read(file, text, size - 1);
    close(file);
    text[length > 0 ? length : 0] = '\0';
    return text;
}

static bool has_feature(unsigned leaf, int edx_bit) {
    unsigned eax, ebx, ecx, edx;
    return __get_cpuid(leaf, &eax, &ebx, &ecx, &edx) && (edx >> edx_bit & 1);
}

TtCyclesVerdict tt_cycles_check(void) {
    char current[64], available[256];
    return tt_cycles_judge(&(TtCyclesFacts){
        .present = has_feature(1, 4),
        .invariant = has_feature(0x80000007, 8),
        .current_source = read_text(CLOCKSOURCE "current_clocksource", current, sizeof current),
        .available_sources =
            read_text(CLOCKSOURCE "available_clocksource", available, sizeof available),
    });
}
#else
// AArch64 and POWER define their counters as steady and common to all cores.
TtCyclesVerdict tt_cycles_check(void) {
    return TICKTREE_INLINE_CYCLES ? TT_CYCLES_USABLE : TT_CYCLES_ABSENT;
}
#endif

#if TICKTREE_INLINE_CYCLES
// The counter stood within `doubt` of `cycles` when the system clock read `ns`.
typedef struct {
    uint64_t cycles, doubt, ns;
} Pair;

// The narrowest of several brackets is one that no interrupt or other task fell into.
static Pair read_pair(void) {
    Pair best = {.doubt = UINT64_MAX};
    for (int i = 0; i < PAIR_TRIES; i++) {
        uint64_t before = ticktree_read_cycles();
        uint64_t ns = tt_read_system_clock(CLOCK_MONOTONIC_RAW);
        uint64_t half = (ticktree_read_cycles() - before) / 2;
        if (half + 1 < best.doubt)
            best = (Pair){before + half, half + 1, ns};
    }
    return best;
}

double tt_cycles_measure_frequency(void) {
    Pair first = read_pair(), last = first;
    for (int naps = 0; naps < MAX_NAPS; naps++) {
        nanosleep(&(struct timespec){.tv_nsec = NAP_NS}, NULL);
        last = read_pair();
        if ((double)(first.doubt + last.doubt) <
            WANTED_ERROR * (double)(last.cycles - first.cycles))
            break;
    }
    return (double)(last.cycles - first.cycles) * TT_NS_PER_SECOND / (double)(last.ns - first.ns);
}
#else
double tt_cycles_measure_frequency(void) {
    return TT_NS_PER_SECOND;
}
#endif
