#include "collector/host/clocks.h"

#include "collector/include/ticktree.h"
#include "collector/library/cycles.h"
#include "data/util/error.h"

#include <glib/gi18n.h>

enum { ROUNDS = 20, READS = 500 };
enum { TSC, WALL, CPU };

static const TtClock clocks[] = {
    [TSC] = {"tsc", N_("The processor’s cycle counter"), TRUE, 0},
    [WALL] = {"wall", N_("The system’s monotonic clock"), FALSE, CLOCK_MONOTONIC},
    [CPU] = {"cpu", N_("Each thread’s CPU time, without waiting"), FALSE, CLOCK_THREAD_CPUTIME_ID},
};

const TtClock *tt_clocks(guint *count) {
    *count = G_N_ELEMENTS(clocks);
    return clocks;
}

const char *tt_clock_obstacle(const TtClock *clock) {
    if (!clock->cycles)
        return clock_getres(clock->system_clock, NULL) == 0
                   ? NULL
                   : _("The kernel does not offer this clock.");
    switch (tt_cycles_check()) {
    case TT_CYCLES_ABSENT:
        return _("This processor has no cycle counter that Ticktree can read.");
    case TT_CYCLES_VARIABLE:
        return _("The cycle counter is not invariant: its rate may follow the processor’s speed.");
    case TT_CYCLES_UNSYNCHRONISED:
        return _("The kernel found the cycle counter unstable or not synchronised between cores.");
    default:
        return NULL;
    }
}

const TtClock *tt_clock_choose(const char *name, char **note, GError **error) {
    *note = NULL;
    g_autoptr(GString) names = g_string_new(NULL);
    for (const TtClock *clock = clocks; clock < clocks + G_N_ELEMENTS(clocks); clock++) {
        g_string_append_printf(names, "%s%s", names->len ? ", " : "", clock->name);
        if (name && !g_str_equal(name, clock->name))
            continue;
        const char *obstacle = tt_clock_obstacle(clock);
        if (!obstacle)
            return clock;
        *note = g_strdup_printf(_("Times come from the clock “%s” instead of “%s”. %s"),
                                clocks[WALL].name, clock->name, obstacle);
        return &clocks[WALL];
    }
    g_autofree char *shown = g_utf8_make_valid(name, -1);
    g_set_error(error, TT_ERROR, TT_ERROR_USAGE, _("There is no clock “%s”. Choose one of: %s."),
                shown, names->str);
    return NULL;
}

guint64 tt_clock_read(const TtClock *clock) {
    return clock->cycles ? ticktree_read_cycles() : tt_read_system_clock(clock->system_clock);
}

double tt_clock_frequency(const TtClock *clock) {
    return clock->cycles ? tt_cycles_measure_frequency() : TT_NS_PER_SECOND;
}

// Some counters advance by many ticks at a time, so the nominal tick would flatter them. The
// smallest change between two reads is what a measurement can really tell apart.
double tt_clock_resolution(const TtClock *clock) {
    guint64 step = G_MAXUINT64, previous = tt_clock_read(clock);
    for (int reads = 0; reads < ROUNDS * READS || step == G_MAXUINT64; reads++) {
        guint64 now = tt_clock_read(clock);
        if (now > previous)
            step = MIN(step, now - previous);
        previous = now;
    }
    return (double)step * TT_NS_PER_SECOND / tt_clock_frequency(clock);
}

// The fastest round is one that was not interrupted.
double tt_clock_cost(const TtClock *clock) {
    guint64 best = G_MAXUINT64;
    for (int round = 0; round < ROUNDS; round++) {
        guint64 start = tt_read_system_clock(CLOCK_MONOTONIC);
        for (int i = 0; i < READS; i++)
            tt_clock_read(clock);
        guint64 elapsed = tt_read_system_clock(CLOCK_MONOTONIC) - start;
        best = MIN(best, elapsed);
    }
    return (double)best / READS;
}
