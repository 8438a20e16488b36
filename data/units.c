#include "data/units.h"

#include <glib/gi18n.h>

static char *unknown(void) {
    return g_strdup(_("unknown"));
}

// Three significant digits, and the step of a thousand that they belong to.
static char *scale(double value, const char *const *steps, gsize count) {
    gsize step = 0;
    for (; step + 1 < count && fabs(value) >= 999.5; step++)
        value /= 1000;
    int decimals = fabs(value) < 9.995 ? 2 : fabs(value) < 99.95 ? 1 : 0;
    if (step == 0 && value == rint(value))
        decimals = 0;
    return g_strdup_printf("%'.*f%s", decimals, value + 0.0, steps[step]);
}

double tt_units_per_second(const TtInfo *info) {
    if (g_str_equal(info->unit, TT_UNIT_NS))
        return 1e9;
    return g_str_equal(info->unit, TT_UNIT_TICKS) ? info->ticks_per_second : 0;
}

char *tt_units_nanoseconds(double value) {
    static const char *const steps[] = {" ns", " µs", " ms", " s"};
    return isnan(value) ? unknown() : scale(value, steps, G_N_ELEMENTS(steps));
}

char *tt_units_time(const TtInfo *info, double value) {
    static const char *const steps[] = {"", " k", " M", " G", " T", " P", " E"};
    double per_second = tt_units_per_second(info);
    if (isnan(value) || per_second > 0)
        return tt_units_nanoseconds(value * (1e9 / per_second));
    gboolean samples = g_str_equal(info->unit, TT_UNIT_SAMPLES);
    g_autofree char *number = samples && fabs(value) < 1e7
                                  ? tt_units_count(value)
                                  : scale(value, steps, G_N_ELEMENTS(steps));
    gulong plural = value == rint(value) ? (gulong)MIN(fabs(value), 1000) : 2;
    if (samples)
        return g_strdup_printf(ngettext("%s sample", "%s samples", plural), number);
    if (g_str_equal(info->unit, TT_UNIT_TICKS))
        return g_strdup_printf(ngettext("%s tick", "%s ticks", plural), number);
    return g_strconcat(number, " ", info->unit, NULL);
}

char *tt_units_count(double value) {
    return isnan(value) ? unknown() : g_strdup_printf("%'.*f", value != rint(value), value + 0.0);
}

char *tt_units_percent(double fraction) {
    if (!isfinite(fraction))
        return unknown();
    gboolean tiny = fraction > 0 && fraction < 0.0005;
    g_autofree char *number = g_strdup_printf(tiny ? "<%.1f" : "%.1f", tiny ? 0.1 : fraction * 100);
    // Translators: a percentage. Add a no-break space if your language has one there.
    return g_strdup_printf(_("%s%%"), number);
}

char *tt_units_frequency(double hertz) {
    static const char *const steps[] = {" Hz", " kHz", " MHz", " GHz"};
    return hertz > 0 ? scale(hertz, steps, G_N_ELEMENTS(steps)) : unknown();
}

double tt_units_share(const TtSession *session, gint64 part) {
    return session->total > 0 ? tt_figure_value(part) / (double)session->total : NAN;
}
