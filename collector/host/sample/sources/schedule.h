// How the rate of samples falls as a recording goes on.
//
// It starts high, so that a run of 10 ms has dozens of samples, and falls with the number taken, so
// that a program which first waits loses nothing.
#pragma once

#include <glib.h>

enum { TT_MOST_STAGES = 4 };

// The rate at any time is the sum of those of the stages that have not ended.
typedef struct {
    guint rate;    // Hz.
    guint64 until; // It ends after this many samples.
} TtRateStage;

typedef struct {
    TtRateStage stages[TT_MOST_STAGES]; // The first never ends, and the last ends first.
    guint count;
} TtSchedule;

// `rate` is the user's, which stays the same throughout; or 0.
TtSchedule tt_schedule_new(guint rate, gboolean launching);

// Nanoseconds between samples, after this many.
gint64 tt_schedule_period(const TtSchedule *schedule, guint64 samples);
