#include "collector/host/sample/sources/schedule.h"

// The rates are primes, so that they do not beat with the program's own timers. They come to 8 kHz
// for the first 32 ms of CPU time, 3 kHz for the next quarter of a second, 2 kHz for about eight
// seconds, and then 1 kHz.
static const TtSchedule launched = {{{997, .until = G_MAXUINT64},
                                     {1013, .until = 16384},
                                     {983, .until = 1024},
                                     {4999, 256, .serves_short_lives = TRUE}},
                                    4};
static const TtSchedule attached = {
    {{997, .until = G_MAXUINT64}, {4999, 0, .serves_short_lives = TRUE}}, 2};

TtSchedule tt_schedule_new(guint rate, gboolean launching) {
    return rate ? (TtSchedule){{{rate, .until = G_MAXUINT64}}, 1} : launching ? launched : attached;
}

gboolean tt_rate_stage_is_on(const TtRateStage *stage, TtSamplingProgress progress) {
    return progress.samples < stage->until ||
           (stage->serves_short_lives && progress.has_short_lives);
}

gint64 tt_schedule_period(const TtSchedule *schedule, TtSamplingProgress progress) {
    guint rate = schedule->stages[0].rate;
    for (guint i = 1; i < schedule->count; i++)
        rate += tt_rate_stage_is_on(&schedule->stages[i], progress) ? schedule->stages[i].rate : 0;
    return 1000000000 / rate;
}

gint64 tt_schedule_longest_period(const TtSchedule *schedule) {
    return 1000000000 / schedule->stages[0].rate;
}
