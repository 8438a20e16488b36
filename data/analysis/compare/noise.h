// Tests whether a figure differs between two series of runs by more than it varies within them.
#pragma once

#include "data/analysis/compare/change.h"

// One figure over the runs of one side. The variances are NAN where no spread is known.
typedef struct {
    double runs;
    double mean, variance;
    double total, total_variance; // Of the runs' totals.
    double covariance;            // Between the figure and the total.
    double period;  // What one sample counts for, or 0 if the figure has no sampling error.
    double largest; // Of any run; NAN if it is unknown.
    // The exact calls per run of the same code; NAN unless they changed for real.
    double calls;
} TtSeries;

typedef enum {
    TT_NOISE_OF_COUNTS, // Calls, instructions: only the program makes them vary.
    TT_NOISE_OF_TIMES,  // The machine's speed does too.
} TtNoise;

// `weight` is this figure's part of the risk of a false alarm; those of one kind add up to 1.
TtVerdict tt_compare_judge(const TtSeries *before, const TtSeries *after, TtNoise noise,
                           double weight);

// About the least change of a total, as a fraction, that such series tell from noise; and the same
// if each had `runs` runs.
double tt_compare_resolution(const TtSeries *before, const TtSeries *after);
double tt_compare_resolution_with(const TtSeries *before, const TtSeries *after, double runs);
