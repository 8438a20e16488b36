#include "data/formats/perf-script/moments.h"

#include "data/model/sample-log.h"
#include "data/model/timeline.h"

enum { LONE_SAMPLE = 1000000 }; // The length of samples that follow no other.

static int earliest_first(gconstpointer a, gconstpointer b) {
    const TtPerfMoment *left = a, *right = b;
    return (left->time > right->time) - (left->time < right->time);
}

static int smallest_first(gconstpointer a, gconstpointer b) {
    return (*(const gint64 *)a > *(const gint64 *)b) - (*(const gint64 *)a < *(const gint64 *)b);
}

static gint64 find_usual_gap(const GArray *moments, guint threads) {
    g_autofree gint64 *last = g_new0(gint64, threads + 1);
    g_autoptr(GArray) gaps = g_array_new(FALSE, FALSE, sizeof(gint64));
    for (guint i = 0; i < moments->len; i++) {
        const TtPerfMoment *moment = &g_array_index(moments, TtPerfMoment, i);
        gint64 *before = &last[MIN(moment->thread, threads)], gap = moment->time - *before;
        if (*before > 0 && gap > 0)
            g_array_append_val(gaps, gap);
        *before = moment->time;
    }
    g_array_sort(gaps, smallest_first);
    return gaps->len > 0 ? g_array_index(gaps, gint64, gaps->len / 2) : LONE_SAMPLE;
}

// The log has no place for TT_NO_ID, so its threads are one higher.
static gboolean restore_thread(TtSample *sample, gconstpointer data) {
    sample->thread--;
    return TRUE;
}

void tt_perf_moments_write(GArray *moments, gint64 divisor, TtSession *draft) {
    if (moments->len == 0)
        return;
    g_array_sort(moments, earliest_first);
    TtInfo *info = &draft->info;
    gboolean is_clock = info->ticks_per_second > 0;
    gint64 length = is_clock ? MIN(divisor, TT_TIMELINE_LIMIT / 2)
                             : find_usual_gap(moments, draft->threads->len);
    gint64 first = g_array_index(moments, TtPerfMoment, 0).time;
    g_autoptr(TtSampleLog) log = tt_sample_log_new(TT_SAMPLE_LOG_ROWS);
    double total = 0;
    for (guint i = 0; i < moments->len; i++) {
        const TtPerfMoment *moment = &g_array_index(moments, TtPerfMoment, i);
        TtSample sample = {.thread = moment->thread + 1,
                           .node = moment->node,
                           .frame = TT_NO_ID,
                           .start = moment->time - first,
                           .length = length,
                           .time = moment->weight / divisor};
        total += (double)sample.time;
        tt_sample_log_add(log, &sample);
    }
    tt_sample_log_write(log, draft, restore_thread, NULL);
    if (!g_str_equal(info->unit, TT_UNIT_NS))
        info->timeline.unit = (double)length * moments->len / MAX(total, 1);
}
