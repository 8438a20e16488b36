#include "data/analysis/merge/merge-private.h"

#include "data/model/events.h"

typedef struct {
    TtDurations durations;
    GArray *buckets; // In order of index.
} Histogram;

void tt_merge_free_histogram(gpointer histogram) {
    if (histogram)
        g_array_unref(((Histogram *)histogram)->buckets);
    g_free(histogram);
}

static void add_bucket(GArray *buckets, TtBucket bucket) {
    guint at = 0;
    while (at < buckets->len && g_array_index(buckets, TtBucket, at).index < bucket.index)
        at++;
    if (at == buckets->len || g_array_index(buckets, TtBucket, at).index != bucket.index) {
        g_array_insert_val(buckets, at, bucket);
        return;
    }
    TtBucket *sum = &g_array_index(buckets, TtBucket, at);
    sum->calls = tt_figure_add(sum->calls, bucket.calls);
}

static void add_durations(TtMerger *merger, const TtMergeInput *input, const TtDurations *row) {
    TtId function = input->functions[row->function];
    if (function >= merger->histograms->len)
        g_ptr_array_set_size(merger->histograms, (int)function + 1);
    Histogram *sum = merger->histograms->pdata[function];
    if (!sum) {
        sum = merger->histograms->pdata[function] = g_new(Histogram, 1);
        *sum = (Histogram){{.function = function, .min = G_MAXINT64, .max = TT_UNKNOWN},
                           g_array_new(FALSE, FALSE, sizeof(TtBucket))};
    }
    sum->durations.timed = tt_figure_add(sum->durations.timed, row->timed);
    sum->durations.min = MIN(sum->durations.min, tt_merge_scale(input, row->min));
    sum->durations.max = MAX(sum->durations.max, tt_merge_scale(input, row->max));
    for (guint i = 0; i < row->bucket_count; i++) {
        TtBucket bucket = g_array_index(input->session->buckets, TtBucket, row->first_bucket + i);
        bucket.index = tt_histogram_index(tt_merge_scale(input, tt_histogram_floor(bucket.index)));
        add_bucket(sum->buckets, bucket);
    }
}

static TtRange range_of_one_run(gint64 figure, gint64 total) {
    double value = figure == TT_UNKNOWN ? 0 : (double)figure;
    return (TtRange){figure, figure, value * value, value * (double)total};
}

// `figures` scales the range's own figure, and `totals` the totals in its products.
static void add_range(TtRange *sum, gboolean is_first, TtRange range, const TtMergeInput *figures,
                      const TtMergeInput *totals) {
    gint64 min = tt_merge_scale(figures, range.min), max = tt_merge_scale(figures, range.max);
    sum->min = is_first ? min : MIN(sum->min, min);
    sum->max = is_first ? max : MAX(sum->max, max);
    if (sum->min == TT_UNKNOWN)
        sum->max = TT_UNKNOWN;
    sum->squares += range.squares * figures->scale * figures->scale;
    sum->products += range.products * figures->scale * totals->scale;
}

static const TtMergeInput unscaled = {.scale = 1};

static gint64 total_of(const TtSession *session, TtEventId event) {
    return tt_event_info(event)->figure((TtAmounts){session->total, session->waiting});
}

static TtSpread spread_of_one_run(const TtSession *session, const TtFunction *function) {
    TtSpread spread = {.calls = range_of_one_run(function->calls, session->total)};
    for (TtEventId event = 0; event < TT_TIME_EVENTS; event++) {
        const TtEventInfo *row = tt_event_info(event);
        spread.tree[event] =
            range_of_one_run(row->figure((TtAmounts){function->tree, function->waiting_tree}),
                             total_of(session, event));
        spread.func[event] =
            range_of_one_run(row->figure((TtAmounts){function->func, function->waiting_func}),
                             total_of(session, event));
    }
    return spread;
}

static void add_spread(TtMerger *merger, const TtMergeInput *input, TtId id) {
    const TtSession *session = input->session;
    TtSpread spread = session->spreads->len
                          ? g_array_index(session->spreads, TtSpread, id)
                          : spread_of_one_run(session, tt_session_function(session, id));
    TtId target = input->functions[id];
    TtSpread *sum = &g_array_index(tt_builder_session(merger->builder)->spreads, TtSpread, target);
    guint32 *runs = &g_array_index(merger->runs_with, guint32, target);
    add_range(&sum->calls, *runs == 0, spread.calls, &unscaled, input);
    for (TtEventId event = 0; event < TT_TIME_EVENTS; event++) {
        if (!tt_event_info(event)->is_in(&session->info))
            continue;
        add_range(&sum->tree[event], *runs == 0, spread.tree[event], input, input);
        add_range(&sum->func[event], *runs == 0, spread.func[event], input, input);
    }
    *runs += session->info.runs;
}

void tt_merge_add_ranges(TtMerger *merger, const TtMergeInput *input) {
    const TtSession *session = input->session;
    TtSession *sum = tt_builder_session(merger->builder);
    for (guint i = 0; i < session->durations->len; i++)
        add_durations(merger, input, &g_array_index(session->durations, TtDurations, i));

    merger->lacks_spreads |=
        session->info.runs > 1 && session->spreads->len < session->functions->len;
    g_array_set_size(sum->spreads, sum->functions->len);
    g_array_set_size(merger->runs_with, sum->functions->len);
    for (TtId id = 0; id < session->functions->len; id++)
        add_spread(merger, input, id);
    const TtInfo *info = &session->info;
    for (TtEventId event = 0; event < TT_TIME_EVENTS; event++) {
        gint64 total = total_of(session, event);
        add_range(&sum->info.totals[event], sum->info.runs == 0,
                  session->spreads->len ? info->totals[event] : range_of_one_run(total, total),
                  input, input);
    }
    add_range(&sum->info.elapsed_range, sum->info.runs == 0,
              session->spreads->len ? info->elapsed_range
                                    : range_of_one_run(info->elapsed, info->elapsed),
              &unscaled, &unscaled);
}

static void include_zero(TtRange *range) {
    if (range->min == TT_UNKNOWN)
        return;
    range->min = MIN(range->min, 0);
    range->max = MAX(range->max, 0);
}

void tt_merge_finish_ranges(TtMerger *merger) {
    TtSession *sum = tt_builder_session(merger->builder);
    if (merger->lacks_spreads || sum->info.runs == 1) {
        g_array_set_size(sum->spreads, 0);
        memset(sum->info.totals, 0, sizeof sum->info.totals);
        sum->info.elapsed_range = (TtRange){0};
    }
    for (TtId id = 0; id < sum->spreads->len; id++) {
        if (g_array_index(merger->runs_with, guint32, id) >= sum->info.runs)
            continue;
        TtSpread *spread = &g_array_index(sum->spreads, TtSpread, id);
        include_zero(&spread->calls);
        for (TtEventId event = 0; event < TT_TIME_EVENTS; event++) {
            include_zero(&spread->tree[event]);
            include_zero(&spread->func[event]);
        }
    }
    for (TtId id = 0; id < merger->histograms->len; id++) {
        Histogram *histogram = merger->histograms->pdata[id];
        if (!histogram)
            continue;
        histogram->durations.first_bucket = sum->buckets->len;
        histogram->durations.bucket_count = histogram->buckets->len;
        g_array_append_vals(sum->buckets, histogram->buckets->data, histogram->buckets->len);
        g_array_append_val(sum->durations, histogram->durations);
    }
}
