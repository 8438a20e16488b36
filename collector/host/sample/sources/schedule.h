// How the rate of samples changes as a recording goes on.
//
// It starts high, so that a run of 10 ms has dozens of samples, and falls with the number taken, so
// that a program which first waits loses nothing. It is high again while much of the work is done
// in short-lived threads, as in a script, since most of those would end before their first sample.
#pragma once

#include <glib.h>

enum { TT_MOST_STAGES = 4 };

// The rate at any time is the sum of those of the stages that are on.
typedef struct {
    guint rate;    // Hz.
    guint64 until; // It is on for this many samples.
    gboolean serves_short_lives;
} TtRateStage;

typedef struct {
    TtRateStage stages[TT_MOST_STAGES]; // The first is always on.
    guint count;
} TtSchedule;

typedef struct {
    guint64 samples;          // Of running threads so far, and whatever else has cost as much.
    gboolean has_short_lives; // Much of the CPU time has lately been in short-lived threads.
} TtSamplingProgress;

// `rate` is the user's, which stays the same throughout; or 0.
TtSchedule tt_schedule_new(guint rate, gboolean launching);

gboolean tt_rate_stage_is_on(const TtRateStage *stage, TtSamplingProgress progress);

// Nanoseconds between samples.
gint64 tt_schedule_period(const TtSchedule *schedule, TtSamplingProgress progress);

// The same, once the rate has fallen.
gint64 tt_schedule_longest_period(const TtSchedule *schedule);
