#include "data/model/timeline.h"

static gint64 part_until(const TtSample *sample, gint64 amount, gint64 moment) {
    return (gint64)(__extension__(__int128) amount * (moment - sample->start) / sample->length);
}

TtSample tt_sample_clip(const TtSample *sample, TtInterval interval) {
    TtInterval kept = tt_interval_overlap(tt_sample_interval(sample), interval);
    TtSample part = *sample;
    if (tt_interval_length(kept) == sample->length)
        return part;
    gint64 running = sample->time - sample->waiting;
    part.start = kept.from;
    part.length = tt_interval_length(kept);
    part.waiting = part_until(sample, sample->waiting, kept.to) -
                   part_until(sample, sample->waiting, kept.from);
    part.time = part.waiting + part_until(sample, running, kept.to) -
                part_until(sample, running, kept.from);
    return part;
}

static guint first_of_thread(const GArray *samples, guint64 thread) {
    guint low = 0, high = samples->len;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (g_array_index(samples, TtSample, middle).thread < thread)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

TtSamples tt_timeline_samples(const TtSession *session, TtId thread) {
    guint first = first_of_thread(session->samples, thread);
    guint count = first_of_thread(session->samples, (guint64)thread + 1) - first;
    return (TtSamples){count ? &g_array_index(session->samples, TtSample, first) : NULL, count};
}

static int compare_calls(gconstpointer a, gconstpointer b) {
    const TtSlowCall *left = a, *right = b;
    if (left->start != right->start)
        return left->start < right->start ? -1 : 1;
    return (left->duration < right->duration) - (left->duration > right->duration);
}

GArray *tt_timeline_calls(const TtSession *session, TtId thread) {
    GArray *calls = g_array_new(FALSE, FALSE, sizeof(TtSlowCall));
    for (guint i = 0; i < session->slow_calls->len; i++)
        if (g_array_index(session->slow_calls, TtSlowCall, i).thread == thread)
            g_array_append_val(calls, g_array_index(session->slow_calls, TtSlowCall, i));
    g_array_sort(calls, compare_calls);
    return calls;
}

// The known moments on both sides of `moment`, of which the first may be that itself.
static TtInterval step_around(const TtSession *session, gint64 moment) {
    TtInterval around = session->info.timeline.extent;
    gint64 step = MAX(session->info.timeline.step, 1);
    if (session->readings->len == 0)
        return tt_interval_overlap(around,
                                   (TtInterval){moment / step * step, (moment / step + 1) * step});
    for (guint i = 0; i < session->readings->len; i++) {
        gint64 time = g_array_index(session->readings, TtReading, i).time;
        if (time > moment)
            return (TtInterval){around.from, time};
        around.from = time;
    }
    return around;
}

static gint64 nearest(const TtSession *session, gint64 moment) {
    TtInterval around = step_around(session, moment);
    return moment - around.from < around.to - moment ? around.from : around.to;
}

TtInterval tt_timeline_snap(const TtSession *session, TtInterval wanted) {
    TtInterval extent = session->info.timeline.extent;
    gint64 from = CLAMP(wanted.from, extent.from, extent.to - 1);
    gint64 to = CLAMP(wanted.to, from + 1, extent.to);
    TtInterval snapped = {nearest(session, from), nearest(session, to)};
    return snapped.from < snapped.to ? snapped : step_around(session, from + (to - from) / 2);
}

gint64 tt_timeline_snap_step(const TtSession *session) {
    const TtTimeline *timeline = &session->info.timeline;
    guint readings = session->readings->len;
    return readings ? tt_interval_length(timeline->extent) / readings : timeline->step;
}

static int compare_samples(gconstpointer a, gconstpointer b) {
    const TtSample *left = a, *right = b;
    if (left->thread != right->thread)
        return left->thread < right->thread ? -1 : 1;
    return (left->start > right->start) - (left->start < right->start);
}

void tt_timeline_complete(TtSession *draft) {
    TtSample *rows = (TtSample *)draft->samples->data;
    TtInterval *extent = &draft->info.timeline.extent;
    gboolean sorted = TRUE;
    for (guint i = 0; i < draft->samples->len; i++) {
        // Only a sampler knows frames, so other sources need not set them.
        if (!draft->info.times_sampled || rows[i].frame >= draft->frames->len ||
            g_array_index(draft->frames, TtFrame, rows[i].frame).node != rows[i].node)
            rows[i].frame = TT_NO_ID;
        sorted = sorted && (i == 0 || compare_samples(&rows[i - 1], &rows[i]) <= 0);
        extent->from = MIN(extent->from, rows[i].start);
        extent->to = MAX(extent->to, rows[i].start + rows[i].length);
    }
    for (guint i = 0; i < draft->readings->len; i++)
        extent->to = MAX(extent->to, g_array_index(draft->readings, TtReading, i).time);
    if (!sorted)
        g_array_sort(draft->samples, compare_samples);
}

static gboolean is_moment(gint64 time) {
    return time >= 0 && time <= TT_TIMELINE_LIMIT;
}

gboolean tt_timeline_is_valid(const TtSession *session) {
    const TtTimeline *timeline = &session->info.timeline;
    for (guint i = 0; i < session->samples->len; i++) {
        const TtSample *row = &g_array_index(session->samples, TtSample, i);
        if (!is_moment(row->start) || !is_moment(row->length) || row->length == 0 ||
            !is_moment(row->start + row->length) || row->waiting < 0 || row->waiting > row->time)
            return FALSE;
    }
    guint64 increments = 0;
    gint64 before = timeline->extent.from;
    for (guint i = 0; i < session->readings->len; i++) {
        const TtReading *reading = &g_array_index(session->readings, TtReading, i);
        if (!is_moment(reading->time) || reading->time <= before)
            return FALSE;
        before = reading->time;
        increments += reading->increments;
    }
    return increments == session->increments->len && is_moment(timeline->extent.from) &&
           is_moment(timeline->extent.to) && timeline->extent.from <= timeline->extent.to &&
           is_moment(timeline->step) && timeline->period >= 0 && timeline->unit >= 0 &&
           timeline->unit <= (double)TT_TIMELINE_LIMIT;
}
