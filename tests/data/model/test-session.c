// The builder, the session's indexes and the histogram.
#include "data/model/copy.h"
#include "data/model/session-private.h"
#include "tests/data/sample.h"

static void recursion_counts_once(void) {
    g_autoptr(TtSession) session =
        sample_paths("main 1 1, main;a 1 2, main;a;b 2 4, main;a;b;a 3 8");
    assert_functions(session, "main 1 15 1, a 4 14 10, b 2 12 4");
    assert_edges(session, "main>a 1, a>b 2, b>a 3");
    TtIds into = tt_session_callers(session, sample_id(session, "a"));
    g_assert_cmpuint(into.count, ==, 2);
    g_assert_cmpint(tt_session_edge(session, into.ids[0])->time, ==, 14);
    g_assert_cmpint(tt_session_edge(session, into.ids[1])->time, ==, 0);
    g_assert_cmpint(session->total, ==, 15);
}

static void links_take_calls_from_the_parent(void) {
    TtBuilder *builder = sample_draft("main 1 1, main;fib 10 9");
    tt_builder_add_link(builder, 1, 1, 4);
    tt_builder_add_link(builder, 1, 1, 5);
    g_autoptr(TtSession) session = sample_finish(builder);
    assert_edges(session, "main>fib 1, fib>fib 9");
}

static void counts_and_samples_join(void) {
    TtBuilder *builder =
        sample_recording_draft("main 10 0, main;work 50 5, main;work;read 0 30, main;work 20 0 1",
                               ">main 1, main>work 3, main>work 4 1, work>tiny 900, >unused 0", 5);
    tt_builder_add_site(builder, &(TtSite){1, 2, "a.c", 7, 0, 30, 30});
    g_autoptr(TtSession) session = sample_finish(builder);
    assert_functions(session,
                     "main 1 115 10, work 7 105 75, read ? 30 30, tiny 900 0 0, unused 0 0 0");
    assert_edges(session, "main>work 7, work>read ?, work>tiny 900");
    const TtFunction *work = tt_session_function(session, sample_id(session, "work"));
    g_assert_cmpint(work->waiting_tree, ==, 35);
    g_assert_cmpint(work->waiting_func, ==, 5);
    g_assert_cmpint(tt_session_edge(session, 0)->waiting, ==, 35);
    g_assert_cmpint(session->waiting, ==, 35);
    g_assert_cmpint(g_array_index(session->sites, TtSite, 0).calls, ==, TT_UNKNOWN);
}

static void statics_stay_apart(void) {
    g_autoptr(TtBuilder) builder = tt_builder_new(TT_UNIT_NS);
    TtId module = tt_builder_module(builder, "/bin/x");
    g_assert_cmpuint(tt_builder_function(builder, "f", module, "a.c"), ==, 0);
    g_assert_cmpuint(tt_builder_function(builder, "f", module, "b.c"), ==, 1);
    g_assert_cmpuint(tt_builder_function(builder, "f", module, NULL), ==, 2);
    g_assert_cmpuint(tt_builder_function(builder, "f", TT_NO_ID, NULL), ==, 3);
    g_assert_cmpuint(tt_builder_function(builder, "f", module, "b.c"), ==, 1);
    g_assert_cmpuint(tt_builder_module(builder, "/bin/x"), ==, module);
}

static void warnings_are_valid_and_unique(void) {
    TtBuilder *builder = tt_builder_new(TT_UNIT_NS);
    tt_builder_warn(builder, "bad %s", "\xff");
    tt_builder_warn(builder, "bad %s", "\xff");
    g_autoptr(TtSession) session = tt_builder_finish(builder);
    g_assert_cmpuint(session->warnings->len, ==, 1);
    g_assert_cmpstr(session->warnings->pdata[0], ==, "bad \uFFFD");
    g_assert_cmpuint(tt_session_children(session, TT_NO_ID).count, ==, 0);
    g_assert_null(tt_session_durations(session, 0));
}

static void sums_saturate_and_keep_unknown(void) {
    g_assert_cmpint(tt_figure_add(G_MAXINT64, 1), ==, G_MAXINT64);
    g_assert_cmpint(tt_figure_add(TT_UNKNOWN + 1, -1), ==, TT_UNKNOWN + 1);
    g_assert_cmpint(tt_figure_add(5, TT_UNKNOWN), ==, TT_UNKNOWN);
}

static void buckets_cover_every_value(void) {
    g_assert_cmpuint(tt_histogram_index(-5), ==, 0);
    g_assert_cmpint(tt_histogram_floor(tt_histogram_index(1000)), ==, 896);
    g_assert_cmpuint(tt_histogram_index(G_MAXINT64), ==, TT_HISTOGRAM_BUCKETS - 1);
    for (guint index = 0; index < TT_HISTOGRAM_BUCKETS; index++) {
        g_assert_cmpuint(tt_histogram_index(tt_histogram_floor(index)), ==, index);
        g_assert_cmpuint(tt_histogram_index(tt_histogram_floor(index + 1) - 1), ==, index);
    }
}

static void percentiles_interpolate_within_the_range(void) {
    const TtBucket buckets[] = {{tt_histogram_index(64), 80}, {tt_histogram_index(1024), 20}};
    g_assert_cmpint(tt_histogram_percentile(buckets, 2, 0.5, 65, 1100), ==, 74);
    g_assert_cmpint(tt_histogram_percentile(buckets, 2, 0, 65, 1100), ==, 65);
    g_assert_cmpint(tt_histogram_percentile(buckets, 2, 0.99, 65, 1100), ==, 1100);
}

static void random_sessions_are_consistent(void) {
    for (guint32 seed = 0; seed < 200; seed++) {
        g_autoptr(TtSession) session = sample_random(seed);
        assert_consistent(session);
    }
}

static void every_table_is_listed(void) {
    gsize member = offsetof(TtSession, modules), listed = 0;
    for (const TtSessionTable *table = tt_session_tables; table->row_size; table++)
        listed++;
    g_assert_cmpuint(listed, ==, (offsetof(TtSession, origin) - member) / sizeof(GArray *));
}

static void a_copied_builder_finds_its_rows_and_outlives_the_original(void) {
    TtBuilder *original = sample_draft("main 1 1, main;work@lib.so@a.c 2 4");
    TtSite site = {0, 1, "main.c", 7, 2, 4, 0};
    tt_builder_add_site(original, &site);
    TtBuilder *copy = tt_copy_builder(original);
    tt_builder_add_node(original, 0, 1, 0, 100, 100);
    tt_builder_free(original);
    g_assert_cmpuint(sample_function(copy, "work@lib.so@a.c"), ==, 1);
    g_assert_cmpuint(tt_builder_add_node(copy, 0, 1, 0, 3, 6), ==, 1);
    tt_builder_add_site(copy, &site);
    g_autoptr(TtSession) session = sample_finish(copy);
    assert_functions(session, "main 1 11 1, work 5 10 10");
    g_assert_cmpuint(session->sites->len, ==, 1);
    g_assert_cmpstr(g_array_index(session->sites, TtSite, 0).file, ==, "main.c");
    g_assert_cmpstr(g_array_index(session->threads, TtThread, 1).name, ==, "second");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/session/recursion-counts-once", recursion_counts_once);
    g_test_add_func("/session/links-take-calls-from-the-parent", links_take_calls_from_the_parent);
    g_test_add_func("/session/counts-and-samples-join", counts_and_samples_join);
    g_test_add_func("/session/statics-stay-apart", statics_stay_apart);
    g_test_add_func("/session/warnings-are-valid-and-unique", warnings_are_valid_and_unique);
    g_test_add_func("/session/sums-saturate-and-keep-unknown", sums_saturate_and_keep_unknown);
    g_test_add_func("/session/buckets-cover-every-value", buckets_cover_every_value);
    g_test_add_func("/session/percentiles-interpolate-within-the-range",
                    percentiles_interpolate_within_the_range);
    g_test_add_func("/session/random-sessions-are-consistent", random_sessions_are_consistent);
    g_test_add_func("/session/every-table-is-listed", every_table_is_listed);
    g_test_add_func("/session/a-copied-builder-finds-its-rows-and-outlives-the-original",
                    a_copied_builder_finds_its_rows_and_outlives_the_original);
    return g_test_run();
}
