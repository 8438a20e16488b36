#include "collector/host/sample/sources/schedule.h"

// The rates are primes, so that they do not beat with the program's own timers. They come to 8 kHz
// for the first 32 ms of CPU time, 3 kHz for the next quarter of a second, 2 kHz for about eight
// seconds, and then 1 kHz.
static const TtSchedule falling = {{{997, G_MAXUINT64}, {1013, 16384}, {983, 1024}, {4999, 256}},
                                   TT_MOST_STAGES};

TtSchedule tt_schedule_new(guint rate, gboolean launching) {
    TtSchedule schedule = falling;
    if (rate)
        schedule.stages[0].rate = rate;
    if (rate || !launching)
        schedule.count = 1;
    return schedule;
}

gint64 tt_schedule_period(const TtSchedule *schedule, guint64 samples) {
    guint rate = schedule->stages[0].rate;
    for (guint i = 1; i < schedule->count; i++)
        rate += samples < schedule->stages[i].until ? schedule->stages[i].rate : 0;
    return 1000000000 / rate;
}
