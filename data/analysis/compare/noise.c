#include "data/analysis/compare/noise.h"

#include <math.h>

// The chance, in each test, that noise alone makes any figure of one kind look changed.
#define RISK 0.02

// The runs of one series follow each other closely, so they agree better than two series do. These
// are the standard deviations added for that, of a time and of its ratio to the other times.
#define DRIFT_OF_TIME 0.015
#define DRIFT_OF_RATIO 0.005

// A mean over `runs`, and the variance of one run's value.
typedef struct {
    double runs, mean, variance;
} Estimate;

// The two-sided tail of Student's t, by Wallace's transformation to a normal deviate. For few
// degrees of freedom it errs on the side of noise.
static double tail(double t, double freedom) {
    double z = (8 * freedom + 1) / (8 * freedom + 3) * sqrt(freedom * log1p(t * t / freedom));
    return erfc(z / G_SQRT2);
}

// Welch's test. A side with no spread of its own is taken to vary as the other does.
static gboolean differs(Estimate a, Estimate b, double drift, double risk) {
    double of_a = (isnan(a.variance) ? b.variance : a.variance) / a.runs;
    double of_b = (isnan(b.variance) ? a.variance : b.variance) / b.runs;
    double variance = of_a + of_b + pow(drift * (a.mean + b.mean) / 2, 2);
    if (variance == 0)
        return a.mean != b.mean;
    // How poorly the variance is itself known. The drift is fixed, and so adds nothing to it.
    double doubt = isnan(a.variance)   ? pow(of_a + of_b, 2) / (b.runs - 1)
                   : isnan(b.variance) ? pow(of_a + of_b, 2) / (a.runs - 1)
                                       : of_a * of_a / (a.runs - 1) + of_b * of_b / (b.runs - 1);
    double freedom = fmin(variance * variance / doubt, 1e6);
    return tail((b.mean - a.mean) / sqrt(variance), freedom) < risk;
}

static Estimate own(const TtSeries *series) {
    return (Estimate){series->runs, series->mean, series->variance};
}

// Noise grows with a time, so after a manyfold change the larger side's spread alone would hide it.
// On a logarithmic scale it does not.
static gboolean differs_manyfold(Estimate a, Estimate b, double risk) {
    if (fmin(a.mean, b.mean) <= 0 || fmax(a.mean, b.mean) < 2 * fmin(a.mean, b.mean))
        return FALSE;
    double least = DRIFT_OF_TIME * DRIFT_OF_TIME;
    return differs((Estimate){a.runs, log(a.mean), log1p(a.variance / pow(a.mean, 2)) + least},
                   (Estimate){b.runs, log(b.mean), log1p(b.variance / pow(b.mean, 2)) + least}, 0,
                   risk);
}

// All the rest of the program's time.
static Estimate rest(const TtSeries *series) {
    double variance = series->total_variance - 2 * series->covariance + series->variance;
    return (Estimate){series->runs, series->total - series->mean, variance < 0 ? 0 : variance};
}

// The figure divided by the rest. A run that is slow throughout leaves this ratio as it is.
static Estimate ratio(const TtSeries *series) {
    Estimate others = rest(series);
    double mean = series->mean / others.mean;
    double covariance = series->covariance - series->variance;
    double variance = series->variance - 2 * mean * covariance + mean * mean * others.variance;
    return (Estimate){series->runs, mean, (variance < 0 ? 0 : variance) / pow(others.mean, 2)};
}

// Whether the figure has moved against the rest of the program. The rest is a yardstick only if it
// is the larger part, has not itself moved the other way, and makes at most half of that movement.
static gboolean differs_from_rest(const TtSeries *before, const TtSeries *after, double risk) {
    if (before->mean <= 0 || before->mean > before->total / 2 || after->mean >= after->total)
        return FALSE;
    Estimate a = ratio(before), b = ratio(after);
    double own_part = (after->mean / before->mean - 1) / (b.mean / a.mean - 1);
    if (own_part < 1 && differs(rest(before), rest(after), DRIFT_OF_TIME, RISK))
        return FALSE;
    return own_part >= 0.5 && differs(a, b, DRIFT_OF_RATIO, risk);
}

// Whether two sampled figures are further apart than chance puts those of one Poisson process.
// That is known even for single runs.
static gboolean exceeds_chance(const TtSeries *before, const TtSeries *after, double risk) {
    double first = before->period / before->runs, second = after->period / after->runs;
    if (first + second <= 0)
        return TRUE;
    double pooled = (before->mean * second + after->mean * first) / (first + second);
    double deviation = sqrt(fmax(pooled * (first + second), 0));
    return erfc(fabs(after->mean - before->mean) / deviation / G_SQRT2) < risk;
}

TtVerdict tt_compare_judge(const TtSeries *before, const TtSeries *after, TtNoise noise,
                           double weight) {
    if (isnan(before->mean) || isnan(after->mean))
        return TT_VERDICT_UNKNOWN;
    if (before->mean == after->mean)
        return TT_VERDICT_SAME;
    double risk = RISK * weight;
    if (!exceeds_chance(before, after, risk))
        return TT_VERDICT_NOISE;
    if (isnan(before->variance) && isnan(after->variance))
        return TT_VERDICT_UNTESTED;
    gboolean real = noise == TT_NOISE_OF_COUNTS
                        ? differs(own(before), own(after), 0, risk)
                        : differs(own(before), own(after), DRIFT_OF_TIME, risk) ||
                              differs_manyfold(own(before), own(after), risk) ||
                              differs_from_rest(before, after, risk);
    if (!real)
        return TT_VERDICT_NOISE;
    return after->mean > before->mean ? TT_VERDICT_MORE : TT_VERDICT_LESS;
}
