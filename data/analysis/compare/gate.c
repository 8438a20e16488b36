// Decides which changes of a comparison are regressions that should fail a build.
#include "data/analysis/compare/compare.h"

#include "data/presentation/units.h"

// Functions with less of the total are too small to fail a build.
#define LEAST_SHARE 0.01

// So is an untested change of less than this share, which in small functions is mostly noise.
#define LEAST_UNTESTED_CHANGE 0.005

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
    return tt_change_exceeds(change, fraction) && change->after >= LEAST_SHARE * total &&
           (change->verdict != TT_VERDICT_UNTESTED ||
            change->after - change->before >= LEAST_UNTESTED_CHANGE * total);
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
    // More running time makes a run longer too, and is judged by itself.
    TtChange elapsed = comparison->elapsed;
    elapsed.after -= fmax(comparison->total.after - comparison->total.before, 0);
    return tt_change_exceeds(&comparison->waiting, fraction) &&
           tt_change_exceeds(&elapsed, fraction);
}

gboolean tt_comparison_row_waits_longer(const TtComparison *comparison, TtId row, double fraction) {
    const TtDifference *difference = tt_comparison_row(comparison, row);
    const TtChange *waiting = &difference->waiting_tree;
    return tt_comparison_waits_longer(comparison, fraction) &&
           difference->ids[TT_BEFORE] != TT_NO_ID && tt_change_exceeds(waiting, fraction) &&
           waiting->after - waiting->before >= LEAST_SHARE * comparison->elapsed.after;
}
