#include "data/model/count-log.h"

enum { FIRST_STEP = 1000000, MOST_READINGS = 32768 };

struct TtCountLog {
    GArray *readings, *increments;
    guint ended; // The increments that belong to a reading.
    guint most_rows, counters;
    gint64 step;
};

TtCountLog *tt_count_log_new(guint most_rows) {
    TtCountLog log = {g_array_new(FALSE, FALSE, sizeof(TtReading)),
                      g_array_new(FALSE, FALSE, sizeof(TtIncrement)), .most_rows = most_rows};
    return g_memdup2(&log, sizeof log);
}

void tt_count_log_free(TtCountLog *log) {
    g_array_unref(log->readings);
    g_array_unref(log->increments);
    g_free(log);
}

static void take_back(TtCountLog *log, TtId counter, gint64 calls) {
    for (guint i = log->increments->len; calls > 0 && i-- > 0;) {
        TtIncrement *row = &g_array_index(log->increments, TtIncrement, i);
        guint32 part = row->counter == counter ? (guint32)MIN(calls, row->calls) : 0;
        row->calls -= part;
        calls -= part;
    }
}

void tt_count_log_add(TtCountLog *log, TtId counter, gint64 calls) {
    log->counters = MAX(log->counters, counter + 1);
    take_back(log, counter, -calls);
    for (; calls > 0; calls -= G_MAXUINT32)
        g_array_append_vals(log->increments,
                            &(TtIncrement){counter, (guint32)MIN(calls, G_MAXUINT32)}, 1);
}

// Keeps the last reading of each step. A sum needs no more rows than its parts, so it is in place.
static void coarsen(TtCountLog *log) {
    TtReading *readings = (TtReading *)log->readings->data;
    TtIncrement *rows = (TtIncrement *)log->increments->data;
    g_autofree gint64 *sums = g_new0(gint64, log->counters + 1);
    guint kept = 0, read = 0, written = 0;
    for (guint i = 0; i < log->readings->len; i++) {
        for (guint end = read + readings[i].increments; read < end; read++)
            sums[rows[read].counter] += rows[read].calls;
        if (i + 1 < log->readings->len &&
            readings[i].time / log->step == readings[i + 1].time / log->step)
            continue;
        guint first = written;
        for (guint at = log->ended; at < read; at++) {
            TtId counter = rows[at].counter;
            guint32 part = (guint32)MIN(sums[counter], G_MAXUINT32);
            sums[counter] -= part;
            if (part > 0)
                rows[written++] = (TtIncrement){counter, part};
        }
        log->ended = read;
        readings[kept++] = (TtReading){readings[i].time, written - first};
    }
    g_array_set_size(log->readings, kept);
    g_array_set_size(log->increments, written);
}

static gboolean exceeds(const TtCountLog *log, guint quarters) {
    return log->increments->len > log->most_rows / 4 * quarters ||
           log->readings->len > MOST_READINGS / 4 * quarters;
}

void tt_count_log_end_reading(TtCountLog *log, gint64 time) {
    guint count = log->readings->len;
    gint64 before = count ? g_array_index(log->readings, TtReading, count - 1).time : 0;
    TtReading reading = {MAX(time, before + 1), log->increments->len - log->ended};
    g_array_append_val(log->readings, reading);
    if (exceeds(log, 4)) {
        while (exceeds(log, 3) && log->readings->len > 1) {
            log->step = MAX(2 * log->step, FIRST_STEP);
            log->ended = 0;
            coarsen(log);
        }
        // Only the number of counters is left to blame.
        if (exceeds(log, 3))
            log->most_rows = 2 * log->increments->len;
    }
    log->ended = log->increments->len;
}

gint64 tt_count_log_step(const TtCountLog *log) {
    return log->step;
}

void tt_count_log_renumber(TtCountLog *log, const TtId *ids) {
    log->counters = 0;
    for (guint i = 0; i < log->increments->len; i++) {
        TtIncrement *row = &g_array_index(log->increments, TtIncrement, i);
        row->counter = ids[row->counter];
        log->counters = MAX(log->counters, row->counter + 1);
    }
}

static void copy(TtSession *draft, const GArray *readings, const GArray *increments,
                 TtInterval interval, const TtId *ids) {
    for (guint i = 0, first = 0; i < readings->len; i++) {
        TtReading reading = g_array_index(readings, TtReading, i);
        guint end = first + reading.increments, kept = draft->increments->len;
        if (reading.time > interval.from && reading.time <= interval.to) {
            g_array_set_size(draft->increments, kept + reading.increments);
            reading.increments = 0;
            for (guint at = first; at < end; at++) {
                TtIncrement row = g_array_index(increments, TtIncrement, at);
                row.counter = ids[row.counter];
                if (row.counter != TT_NO_ID && row.calls > 0)
                    g_array_index(draft->increments, TtIncrement, kept + reading.increments++) =
                        row;
            }
            g_array_set_size(draft->increments, kept + reading.increments);
            g_array_append_val(draft->readings, reading);
        }
        first = end;
    }
}

void tt_count_log_write(const TtCountLog *log, TtSession *draft, const TtId *ids) {
    copy(draft, log->readings, log->increments, (TtInterval){0, G_MAXINT64}, ids);
}

void tt_readings_copy(TtSession *draft, const TtSession *session, TtInterval interval,
                      const TtId *ids) {
    copy(draft, session->readings, session->increments, interval, ids);
}
