#include "data/analysis/compare/compare.h"

#include "data/analysis/compare/match.h"
#include "data/analysis/compare/noise.h"
#include "data/analysis/compare/notes.h"
#include "data/analysis/merge/merge.h"
#include "data/model/events.h"
#include "data/presentation/units.h"

#include <glib/gi18n.h>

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

// Calls come first, since the times are judged with their help.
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
                       period_of(session, kind, sum, waiting, all) * scale,
                       .largest = range ? tt_figure_value(range->max) * scale : NAN,
                       .calls = NAN};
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

// Lets the test of a time know of the calls beside it, if those have changed.
static void add_calls(TtSeries series[2], const TtChange *calls) {
    if (calls->verdict == TT_VERDICT_MORE || calls->verdict == TT_VERDICT_LESS) {
        series[TT_BEFORE].calls = calls->before;
        series[TT_AFTER].calls = calls->after;
    }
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
            if (figure->kind == TIME)
                add_calls(series, &row->calls);
            double weight = figure->kind != CALLS ? size_of(series) / sizes : 1.0 / count;
            G_STRUCT_MEMBER(TtChange, row, figure->change) =
                (TtChange){series[0].mean, series[1].mean,
                           tt_compare_judge(&series[0], &series[1], noise, weight)};
        }
    }
}

// The calls of all functions, as a real change if most of it is made up of such.
static TtChange sum_calls(const TtComparison *comparison) {
    TtChange sum = {0, 0, TT_VERDICT_NOISE};
    double real = 0;
    for (TtId row = 0; row < comparison->differences->len; row++) {
        const TtChange *calls = &tt_comparison_row(comparison, row)->calls;
        if (calls->verdict == TT_VERDICT_UNKNOWN)
            continue;
        sum.before += calls->before;
        sum.after += calls->after;
        real += calls->verdict >= TT_VERDICT_LESS ? calls->after - calls->before : 0;
    }
    if (real != 0 && real / (sum.after - sum.before) >= 0.5)
        sum.verdict = real > 0 ? TT_VERDICT_MORE : TT_VERDICT_LESS;
    return sum;
}

// Whether real changes of functions make up nearly all of the total's.
static gboolean is_explained(const TtComparison *comparison, double change) {
    double real = 0;
    for (TtId row = 0; row < comparison->differences->len; row++) {
        const TtChange *func = &tt_comparison_row(comparison, row)->func;
        real += func->verdict >= TT_VERDICT_LESS ? func->after - func->before : 0;
    }
    return real / change >= 0.75;
}

static void compare_totals(TtComparison *comparison) {
    TtSeries series[2];
    for (TtSide side = TT_BEFORE; side <= TT_AFTER; side++) {
        const TtSession *session = comparison->sessions[side];
        series[side] =
            make_series(comparison, side, TIME, session->total, session->waiting,
                        session->spreads->len ? &session->info.totals[session->info.event] : NULL);
    }
    TtNoise noise = noise_of(&comparison->sessions[TT_AFTER]->info);
    if (noise == TT_NOISE_OF_TIMES)
        comparison->wants_runs = tt_compare_note_runs(comparison->notes, series);
    TtChange calls = sum_calls(comparison), *total = &comparison->total;
    add_calls(series, &calls);
    *total = (TtChange){series[0].mean, series[1].mean,
                        tt_compare_judge(&series[0], &series[1], noise, 1)};
    if (total->verdict == TT_VERDICT_UNTESTED &&
        is_explained(comparison, total->after - total->before))
        total->verdict = total->after > total->before ? TT_VERDICT_MORE : TT_VERDICT_LESS;
}

static double ready_time(const TtSession *session) {
    double time = 0;
    for (guint i = 0; i < session->wait_spans->len; i++) {
        const TtWaitSpan *span = &g_array_index(session->wait_spans, TtWaitSpan, i);
        const TtWaitSite *site = &g_array_index(session->wait_sites, TtWaitSite, span->site);
        time += site->kind == TT_WAIT_READY && site->waiter == TT_NO_ID ? (double)span->time : 0;
    }
    return time / session->info.runs;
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
        elapsed[side] =
            (TtSeries){info->runs, mean,
                       variance,   mean,
                       variance,   variance,
                       0,          has_spreads ? tt_figure_value(info->elapsed_range.max) : NAN,
                       NAN};
        comparison->ready[side] = ready_time(session);
    }
    comparison->waiting = comparison->has_waiting ? judge_times(waiting) : unknown;
    comparison->elapsed = comparison->has_waiting ? judge_times(elapsed) : unknown;
    double ready = comparison->ready[TT_AFTER] - comparison->ready[TT_BEFORE];
    if (comparison->waiting.verdict >= TT_VERDICT_LESS &&
        ready / (comparison->waiting.after - comparison->waiting.before) > 0.5)
        g_ptr_array_add(
            comparison->notes,
            g_strdup(_("Most of the change in waiting is for a processor, which depends "
                       "on what else the machine ran.")));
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
        g_ptr_array_add(
            comparison->notes,
            g_strdup(_("Functions without a name cannot be matched across builds, and "
                       "appear as new and as vanished. Record builds that have symbols.")));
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
    if (tt_session_shows_heap(before) || tt_session_shows_heap(after)) {
        alike = tt_event_select(before, after->info.event);
        before = alike;
    }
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
    tt_compare_note_limits(comparison->notes, comparison->sessions[TT_BEFORE],
                           comparison->sessions[TT_AFTER]);
    tt_compare_note_warnings(comparison->notes, before, after);
    make_rows(comparison);
    for (gsize i = 0; i < G_N_ELEMENTS(figures); i++)
        compare_figure(comparison, &figures[i]);
    compare_totals(comparison);
    compare_waiting(comparison);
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
