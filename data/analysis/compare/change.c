#include "data/analysis/compare/change.h"

#include "data/presentation/units.h"

#include <glib/gi18n.h>

double tt_change_fraction(const TtChange *change) {
    double difference = change->after - change->before;
    return difference == 0 ? 0 : difference / fabs(change->before);
}

gboolean tt_change_is_notable(const TtChange *change) {
    return change->verdict == TT_VERDICT_UNTESTED || change->verdict == TT_VERDICT_LESS ||
           change->verdict == TT_VERDICT_MORE;
}

gboolean tt_change_exceeds(const TtChange *change, double fraction) {
    // The slack keeps rounding from turning exactly 10% into more than 10%.
    return change->verdict == TT_VERDICT_MORE && tt_change_fraction(change) > fraction + 1e-12;
}

static char *with_sign(double value, char *magnitude) {
    g_autofree char *owned = magnitude;
    return g_strconcat(value > 0 ? "+" : value < 0 ? "-" : "", owned, NULL);
}

char *tt_change_text(const TtChange *change, const TtInfo *info) {
    double difference = change->after - change->before;
    return with_sign(difference, info ? tt_units_time(info, fabs(difference))
                                      : tt_units_count(fabs(difference)));
}

char *tt_change_percent(const TtChange *change) {
    double fraction = tt_change_fraction(change);
    if (!isfinite(fraction))
        return g_strdup("");
    if (fabs(fraction) < 0.0005)
        return tt_units_percent(0);
    return with_sign(fraction, tt_units_percent(fabs(fraction)));
}

const char *tt_verdict_label(TtVerdict verdict) {
    static const char *const labels[] = {
        [TT_VERDICT_UNKNOWN] = N_("unknown"),
        [TT_VERDICT_SAME] = N_("same"),
        [TT_VERDICT_UNTESTED] = N_("needs more runs"),
        [TT_VERDICT_NOISE] = N_("within noise"),
        [TT_VERDICT_LESS] = N_("real"),
        [TT_VERDICT_MORE] = N_("real"),
    };
    return _(labels[verdict]);
}
