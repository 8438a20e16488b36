#include "data/analysis/compare/compare.h"

#include "data/analysis/compare/match.h"
#include "data/analysis/compare/noise.h"
#include "data/analysis/merge/merge.h"
#include "data/model/events.h"
#include "data/presentation/units.h"

#include <glib/gi18n.h>

// Runs whose totals vary by more than this hide the changes that people look for.
#define NOTABLE_NOISE 0.05

enum { ENOUGH_RUNS = 5 };

typedef enum { CALLS, TIME, WAITING } Kind;

typedef struct {
    Kind kind;
    gsize figure, waiting; // Offsets in TtFunction.
    gsize range, change;   // Offsets in TtSpread and TtDifference.
} Figure;

#define FIGURE(kind, figure, waiting, range)                                                       \
    {                                                                                              \
        kind, offsetof(TtFunction, figure), offsetof(TtFunction, waiting),                         \
            offsetof(TtSpread, range), offsetof(TtDifference, figure)                              \
    }

static const Figure figures[] = {
    FIGURE(CALLS, calls, calls, calls),
    FIGURE(TIME, tree, waiting_tree, tree),
    FIGURE(TIME, func, waiting_func, func),
    FIGURE(WAITING, waiting_tree, waiting_tree, tree),
    FIGURE(WAITING, waiting_func, waiting_func, func),
};

static const TtChange unknown = {NAN, NAN, TT_VERDICT_UNKNOWN};

static TtNoise noise_of(const TtInfo *info) {
    static const char *const times[] = {TT_UNIT_NS, TT_UNIT_TICKS, TT_UNIT_SAMPLES, "cycles", NULL};
    return g_strv_contains(times, info->unit) ? TT_NOISE_OF_TIMES : TT_NOISE_OF_COUNTS;
}

static TtEventId event_of(const TtSession *session, Kind kind) {
    return kind == WAITING ? TT_EVENT_WAITING : session->info.event;
}

// Samples only divide up a total that the threads' clocks give, so a time that is nearly all of it
// is nearly exact.
static double period_of(const TtSession *session, Kind kind, gint64 sum, gint64 waiting,
                        gint64 total) {
    if (kind == CALLS)
        return 0;
    if (g_str_equal(session->info.unit, TT_UNIT_SAMPLES))
        return 1;
    double period = tt_event_period(&session->info, event_of(session, kind), sum, waiting);
    if (session->info.sampling.partial || total <= 0)
        return period;
    return period * CLAMP(1 - (double)sum / (double)total, 0, 1);
}

// `range` is NULL where the session has no spreads.
static TtSeries make_series(const TtComparison *comparison, TtSide side, Kind kind, gint64 sum,
                            gint64 waiting, const TtRange *range) {
    const TtSession *session = comparison->sessions[side];
    guint32 runs = session->info.runs;
    double unit = side == TT_BEFORE ? comparison->conversion : 1, scale = kind == CALLS ? 1 : unit;
    gint64 all = kind == WAITING ? session->waiting : session->total;
    double total = (double)all / runs;
    TtSeries series = {runs,
                       tt_figure_value(sum) / runs * scale,
                       NAN,
                       total * unit,
                       NAN,
                       NAN,
                       period_of(session, kind, sum, waiting, all) * scale};
    // The heap's figures are exact, so any change in them is real.
    if (tt_session_shows_heap(session))
        series.variance = 0;
    if (range) {
        series.variance = tt_range_variance(range, sum, runs) * scale * scale;
        series.total_variance =
            tt_range_variance(&session->info.totals[event_of(session, kind)], all, runs) * unit *
            unit;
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
        return make_series(comparison, side, figure->kind, 0, 0, has_spreads ? &never : NULL);
    const TtRange *range =
        has_spreads
            ? G_STRUCT_MEMBER_P(&g_array_index(session->spreads, TtSpread, id), figure->range)
            : NULL;
    const TtFunction *function = tt_session_function(session, id);
    gint64 sum = G_STRUCT_MEMBER(gint64, function, figure->figure);
    if (figure->kind != CALLS) {
        sum = tt_session_shown_time(session, id, sum);
        range = range ? &range[event_of(session, figure->kind)] : NULL;
    }
    return make_series(comparison, side, figure->kind, sum,
                       G_STRUCT_MEMBER(gint64, function, figure->waiting), range);
}

static double size_of(const TtSeries series[2]) {
    double size = fabs(series[TT_BEFORE].mean) + fabs(series[TT_AFTER].mean);
    return isnan(size) ? 0 : size;
}

// The risk of a false alarm is divided among the functions by their size, so that thousands of
// small ones neither raise alarms nor blunt the test of those that matter.
static void compare_figure(TtComparison *comparison, const Figure *figure) {
    TtNoise noise = figure->kind != CALLS ? noise_of(&comparison->sessions[TT_AFTER]->info)
                                          : TT_NOISE_OF_COUNTS;
    guint count = comparison->differences->len;
    if (figure->kind == WAITING && !comparison->has_waiting) {
        for (TtId id = 0; id < count; id++)
            G_STRUCT_MEMBER(TtChange, &g_array_index(comparison->differences, TtDifference, id),
                            figure->change) = unknown;
        return;
    }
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
            double weight = figure->kind != CALLS ? size_of(series) / sizes : 1.0 / count;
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
        series[side] =
            make_series(comparison, side, TIME, session->total, session->waiting,
                        session->spreads->len ? &session->info.totals[session->info.event] : NULL);
    }
    double variation =
        fmax(sqrt(series[0].variance) / series[0].mean, sqrt(series[1].variance) / series[1].mean);
    if (variation > NOTABLE_NOISE) {
        g_autofree char *percent = tt_units_percent(variation);
        g_ptr_array_add(
            comparison->notes,
            g_strdup_printf(_("The total varies by %s between runs, which can hide real "
                              "changes. More runs or a quieter machine would help."),
                            percent));
    }
    TtNoise noise = noise_of(&comparison->sessions[TT_AFTER]->info);
    comparison->total = (TtChange){series[0].mean, series[1].mean,
                                   tt_compare_judge(&series[0], &series[1], noise, 1)};
}

static TtChange judge_times(const TtSeries series[2]) {
    return (TtChange){series[0].mean, series[1].mean,
                      tt_compare_judge(&series[0], &series[1], TT_NOISE_OF_TIMES, 1)};
}

static void compare_waiting(TtComparison *comparison) {
    TtSeries waiting[2], elapsed[2];
    for (TtSide side = TT_BEFORE; side <= TT_AFTER; side++) {
        const TtSession *session = comparison->sessions[side];
        const TtInfo *info = &session->info;
        gboolean has_spreads = session->spreads->len > 0;
        waiting[side] = make_series(comparison, side, WAITING, session->waiting, session->waiting,
                                    has_spreads ? &info->totals[TT_EVENT_WAITING] : NULL);
        double mean = tt_figure_value(info->elapsed) / info->runs;
        double variance =
            has_spreads ? tt_range_variance(&info->elapsed_range, info->elapsed, info->runs) : NAN;
        elapsed[side] = (TtSeries){info->runs, mean, variance, mean, variance, variance, 0};
    }
    comparison->waiting = comparison->has_waiting ? judge_times(waiting) : unknown;
    comparison->elapsed = comparison->has_waiting ? judge_times(elapsed) : unknown;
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
    if (tt_session_shows_heap(after))
        return;
    if (!before->spreads->len && !after->spreads->len)
        add_note(comparison, _("Neither profile holds a spread between runs, so a change may be "
                               "noise. Record both with --repeat 10 to tell."));
    else if (MIN(a->runs, b->runs) < ENOUGH_RUNS)
        add_note(comparison, _("With so few runs only large changes stand out from the noise. "
                               "Record both with --repeat 10."));
    if (a->has_waiting != b->has_waiting)
        g_ptr_array_add(
            comparison->notes,
            g_strdup_printf(_("Only one profile tells running from waiting, so the event "
                              "“%s” is compared. Record the other again to judge the two apart."),
                            tt_event_name(a->has_waiting ? a : b)));
    if (known_and_different(a->method, b->method) ||
        (known_and_different(a->clock, b->clock) && !(a->has_waiting && b->has_waiting)) ||
        a->times_sampled != b->times_sampled ||
        (a->method && b->method && a->every_call != b->every_call))
        add_note(comparison, _("The profiles were measured in different ways, which changes the "
                               "times by itself."));
    if (known_and_different(a->host, b->host))
        add_note(comparison, _("The profiles come from different machines."));
    if (g_str_equal(b->unit, TT_UNIT_TICKS) && b->ticks_per_second <= 0)
        add_note(comparison, _("The timers’ frequencies are unknown, and are taken to be equal."));
}

static void note_warnings(TtComparison *comparison) {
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

static TtEventId common_event(const TtInfo *before, const TtInfo *after) {
    if ((before->has_waiting && after->has_waiting) || after->event >= TT_TIME_EVENTS)
        return after->event;
    TtEventId event = TT_EVENT_ELAPSED;
    tt_event_find(before->has_waiting ? before : after,
                  tt_event_name(before->has_waiting ? after : before), &event, NULL);
    return event;
}

TtComparison *tt_compare(const TtSession *before, const TtSession *after, GError **error) {
    g_autoptr(TtSession) alike = NULL;
    if (tt_session_shows_heap(after) &&
        !tt_event_find(&tt_session_origin(before)->info, tt_event_name(&after->info),
                       &(TtEventId){0}, error))
        return NULL;
    if (tt_session_shows_heap(before) || tt_session_shows_heap(after))
        before = alike = tt_event_select(before, after->info.event);
    if (!tt_merge_check_units(&before->info, &after->info, error))
        return NULL;
    double from = frequency_of(&before->info), to = frequency_of(&after->info);
    TtEventId event = common_event(&before->info, &after->info);
    TtComparison *comparison = g_atomic_rc_box_new(TtComparison);
    *comparison = (TtComparison){
        .sessions = {tt_event_select(before, event), tt_event_select(after, event)},
        .has_waiting =
            before->info.has_waiting && after->info.has_waiting && event == TT_EVENT_RUNNING,
        .differences = g_array_sized_new(FALSE, TRUE, sizeof(TtDifference), after->functions->len),
        .notes = g_ptr_array_new_with_free_func(g_free),
        .conversion = from > 0 ? to / from : 1,
    };
    note_limits(comparison);
    note_warnings(comparison);
    make_rows(comparison);
    compare_totals(comparison);
    compare_waiting(comparison);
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

gboolean tt_comparison_is_unmatched(const TtComparison *comparison, TtId row) {
    const TtDifference *difference = tt_comparison_row(comparison, row);
    if (difference->ids[TT_BEFORE] != TT_NO_ID && difference->ids[TT_AFTER] != TT_NO_ID)
        return FALSE;
    TtSide lacking = difference->ids[TT_BEFORE] == TT_NO_ID ? TT_BEFORE : TT_AFTER;
    return !comparison->sessions[lacking]->info.times_sampled ||
           tt_comparison_function(comparison, row)->calls != TT_UNKNOWN ||
           tt_change_is_notable(&difference->tree) ||
           tt_change_is_notable(&difference->waiting_tree);
}

char *tt_comparison_time_text(const TtComparison *comparison, TtSide side, double time) {
    const TtSession *session = comparison->sessions[side];
    return time == 0 ? tt_units_spent(session, 0, session->info.runs)
                     : tt_units_time(&comparison->sessions[TT_AFTER]->info, time);
}
