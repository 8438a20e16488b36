// The change in one figure between two sets of runs, and whether it is more than noise.
#pragma once

#include "data/model/session.h"

typedef enum {
    TT_VERDICT_UNKNOWN,  // A side lacks the figure.
    TT_VERDICT_SAME,     // Exactly.
    TT_VERDICT_UNTESTED, // It is beyond the sampling error, but single runs can vary as much.
    TT_VERDICT_NOISE,
    TT_VERDICT_LESS,
    TT_VERDICT_MORE,
} TtVerdict;

typedef struct {
    double before, after; // Means per run; NAN if unknown.
    TtVerdict verdict;
} TtChange;

// The change as a fraction of `before`: INFINITY from nothing, NAN if unknown.
double tt_change_fraction(const TtChange *change);

// Whether it differs, and is not known to be noise.
gboolean tt_change_is_notable(const TtChange *change);

// Whether it grew by more than `fraction`, for real.
gboolean tt_change_exceeds(const TtChange *change, double fraction);

// "+1.20 ms" in the unit of `info`, or "+12" for a count if `info` is NULL.
char *tt_change_text(const TtChange *change, const TtInfo *info);

// "+12.0%"; empty where there is no such figure.
char *tt_change_percent(const TtChange *change);

// A translated word or two: "real", "within noise", "needs more runs".
const char *tt_verdict_label(TtVerdict verdict);
