#include "data/analysis/compare/noise.h"

#include <math.h>

// The chance, in each test, that noise alone makes any figure of one kind look changed.
#define RISK 0.02

// The runs of one series follow each other closely, so they agree better than two series do. These
// are the standard deviations added for that, of a time and of its ratio to the other times.
#define DRIFT_OF_TIME 0.015
#define DRIFT_OF_RATIO 0.005

// Nothing tells how much single runs vary. They are allowed what a shared machine does to one: to
// its speed as a whole, to one function against the rest, and by an interruption that falls into
// one function, as a share of the total.
#define SINGLE_SPEED 0.08
#define SINGLE_RATIO 0.03
#define SINGLE_INTERRUPTION 0.005

#define RISK_DEVIATIONS 2.326 // The normal deviate that RISK stands for.

// With this many runs and samples, the spread between the runs holds the sampling error too.
enum { ENOUGH_RUNS = 5, ENOUGH_SAMPLES = 100 };

// A run that lies this many standard deviations above the others was disturbed.
enum { OUTLIER_DEVIATIONS = 4 };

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

// Without the slowest run. What remains varies less than the runs do, by about a quarter for ten.
static Estimate trimmed(const TtSeries *series) {
    double runs = series->runs, mean = (series->mean * runs - series->largest) / (runs - 1);
    double squares =
        series->variance * (runs - 1) - pow(series->largest - series->mean, 2) * runs / (runs - 1);
    return (Estimate){runs - 1, mean, fmax(squares, 0) / (runs - 2) * (1 + 4 / runs)};
}

// Disturbances only ever add time, and one that hits a single run would hide any change.
static gboolean differs_but_for_outlier(const TtSeries *before, const TtSeries *after,
                                        double risk) {
    if (fmin(before->runs, after->runs) < ENOUGH_RUNS || isnan(before->largest + after->largest))
        return FALSE;
    Estimate a = trimmed(before), b = trimmed(after);
    gboolean has_outlier = before->largest - a.mean > OUTLIER_DEVIATIONS * sqrt(a.variance) ||
                           after->largest - b.mean > OUTLIER_DEVIATIONS * sqrt(b.variance);
    return has_outlier && (b.mean - a.mean) * (after->mean - before->mean) > 0 &&
           differs(a, b, DRIFT_OF_TIME, risk);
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

// The variance that sampling gives to the difference of two figures, if they were the same.
static double sampling_variance(const TtSeries *before, const TtSeries *after) {
    double first = before->period / before->runs, second = after->period / after->runs;
    return fmax(before->mean * second + after->mean * first, 0);
}

static gboolean is_unlikely(double difference, double variance, double risk) {
    return variance <= 0 || erfc(fabs(difference) / sqrt(variance) / G_SQRT2) < risk;
}

static gboolean has_many_samples(const TtSeries *series) {
    return series->runs >= ENOUGH_RUNS && !isnan(series->variance) &&
           series->mean * series->runs >= ENOUGH_SAMPLES * series->period;
}

// Exact counts owe nothing to the machine, so a time that has moved about as they have is real.
static gboolean follows_calls(const TtSeries *before, const TtSeries *after) {
    if (isnan(before->calls + after->calls))
        return FALSE;
    if (before->mean == 0 || after->mean == 0)
        return (before->mean == 0 ? before : after)->calls == 0;
    double part = log(after->calls / before->calls) / log(after->mean / before->mean);
    return part >= 0.5 && part <= 2;
}

static gboolean single_runs_differ(const TtSeries *before, const TtSeries *after, double risk) {
    double change = after->mean - before->mean, size = sqrt(fmax(before->mean * after->mean, 0));
    double chance = sampling_variance(before, after) +
                    2 * pow(SINGLE_INTERRUPTION * (before->total + after->total) / 2, 2);
    if (is_unlikely(change, chance + 2 * pow(SINGLE_SPEED * size, 2), risk))
        return TRUE;
    // The rest of the program shows how fast the machine was, if there is enough of it. It must not
    // be what has changed.
    double old_rest = before->total - before->mean, new_rest = after->total - after->mean;
    if (fmin(old_rest, new_rest) < 0.1 * before->total || before->mean <= 0)
        return FALSE;
    double moved = after->mean - before->mean * new_rest / old_rest;
    double variance = chance * pow(before->total / old_rest, 2) + 2 * pow(SINGLE_RATIO * size, 2);
    return change / moved >= 0.5 && is_unlikely(moved, variance, risk) &&
           fabs(log(new_rest / old_rest)) < RISK_DEVIATIONS * G_SQRT2 * SINGLE_SPEED;
}

static gboolean series_differ(const TtSeries *before, const TtSeries *after, double risk) {
    return differs(own(before), own(after), DRIFT_OF_TIME, risk) ||
           differs_manyfold(own(before), own(after), risk) ||
           differs_but_for_outlier(before, after, risk) || differs_from_rest(before, after, risk);
}

TtVerdict tt_compare_judge(const TtSeries *before, const TtSeries *after, TtNoise noise,
                           double weight) {
    if (isnan(before->mean) || isnan(after->mean))
        return TT_VERDICT_UNKNOWN;
    if (before->mean == after->mean)
        return TT_VERDICT_SAME;
    double risk = RISK * weight;
    if (!(has_many_samples(before) && has_many_samples(after)) &&
        !is_unlikely(after->mean - before->mean, sampling_variance(before, after), risk))
        return TT_VERDICT_NOISE;
    gboolean is_single = isnan(before->variance) && isnan(after->variance), real;
    if (noise == TT_NOISE_OF_COUNTS)
        real = is_single || differs(own(before), own(after), 0, risk);
    else
        real = follows_calls(before, after) ||
               (is_single ? single_runs_differ : series_differ)(before, after, risk);
    if (!real)
        return is_single ? TT_VERDICT_UNTESTED : TT_VERDICT_NOISE;
    return after->mean > before->mean ? TT_VERDICT_MORE : TT_VERDICT_LESS;
}

// That of one run, relative to the mean.
static double relative_variance(const TtSeries *series, const TtSeries *other) {
    const TtSeries *known = isnan(series->variance) ? other : series;
    return isnan(known->variance) ? SINGLE_SPEED * SINGLE_SPEED
                                  : known->variance / pow(known->mean, 2);
}

static double resolution(const TtSeries *before, const TtSeries *after, double old_runs,
                         double new_runs) {
    return expm1(RISK_DEVIATIONS *
                 sqrt(relative_variance(before, after) / old_runs +
                      relative_variance(after, before) / new_runs + DRIFT_OF_TIME * DRIFT_OF_TIME));
}

double tt_compare_resolution(const TtSeries *before, const TtSeries *after) {
    return resolution(before, after, before->runs, after->runs);
}

double tt_compare_resolution_with(const TtSeries *before, const TtSeries *after, double runs) {
    return resolution(before, after, runs, runs);
}
