// Puts the samples of "perf script" on a timeline. perf tells when each was taken, but not for how
// long it stands, so that is taken to be the usual time between two of one thread.
#pragma once

#include "data/model/session.h"

typedef struct {
    TtId thread, node;
    gint64 time; // Nanoseconds, on any clock.
    gint64 weight;
} TtPerfMoment;

// Once the draft's unit is settled. The weights are divided by `divisor` to be in that unit.
void tt_perf_moments_write(GArray *moments, gint64 divisor, TtSession *draft);
