// Decides which changes of a comparison are regressions that should fail a build.
#include "data/analysis/compare/compare.h"

#include "data/model/events.h"
#include "data/presentation/crashes.h"
#include "data/presentation/units.h"

#include <glib/gi18n.h>

// Functions with less of the total are too small to fail a build.
#define LEAST_SHARE 0.01

// The time per run that a function spent in callees which have vanished. If they were inlined, it
// is now the function's own, and nothing has become slower.
static double absorbed_time(const TtComparison *comparison, TtId function) {
    const TtSession *before = comparison->sessions[TT_BEFORE];
    TtIds edges = tt_session_callees(before, function);
    double time = 0;
    for (guint i = 0; i < edges.count; i++) {
        const TtEdge *edge = tt_session_edge(before, edges.ids[i]);
        const TtDifference *callee =
            tt_comparison_row(comparison, comparison->rows[TT_BEFORE][edge->callee]);
        if (callee->ids[TT_AFTER] != TT_NO_ID)
            continue;
        // Timers do not list uncounted code, however deep it goes.
        gboolean unlisted = before->info.times_sampled && edge->calls == TT_UNKNOWN &&
                            !comparison->sessions[TT_AFTER]->info.times_sampled;
        time += fmax(
            unlisted ? tt_figure_value(edge->time) / before->info.runs : callee->func.before, 0);
    }
    return time;
}

static gboolean fails(const TtChange *change, double total, double fraction) {
    return tt_change_exceeds(change, fraction) && change->after >= LEAST_SHARE * total;
}

gboolean tt_comparison_regressed(const TtComparison *comparison, TtId row, double fraction) {
    const TtDifference *difference = tt_comparison_row(comparison, row);
    if (difference->ids[TT_BEFORE] == TT_NO_ID)
        return FALSE;
    TtChange func = difference->func;
    func.before += absorbed_time(comparison, difference->ids[TT_BEFORE]);
    return fails(&func, comparison->total.after, fraction) ||
           fails(&difference->tree, comparison->total.after, fraction);
}

gboolean tt_comparison_waits_longer(const TtComparison *comparison, double fraction) {
    // More running time makes a run longer too, and is judged by itself. Waiting for a processor is
    // the doing of whatever else the machine ran.
    const TtChange *waiting = &comparison->waiting;
    double ready = fmax(comparison->ready[TT_AFTER] - comparison->ready[TT_BEFORE], 0);
    TtChange elapsed = comparison->elapsed;
    elapsed.after -= fmax(comparison->total.after - comparison->total.before, 0) + ready;
    return tt_change_exceeds(waiting, fraction) && tt_change_exceeds(&elapsed, fraction) &&
           waiting->after - waiting->before - ready > fraction * elapsed.before;
}

gboolean tt_comparison_row_waits_longer(const TtComparison *comparison, TtId row, double fraction) {
    const TtDifference *difference = tt_comparison_row(comparison, row);
    const TtChange *waiting = &difference->waiting_tree;
    return tt_comparison_waits_longer(comparison, fraction) &&
           difference->ids[TT_BEFORE] != TT_NO_ID && tt_change_exceeds(waiting, fraction) &&
           waiting->after - waiting->before >= LEAST_SHARE * comparison->elapsed.after;
}

static gboolean has_common_function(const TtComparison *comparison) {
    for (TtId row = 0; row < comparison->differences->len; row++)
        if (tt_comparison_row(comparison, row)->ids[TT_BEFORE] != TT_NO_ID &&
            tt_comparison_row(comparison, row)->ids[TT_AFTER] != TT_NO_ID)
            return TRUE;
    return FALSE;
}

// A part of a run has a sampled total, and a few samples could not show even twice the time.
static gboolean has_time(const TtSession *session) {
    enum { FEW_SAMPLES = 10 };
    const TtInfo *info = &session->info;
    double period = g_str_equal(info->unit, TT_UNIT_SAMPLES) ? 1
                    : info->sampling.partial
                        ? tt_event_period(info, info->event, session->total, session->waiting)
                        : 0;
    // No leak is a result like any other.
    if (tt_session_shows_heap(session))
        return TRUE;
    return session->total > 0 && (double)session->total >= FEW_SAMPLES * period;
}

const char *tt_comparison_gate_obstacle(const TtComparison *comparison) {
    const TtSession *before = comparison->sessions[TT_BEFORE];
    const TtSession *after = comparison->sessions[TT_AFTER];
    if (!has_common_function(comparison))
        return _("They have no function in common. Check that both are of the same program, and "
                 "record builds that have symbols.");
    if (!has_time(before) && !has_time(after))
        return _("Neither has enough time to judge. Record longer runs, or filter less.");
    if ((tt_crash_find(before) == TT_NO_ID) != (tt_crash_find(after) == TT_NO_ID))
        return _("One of them crashed, and so did other work.");
    return NULL;
}
