// The table of clocks that a recording can use, and what each is worth on this machine.
#pragma once

#include <glib.h>
#include <time.h>

typedef struct {
    const char *name;        // As given to --clock.
    const char *description; // Untranslated.
    gboolean cycles;         // It is ticktree_read_cycles(), and `system_clock` means nothing.
    clockid_t system_clock;  // For clock_gettime(); a tick is a nanosecond.
} TtClock;

// In order of preference.
const TtClock *tt_clocks(guint *count);

// The clock called `name`, or the default for NULL. Where that one is unavailable it is "wall",
// and `note` gets a sentence for the user, to be freed; otherwise NULL. Fails on an unknown name.
const TtClock *tt_clock_choose(const char *name, char **note, GError **error);

// NULL if the clock is available here; otherwise a translated sentence on why not.
const char *tt_clock_obstacle(const TtClock *clock);

// The rest take only a clock that is available.
guint64 tt_clock_read(const TtClock *clock);

// Ticks per second. For the cycle counter it is measured anew, in about a millisecond.
double tt_clock_frequency(const TtClock *clock);

// In nanoseconds, both measured: the step by which the clock advances, and the time of one read.
double tt_clock_resolution(const TtClock *clock);
double tt_clock_cost(const TtClock *clock);
