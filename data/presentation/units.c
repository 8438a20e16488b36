#include "data/presentation/units.h"

#include "data/model/events.h"

#include <glib/gi18n.h>
#include <langinfo.h>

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

char *tt_units_bytes(double value) {
    static const char *const steps[] = {" B", " kB", " MB", " GB", " TB", " PB", " EB"};
    return isnan(value) ? unknown() : scale(value, steps, G_N_ELEMENTS(steps));
}

char *tt_units_time(const TtInfo *info, double value) {
    static const char *const steps[] = {"", " k", " M", " G", " T", " P", " E"};
    double per_second = tt_units_per_second(info);
    if (isnan(value) || per_second > 0)
        return tt_units_nanoseconds(value * (1e9 / per_second));
    if (g_str_equal(info->unit, TT_UNIT_BYTES))
        return tt_units_bytes(value);
    if (g_str_equal(info->unit, TT_UNIT_ALLOCATIONS))
        return tt_units_count(value);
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

// A bound is rough, so it is rounded up to one digit.
static char *bounded(const TtInfo *info, double value, double bound) {
    if (value != 0 || !(bound > 0) || !isfinite(bound) || !g_str_equal(info->unit, TT_UNIT_NS))
        return tt_units_time(info, value);
    static const char *const steps[] = {"ns", "µs", "ms", "s"};
    double digit = pow(10, floor(log10(MAX(bound, 1))));
    bound = ceil(bound / digit * 0.95) * digit;
    gsize step = 0;
    for (; step + 1 < G_N_ELEMENTS(steps) && bound >= 1000; step++)
        bound /= 1000;
    return g_strdup_printf("<%'.0f %s", bound, steps[step]);
}

char *tt_units_spent(const TtSession *session, double time, double parts) {
    const TtInfo *info = &session->info;
    return bounded(info, time / parts, tt_event_bound(info, info->event) / parts);
}

char *tt_units_waiting(const TtSession *session, gint64 waiting) {
    return bounded(&session->info, tt_figure_value(waiting),
                   tt_event_bound(&session->info, TT_EVENT_WAITING));
}

static double whole_of(const TtSession *session) {
    return (double)(session->reference > 0 ? session->reference : session->total);
}

char *tt_units_spent_share(const TtSession *session, gint64 time) {
    double bound = tt_event_bound(&session->info, session->info.event);
    if (session->reference > 0 && tt_units_share(session, time) >= 1.0005) {
        g_autofree char *all = g_strdup_printf(_("%s%%"), "100");
        return g_strconcat(">", all, NULL);
    }
    if (time != 0 || bound <= 0 || session->total <= 0)
        return tt_units_percent(tt_units_share(session, time));
    g_autofree char *percent = tt_units_percent(CLAMP(bound / whole_of(session), 0.001, 1));
    return g_strconcat("<", percent, NULL);
}

char *tt_units_total(const TtSession *session) {
    g_autofree char *time = tt_units_spent(session, (double)session->total, 1);
    if (!session->info.has_waiting && !tt_session_shows_heap(session))
        return g_steal_pointer(&time);
    g_autofree char *own = g_strdup_printf(_(tt_event_info(session->info.event)->amount), time);
    if (!tt_event_shows_waiting(session))
        return g_steal_pointer(&own);
    g_autofree char *waiting = tt_units_waiting(session, session->waiting);
    // Translators: "1.20 s running", and then a time.
    return g_strdup_printf(session->info.event == TT_EVENT_ELAPSED ? _("%s (%s waiting)")
                                                                   : _("%s and %s waiting"),
                           own, waiting);
}

// For a locale that asks for no grouping, as the C locale of servers and containers does.
static char own_separator(void) {
    return *nl_langinfo(THOUSEP) ? '\0' : *nl_langinfo(RADIXCHAR) == ',' ? '.' : ',';
}

char *tt_units_count(double value) {
    if (isnan(value))
        return unknown();
    g_autofree char *number = g_strdup_printf("%'.*f", value != rint(value), value + 0.0);
    char separator = own_separator();
    if (!separator)
        return g_steal_pointer(&number);
    GString *text = g_string_new(number);
    gssize sign = *number == '-';
    for (gssize at = (gssize)strspn(number + sign, "0123456789") - 3; at > 0; at -= 3)
        g_string_insert_c(text, sign + at, separator);
    return g_string_free(text, FALSE);
}

char *tt_units_calls(gint64 calls) {
    // Translators: in place of a count, for a call that began before the profile.
    return calls == 0 ? g_strdup(_("ongoing")) : tt_units_count(tt_figure_value(calls));
}

void tt_units_ungroup(char *text) {
    char separator = own_separator(), *kept = text;
    for (const char *at = text; *at; at++)
        if (*at != separator || at == text || !g_ascii_isdigit(at[1]))
            *kept++ = *at;
    *kept = '\0';
}

char *tt_units_percent(double fraction) {
    if (!isfinite(fraction))
        return unknown();
    gboolean tiny = fraction > 0 && fraction < 0.0005;
    g_autofree char *number = g_strdup_printf(tiny ? "<%.1f" : "%.1f", tiny ? 0.1 : fraction * 100);
    // Translators: a percentage. Add a no-break space if your language has one there.
    return g_strdup_printf(_("%s%%"), number);
}

char *tt_units_round_percent(double fraction) {
    g_autofree char *number = g_strdup_printf("%.0f", 100 * fraction);
    return g_strdup_printf(_("%s%%"), number);
}

char *tt_units_frequency(double hertz) {
    static const char *const steps[] = {" Hz", " kHz", " MHz", " GHz"};
    return hertz > 0 ? scale(hertz, steps, G_N_ELEMENTS(steps)) : unknown();
}

double tt_units_share(const TtSession *session, gint64 part) {
    return session->total > 0 ? tt_figure_value(part) / whole_of(session) : NAN;
}
