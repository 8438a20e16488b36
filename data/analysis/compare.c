#include "data/analysis/compare.h"

#include "data/analysis/compare-match.h"
#include "data/analysis/compare-noise.h"
#include "data/analysis/merge.h"
#include "data/units.h"

#include <glib/gi18n.h>

// Functions with less of the total are too small to fail a build.
#define LEAST_SHARE 0.01

// So is an untested change of less than this share, which in small functions is mostly noise.
#define LEAST_UNTESTED_CHANGE 0.005

// Runs whose totals vary by more than this hide the changes that people look for.
#define NOTABLE_NOISE 0.05

enum { ENOUGH_RUNS = 5 };

typedef struct {
    gsize figure, range, change; // Offsets in TtFunction, TtSpread and TtDifference.
    gboolean is_time;
} Figure;

static const Figure figures[] = {
    {offsetof(TtFunction, calls), offsetof(TtSpread, calls), offsetof(TtDifference, calls), FALSE},
    {offsetof(TtFunction, tree), offsetof(TtSpread, tree), offsetof(TtDifference, tree), TRUE},
    {offsetof(TtFunction, func), offsetof(TtSpread, func), offsetof(TtDifference, func), TRUE},
};

static TtNoise noise_of(const TtInfo *info) {
    if (g_str_equal(info->unit, TT_UNIT_SAMPLES))
        return TT_NOISE_OF_SAMPLES;
    static const char *const times[] = {TT_UNIT_NS, TT_UNIT_TICKS, "cycles", NULL};
    return g_strv_contains(times, info->unit) ? TT_NOISE_OF_TIMES : TT_NOISE_OF_COUNTS;
}

// `range` is NULL where the session has no spreads.
static TtSeries make_series(const TtComparison *comparison, TtSide side, gint64 sum,
                            const TtRange *range, gboolean is_time) {
    const TtSession *session = comparison->sessions[side];
    guint32 runs = session->info.runs;
    double unit = side == TT_BEFORE ? comparison->conversion : 1, scale = is_time ? unit : 1;
    double total = (double)session->total / runs;
    TtSeries series = {runs, tt_figure_value(sum) / runs * scale, NAN, total * unit, NAN, NAN,
                       scale};
    if (range) {
        series.variance = tt_range_variance(range, sum, runs) * scale * scale;
        series.total_variance =
            tt_range_variance(&session->info.totals, session->total, runs) * unit * unit;
        series.covariance = (range->products - (double)sum * total) / (runs - 1) * scale * unit;
    }
    return series;
}

static TtSeries series_of(const TtComparison *comparison, TtSide side, TtId id,
                          const Figure *figure) {
    static const TtRange never = {0};
    const TtSession *session = comparison->sessions[side];
    gboolean has_spreads = session->spreads->len > 0;
    if (id == TT_NO_ID)
        return make_series(comparison, side, 0, has_spreads ? &never : NULL, figure->is_time);
    const TtRange *range =
        has_spreads
            ? G_STRUCT_MEMBER_P(&g_array_index(session->spreads, TtSpread, id), figure->range)
            : NULL;
    gint64 sum = G_STRUCT_MEMBER(gint64, tt_session_function(session, id), figure->figure);
    if (figure->is_time)
        sum = tt_session_shown_time(session, id, sum);
    return make_series(comparison, side, sum, range, figure->is_time);
}

static double size_of(const TtSeries series[2]) {
    double size = fabs(series[TT_BEFORE].mean) + fabs(series[TT_AFTER].mean);
    return isnan(size) ? 0 : size;
}

// The risk of a false alarm is divided among the functions by their size, so that thousands of
// small ones neither raise alarms nor blunt the test of those that matter.
static void compare_figure(TtComparison *comparison, const Figure *figure) {
    TtNoise noise =
        figure->is_time ? noise_of(&comparison->sessions[TT_AFTER]->info) : TT_NOISE_OF_COUNTS;
    guint count = comparison->differences->len;
    double sizes = 0;
    for (int pass = 0; pass < 2; pass++) {
        for (TtId id = 0; id < count; id++) {
            TtDifference *row = &g_array_index(comparison->differences, TtDifference, id);
            TtSeries series[] = {series_of(comparison, TT_BEFORE, row->ids[TT_BEFORE], figure),
                                 series_of(comparison, TT_AFTER, row->ids[TT_AFTER], figure)};
            if (pass == 0) {
                sizes += size_of(series);
                continue;
            }
            double weight = figure->is_time ? size_of(series) / sizes : 1.0 / count;
            G_STRUCT_MEMBER(TtChange, row, figure->change) =
                (TtChange){series[0].mean, series[1].mean,
                           tt_compare_judge(&series[0], &series[1], noise, weight)};
        }
    }
}

static void compare_totals(TtComparison *comparison) {
    TtSeries series[2];
    for (TtSide side = TT_BEFORE; side <= TT_AFTER; side++) {
        const TtSession *session = comparison->sessions[side];
        series[side] = make_series(comparison, side, session->total,
                                   session->spreads->len ? &session->info.totals : NULL, TRUE);
    }
    double variation =
        fmax(sqrt(series[0].variance) / series[0].mean, sqrt(series[1].variance) / series[1].mean);
    if (variation > NOTABLE_NOISE) {
        g_autofree char *percent = tt_units_percent(variation);
        g_ptr_array_add(
            comparison->notes,
            g_strdup_printf(_("The total varies by %s between runs, which can hide real "
                              "changes. More runs, a quieter machine or --clock cpu would help."),
                            percent));
    }
    TtNoise noise = noise_of(&comparison->sessions[TT_AFTER]->info);
    comparison->total = (TtChange){series[0].mean, series[1].mean,
                                   tt_compare_judge(&series[0], &series[1], noise, 1)};
}

static void add_note(TtComparison *comparison, const char *text) {
    g_ptr_array_add(comparison->notes, g_strdup(text));
}

static void make_rows(TtComparison *comparison) {
    const TtSession *before = comparison->sessions[TT_BEFORE];
    const TtSession *after = comparison->sessions[TT_AFTER];
    GArray *rows = comparison->differences;
    guint unnamed;
    TtId *row_of = comparison->rows[TT_BEFORE] = tt_compare_match(before, after, &unnamed);
    comparison->rows[TT_AFTER] = g_new(TtId, after->functions->len + 1);
    for (TtId id = 0; id < after->functions->len; id++) {
        comparison->rows[TT_AFTER][id] = id;
        g_array_append_vals(rows, &(TtDifference){.ids = {TT_NO_ID, id}}, 1);
    }
    for (TtId id = 0; id < before->functions->len; id++) {
        if (row_of[id] == TT_NO_ID) {
            row_of[id] = rows->len;
            g_array_append_vals(rows, &(TtDifference){.ids = {id, TT_NO_ID}}, 1);
        }
        g_array_index(rows, TtDifference, row_of[id]).ids[TT_BEFORE] = id;
    }
    if (unnamed)
        add_note(comparison, _("Functions without a name cannot be matched across builds, and "
                               "appear as new and as vanished. Record builds that have symbols."));
}

static gboolean known_and_different(const char *a, const char *b) {
    return a && b && !g_str_equal(a, b);
}

static void note_limits(TtComparison *comparison) {
    const TtSession *before = comparison->sessions[TT_BEFORE];
    const TtSession *after = comparison->sessions[TT_AFTER];
    const TtInfo *a = &before->info, *b = &after->info;
    if (!before->spreads->len && !after->spreads->len)
        add_note(comparison, _("Neither profile holds a spread between runs, so a change may be "
                               "noise. Record both with --repeat 10 to tell."));
    else if (MIN(a->runs, b->runs) < ENOUGH_RUNS)
        add_note(comparison, _("With so few runs only large changes stand out from the noise. "
                               "Record both with --repeat 10."));
    if (known_and_different(a->method, b->method) || known_and_different(a->clock, b->clock) ||
        (a->method && b->method && a->every_call != b->every_call))
        add_note(comparison, _("The profiles were measured in different ways, which changes the "
                               "times by itself."));
    if (known_and_different(a->host, b->host))
        add_note(comparison, _("The profiles come from different machines."));
    if (g_str_equal(b->unit, TT_UNIT_TICKS) && b->ticks_per_second <= 0)
        add_note(comparison, _("The timers’ frequencies are unknown, and are taken to be equal."));
    for (TtSide side = TT_BEFORE; side <= TT_AFTER; side++) {
        const GPtrArray *warnings = comparison->sessions[side]->warnings;
        for (guint i = 0; i < warnings->len; i++)
            g_ptr_array_add(
                comparison->notes,
                g_strdup_printf(side == TT_BEFORE ? _("Old profile: %s") : _("New profile: %s"),
                                (const char *)warnings->pdata[i]));
    }
}

static double frequency_of(const TtInfo *info) {
    return g_str_equal(info->unit, TT_UNIT_SAMPLES) ? info->ticks_per_second
                                                    : tt_units_per_second(info);
}

TtComparison *tt_compare(const TtSession *before, const TtSession *after, GError **error) {
    if (!tt_merge_check_units(&before->info, &after->info, error))
        return NULL;
    double from = frequency_of(&before->info), to = frequency_of(&after->info);
    TtComparison *comparison = g_atomic_rc_box_new(TtComparison);
    *comparison = (TtComparison){
        .sessions = {tt_session_ref(before), tt_session_ref(after)},
        .differences = g_array_sized_new(FALSE, TRUE, sizeof(TtDifference), after->functions->len),
        .notes = g_ptr_array_new_with_free_func(g_free),
        .conversion = from > 0 ? to / from : 1,
    };
    note_limits(comparison);
    make_rows(comparison);
    compare_totals(comparison);
    for (gsize i = 0; i < G_N_ELEMENTS(figures); i++)
        compare_figure(comparison, &figures[i]);
    return comparison;
}

TtComparison *tt_comparison_ref(const TtComparison *comparison) {
    return g_atomic_rc_box_acquire((gpointer)comparison);
}

static void clear_comparison(gpointer data) {
    TtComparison *comparison = data;
    for (TtSide side = TT_BEFORE; side <= TT_AFTER; side++) {
        tt_session_unref(comparison->sessions[side]);
        g_free(comparison->rows[side]);
    }
    g_array_unref(comparison->differences);
    g_ptr_array_unref(comparison->notes);
}

void tt_comparison_unref(TtComparison *comparison) {
    g_atomic_rc_box_release_full(comparison, clear_comparison);
}

const TtFunction *tt_comparison_function(const TtComparison *comparison, TtId row) {
    const TtId *ids = tt_comparison_row(comparison, row)->ids;
    TtSide side = ids[TT_AFTER] == TT_NO_ID ? TT_BEFORE : TT_AFTER;
    return tt_session_function(comparison->sessions[side], ids[side]);
}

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
        if (callee->ids[TT_AFTER] == TT_NO_ID)
            time += fmax(callee->func.before, 0);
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
