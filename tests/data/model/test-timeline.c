// The logs that bound a timeline's size, and clipping a sample.
#include "data/model/builder.h"
#include "data/model/count-log.h"
#include "data/model/sample-log.h"
#include "data/model/timeline.h"

#define MS ((gint64)1000000)

static void add(TtSampleLog *log, TtId thread, TtId node, gint64 start, gint64 length,
                gint64 waiting) {
    tt_sample_log_add(log, &(TtSample){.thread = thread,
                                       .node = node,
                                       .frame = TT_NO_ID,
                                       .start = start,
                                       .length = length,
                                       .time = length,
                                       .waiting = waiting});
}

static gint64 time_within(const TtSession *draft, TtId thread, TtId node, TtInterval range) {
    gint64 time = 0;
    TtSamples samples = tt_timeline_samples(draft, thread);
    for (const TtSample *row = samples.rows; row < samples.rows + samples.count; row++)
        if ((node == TT_NO_ID || row->node == node) &&
            tt_interval_length(tt_interval_overlap(tt_sample_interval(row), range)) > 0)
            time += tt_sample_clip(row, range).time;
    return time;
}

static void neighbours_on_one_path_are_joined(void) {
    g_autoptr(TtSampleLog) log = tt_sample_log_new(100);
    g_autoptr(TtBuilder) builder = tt_builder_new(TT_UNIT_NS);
    for (gint64 i = 0; i < 30; i++)
        add(log, 0, i / 10 == 1, i * MS, MS, 0);
    add(log, 0, 0, 40 * MS, MS, 0);
    TtSession *draft = tt_builder_session(builder);
    tt_sample_log_write(log, draft, NULL, NULL);
    g_assert_cmpuint(draft->samples->len, ==, 4);
    g_assert_cmpint(time_within(draft, 0, 1, (TtInterval){5 * MS, 13 * MS}), ==, 3 * MS);
    g_assert_cmpint(draft->info.timeline.step, ==, 0);
}

// In the first half one path has every second sample. The others are spread over 500 paths.
static void coarse_samples_keep_their_sums_and_their_heavy_paths(void) {
    enum { ROWS = 2000, SAMPLES = 65536 };
    g_autoptr(TtSampleLog) log = tt_sample_log_new(ROWS);
    g_autoptr(TtBuilder) builder = tt_builder_new(TT_UNIT_NS);
    add(log, 1, 7, 3 * MS, SAMPLES * MS, SAMPLES * MS);
    for (gint64 i = 0; i < SAMPLES; i++)
        add(log, 0, i % 2 && i < SAMPLES / 2 ? 0 : 1 + (TtId)(i * 7 % 500), i * MS, MS, 1000);
    TtSession *draft = tt_builder_session(builder);
    tt_sample_log_write(log, draft, NULL, NULL);
    TtInterval first = {0, SAMPLES / 2 * MS}, second = {first.to, SAMPLES * MS};
    g_assert_cmpuint(draft->samples->len, <=, ROWS);
    g_assert_true(tt_timeline_is_valid(draft));
    g_assert_cmpint(first.to % draft->info.timeline.step, ==, 0);
    g_assert_cmpfloat(draft->info.timeline.period, >, MS);
    g_assert_cmpint(time_within(draft, 0, TT_NO_ID, first), ==, first.to);
    g_assert_cmpint(time_within(draft, 0, TT_NO_ID, second), ==, first.to);
    g_assert_cmpint(time_within(draft, 0, 0, first), ==, first.to / 2);
    g_assert_cmpint(time_within(draft, 0, 0, second), ==, 0);
    g_assert_cmpuint(tt_timeline_samples(draft, 1).count, ==, 1);
    g_assert_cmpint(tt_timeline_samples(draft, 1).rows->start, ==, 3 * MS);
}

// Counter k gains k billion and one calls at each reading, which no single row can hold for long.
static void coarse_counts_are_exact_at_each_reading_that_is_left(void) {
    enum { ROWS = 20000, READINGS = 10000, COUNTERS = 3 };
    const gint64 billion = 1000000000;
    g_autoptr(TtCountLog) log = tt_count_log_new(ROWS);
    g_autoptr(TtBuilder) builder = tt_builder_new(TT_UNIT_NS);
    for (gint64 i = 1; i <= READINGS; i++) {
        for (TtId k = 0; k < COUNTERS; k++)
            tt_count_log_add(log, k, k * billion + 3);
        for (TtId k = 0; k < COUNTERS; k++)
            tt_count_log_add(log, k, -2);
        tt_count_log_end_reading(log, i * MS);
    }
    TtSession *draft = tt_builder_session(builder);
    tt_count_log_write(log, draft, (TtId[]){0, 1, 2});
    g_assert_cmpuint(draft->increments->len, <=, ROWS);
    gint64 sums[COUNTERS] = {0};
    for (guint i = 0, row = 0; i < draft->readings->len; i++) {
        TtReading reading = g_array_index(draft->readings, TtReading, i);
        for (guint end = row + reading.increments; row < end; row++)
            sums[g_array_index(draft->increments, TtIncrement, row).counter] +=
                g_array_index(draft->increments, TtIncrement, row).calls;
        for (TtId k = 0; k < COUNTERS; k++)
            g_assert_cmpint(sums[k], ==, reading.time / MS * (k * billion + 1));
    }
    g_assert_cmpint(sums[0], ==, READINGS);
}

static void the_parts_of_a_sample_add_up(void) {
    TtSample sample = {.start = 10, .length = 7, .time = 100, .waiting = 33};
    TtSample early = tt_sample_clip(&sample, (TtInterval){0, 13});
    TtSample late = tt_sample_clip(&sample, (TtInterval){13, 99});
    g_assert_cmpint(early.time, ==, 42);
    g_assert_cmpint(early.time + late.time, ==, 100);
    g_assert_cmpint(early.waiting + late.waiting, ==, 33);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/timeline/neighbours-on-one-path-are-joined",
                    neighbours_on_one_path_are_joined);
    g_test_add_func("/timeline/coarse-samples-keep-their-sums-and-their-heavy-paths",
                    coarse_samples_keep_their_sums_and_their_heavy_paths);
    g_test_add_func("/timeline/coarse-counts-are-exact-at-each-reading-that-is-left",
                    coarse_counts_are_exact_at_each_reading_that_is_left);
    g_test_add_func("/timeline/the-parts-of-a-sample-add-up", the_parts_of_a_sample_add_up);
    return g_test_run();
}
