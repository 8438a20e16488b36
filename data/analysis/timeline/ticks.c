#include "data/analysis/timeline/ticks.h"

#include <math.h>

enum { SHORTEST_INTERVAL = 100000, USUAL_INTERVAL = 1000000, LEAST_TICKS = 1000 };

// Its multiples fill the range from 0 to 1 evenly, and keep step with nothing.
#define GOLDEN_RATIO 0.6180339887498949

// The parts of a sample that belong to the session's event.
static double running_of(const TtSession *session, const TtSample *sample) {
    return session->info.event == TT_EVENT_WAITING ? 0 : (double)(sample->time - sample->waiting);
}

static double waiting_of(const TtSession *session, const TtSample *sample) {
    return session->info.event == TT_EVENT_RUNNING ? 0 : (double)sample->waiting;
}

gint64 tt_ticks_choose_interval(const TtSession *session, guint most) {
    double covered = 0;
    gint64 end = 0;
    for (guint i = 0; i < session->samples->len; i++) {
        const TtSample *sample = &g_array_index(session->samples, TtSample, i);
        end =
            i > 0 && sample[-1].thread == sample->thread ? MAX(end, sample->start) : sample->start;
        if (running_of(session, sample) + waiting_of(session, sample) == 0)
            continue;
        covered += (double)MAX(sample->start + sample->length - end, 0);
        end = MAX(end, sample->start + sample->length);
    }
    double fine = (double)tt_interval_length(session->info.timeline.extent) / LEAST_TICKS;
    double least = fmax(covered / most, CLAMP(fine, SHORTEST_INTERVAL, USUAL_INTERVAL));
    double power = pow(10, floor(log10(least)));
    return (gint64)fmin(ceil(least / power) * power, (double)TT_TIMELINE_LIMIT);
}

static double share_within(const TtSample *sample, TtInterval tick) {
    return (double)tt_interval_length(tt_interval_overlap(tt_sample_interval(sample), tick)) /
           (double)sample->length;
}

// The part of a sample that lies at `place` along the time of all those in the tick.
static TtTick draw(const TtSession *session, const GPtrArray *open, TtInterval tick, double place) {
    for (guint i = 0;; i++) {
        const TtSample *sample = open->pdata[i];
        double running = share_within(sample, tick) * running_of(session, sample);
        double waiting = share_within(sample, tick) * waiting_of(session, sample);
        if (place < running + waiting || i + 1 == open->len)
            return (TtTick){tick.from, sample->node, place >= running && waiting > 0};
        place -= running + waiting;
    }
}

GArray *tt_ticks_new(const TtSession *session, TtId thread, gint64 interval) {
    GArray *ticks = g_array_new(FALSE, FALSE, sizeof(TtTick));
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    TtSamples samples = tt_timeline_samples(session, thread);
    TtInterval tick = {0};
    double owed = 0.5; // In ticks.
    for (guint next = 0; next < samples.count || open->len > 0;) {
        tick.from = open->len > 0 ? tick.to : samples.rows[next].start / interval * interval;
        tick.to = tick.from + interval;
        for (; next < samples.count && samples.rows[next].start < tick.to; next++)
            if (running_of(session, &samples.rows[next]) +
                    waiting_of(session, &samples.rows[next]) >
                0)
                g_ptr_array_add(open, (gpointer)&samples.rows[next]);
        double time = 0;
        for (guint i = 0; i < open->len; i++)
            time += share_within(open->pdata[i], tick) *
                    (running_of(session, open->pdata[i]) + waiting_of(session, open->pdata[i]));
        // Samples are placed only roughly, so a full tick lends to the next few.
        owed = fmin(owed + time * tt_timeline_unit(session) / (double)interval, 8);
        if (owed >= 1 && open->len > 0) {
            TtTick drawn = draw(session, open, tick, time * fmod(ticks->len * GOLDEN_RATIO, 1));
            g_array_append_val(ticks, drawn);
            owed--;
        }
        for (guint i = open->len; i-- > 0;)
            if (tt_sample_interval(open->pdata[i]).to <= tick.to)
                g_ptr_array_remove_index_fast(open, i);
    }
    return ticks;
}
