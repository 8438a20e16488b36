#include "data/analysis/compare/notes.h"

#include "data/model/events.h"
#include "data/presentation/crashes.h"
#include "data/presentation/units.h"

#include <glib/gi18n.h>

// People look for changes of this size, so a comparison that could miss one says so.
#define WANTED_RESOLUTION 0.08

enum { ENOUGH_RUNS = 5, USUAL_RUNS = 10 };

static void add_note(GPtrArray *notes, const char *text) {
    g_ptr_array_add(notes, g_strdup(text));
}

gboolean tt_compare_note_runs(GPtrArray *notes, const TtSeries series[2]) {
    double now = tt_compare_resolution(&series[0], &series[1]);
    double fewest = fmin(series[0].runs, series[1].runs), runs = fmax(USUAL_RUNS, 3 * fewest);
    if (!isfinite(now) || (fewest >= ENOUGH_RUNS && now <= WANTED_RESOLUTION))
        return FALSE;
    g_autofree char *least = tt_units_round_percent(now);
    g_autofree char *then =
        tt_units_round_percent(tt_compare_resolution_with(&series[0], &series[1], runs));
    const char *format =
        isnan(series[0].variance) && isnan(series[1].variance)
            ? _("Single runs show a change of under %s as real only where the call counts or the "
                "rest of the program bear it out. With %.0f runs of each, about %s would do.")
            : _("The spread between these runs can hide real changes of up to %s. With %.0f runs "
                "of each, that would be about %s.");
    g_ptr_array_insert(notes, 0, g_strdup_printf(format, least, runs, then));
    return TRUE;
}

static gboolean known_and_different(const char *a, const char *b) {
    return a && b && !g_str_equal(a, b);
}

void tt_compare_note_limits(GPtrArray *notes, const TtSession *before, const TtSession *after) {
    const TtInfo *a = &before->info, *b = &after->info;
    if (tt_session_shows_heap(after))
        return;
    if (a->has_waiting != b->has_waiting)
        g_ptr_array_add(
            notes,
            g_strdup_printf(_("Only one profile tells running from waiting, so the event "
                              "“%s” is compared. Record the other again to judge the two apart."),
                            tt_event_name(a->has_waiting ? a : b)));
    if (known_and_different(a->method, b->method) ||
        (known_and_different(a->clock, b->clock) && !(a->has_waiting && b->has_waiting)) ||
        a->times_sampled != b->times_sampled ||
        (a->method && b->method && a->every_call != b->every_call))
        add_note(notes, _("The profiles were measured in different ways, which changes the "
                          "times by itself."));
    if (known_and_different(a->host, b->host))
        add_note(notes, _("The profiles come from different machines."));
    if (g_str_equal(b->unit, TT_UNIT_TICKS) && b->ticks_per_second <= 0)
        add_note(notes, _("The timers’ frequencies are unknown, and are taken to be equal."));
}

void tt_compare_note_warnings(GPtrArray *notes, const TtSession *before, const TtSession *after) {
    for (int is_new = 0; is_new < 2; is_new++) {
        const TtSession *session = is_new ? after : before;
        const GPtrArray *warnings = session->warnings;
        const char *format = is_new ? _("New profile: %s") : _("Old profile: %s");
        g_autofree char *crash = tt_crash_text(session, tt_crash_find(session));
        if (crash)
            g_ptr_array_add(notes, g_strdup_printf(format, crash));
        for (guint i = 0; i < warnings->len; i++)
            g_ptr_array_add(notes, g_strdup_printf(format, (const char *)warnings->pdata[i]));
    }
}
