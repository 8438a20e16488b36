#include "collector/host/snapshot/call-times.h"

#include "collector/protocol/layout.h"

#include <math.h>

enum {
    SLOWEST_CALLS = 1000,
    LONGEST_REGIONS = 10000,
    // Beside the slowest calls of all, each function keeps its longest call if it took this many
    // nanoseconds, so that a rare stall is not crowded out by calls that are always long.
    NOTABLE_CALL = 100000,
};

typedef struct {
    gint64 timed, min, max;
    TtSlowCall longest;
    gint64 calls[TT_HISTOGRAM_BUCKETS];
} Histogram;

struct TtCallTimes {
    GHashTable *histograms; // By function.
    GArray *slowest, *regions;
};

TtCallTimes *tt_call_times_new(void) {
    TtCallTimes *times = g_new(TtCallTimes, 1);
    times->histograms = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    times->slowest = g_array_new(FALSE, FALSE, sizeof(TtSlowCall));
    times->regions = g_array_new(FALSE, FALSE, sizeof(TtSlowCall));
    return times;
}

static void copy_histogram(gpointer function, gpointer histogram, gpointer into) {
    g_hash_table_insert(into, function, g_memdup2(histogram, sizeof(Histogram)));
}

TtCallTimes *tt_call_times_copy(const TtCallTimes *times) {
    TtCallTimes *copy = tt_call_times_new();
    g_hash_table_foreach(times->histograms, copy_histogram, copy->histograms);
    g_array_append_vals(copy->slowest, times->slowest->data, times->slowest->len);
    g_array_append_vals(copy->regions, times->regions->data, times->regions->len);
    return copy;
}

void tt_call_times_free(TtCallTimes *times) {
    g_hash_table_unref(times->histograms);
    g_array_unref(times->slowest);
    g_array_unref(times->regions);
    g_free(times);
}

void tt_call_times_add_histogram(TtCallTimes *times, TtId function, gint64 timed, double min,
                                 double max, const TtBucket *buckets, guint count) {
    Histogram *histogram = g_hash_table_lookup(times->histograms, GUINT_TO_POINTER(function));
    if (!histogram) {
        histogram = g_new0(Histogram, 1);
        histogram->min = G_MAXINT64;
        g_hash_table_insert(times->histograms, GUINT_TO_POINTER(function), histogram);
    }
    gint64 least = llround(min), most = llround(max);
    histogram->timed = tt_figure_add(histogram->timed, timed);
    histogram->min = MIN(histogram->min, least);
    histogram->max = MAX(histogram->max, most);
    for (guint i = 0; i < count; i++) {
        guint64 ends = tt_bucket_floor(buckets[i].index) + tt_bucket_floor(buckets[i].index + 1);
        gint64 middle = (gint64)(ends / 2);
        gint64 *calls = &histogram->calls[tt_histogram_index(CLAMP(middle, least, most))];
        *calls = tt_figure_add(*calls, buckets[i].calls);
    }
}

static int longest_first(gconstpointer a, gconstpointer b) {
    const TtSlowCall *left = a, *right = b;
    if (left->duration != right->duration)
        return left->duration > right->duration ? -1 : 1;
    if (left->start != right->start)
        return left->start < right->start ? -1 : 1;
    return (left->node > right->node) - (left->node < right->node);
}

static void trim(GArray *calls, guint most) {
    g_array_sort(calls, longest_first);
    g_array_set_size(calls, MIN(calls->len, most));
}

void tt_call_times_add_call(TtCallTimes *times, const TtSlowCall *call, gboolean is_longest) {
    Histogram *histogram = g_hash_table_lookup(times->histograms, GUINT_TO_POINTER(call->function));
    if (is_longest && histogram && call->duration > histogram->longest.duration)
        histogram->longest = *call;
    if (is_longest)
        return;
    g_array_append_vals(times->slowest, call, 1);
    if (times->slowest->len >= 2 * SLOWEST_CALLS)
        trim(times->slowest, SLOWEST_CALLS);
}

void tt_call_times_add_region(TtCallTimes *times, const TtSlowCall *region) {
    if (g_array_append_vals(times->regions, region, 1)->len >= 2 * LONGEST_REGIONS)
        trim(times->regions, LONGEST_REGIONS);
}

static void write_histogram(gpointer function, gpointer value, gpointer session) {
    const Histogram *histogram = value;
    TtSession *draft = session;
    TtDurations row = {GPOINTER_TO_UINT(function), draft->buckets->len, 0,
                       histogram->timed,           histogram->min,      histogram->max};
    for (guint32 index = 0; index < TT_HISTOGRAM_BUCKETS; index++)
        if (histogram->calls[index] > 0)
            g_array_append_vals(draft->buckets, &(TtBucket){index, histogram->calls[index]}, 1);
    row.bucket_count = draft->buckets->len - row.first_bucket;
    g_array_append_val(draft->durations, row);
    if (histogram->longest.duration >= NOTABLE_CALL)
        g_array_append_val(draft->slow_calls, histogram->longest);
}

void tt_call_times_write(TtCallTimes *times, TtBuilder *builder) {
    GArray *calls = tt_builder_session(builder)->slow_calls;
    trim(times->regions, LONGEST_REGIONS);
    g_array_append_vals(calls, times->regions->data, times->regions->len);
    trim(times->slowest, SLOWEST_CALLS);
    g_array_append_vals(calls, times->slowest->data, times->slowest->len);
    g_hash_table_foreach(times->histograms, write_histogram, tt_builder_session(builder));
    g_array_sort(calls, longest_first);
    TtSlowCall *rows = (TtSlowCall *)calls->data;
    guint kept = 0;
    for (guint i = 0; i < calls->len; i++)
        if (kept == 0 || longest_first(&rows[kept - 1], &rows[i]) != 0)
            rows[kept++] = rows[i];
    g_array_set_size(calls, kept);
}
