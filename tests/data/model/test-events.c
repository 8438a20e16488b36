// Running and waiting, and exact counts beside sampled paths, through every analysis.
#include "data/analysis/callgraph/estimate.h"
#include "data/analysis/compare/compare.h"
#include "data/analysis/filter/apply.h"
#include "data/analysis/findings/hot-path.h"
#include "data/analysis/findings/top-waits.h"
#include "data/analysis/link-order/link-order.h"
#include "data/analysis/merge/merge.h"
#include "data/model/events.h"
#include "data/presentation/columns.h"
#include "data/presentation/units.h"
#include "data/util/error.h"
#include "tests/data/sample.h"

// `parse` and `emit` share `put`. A second thread idles, and calls `put` unseen by the samples.
static TtSession *pool(void) {
    return sample_recording(
        "main 10 0, main;parse 200 0, main;parse;put 50 0, main;emit 100 0, main;emit;put 40 0, "
        "main;emit;write@libc.so.6 0 0, main;emit;write@libc.so.6;sys@libc.so.6 0 300, "
        "idle 0 9000 1",
        ">main 1, main>parse 2, main>emit 3, parse>put 20, emit>put 30, parse>lex 700, "
        "emit>write@libc.so.6 3, >idle 1 1, idle>put 4 1",
        10);
}

static TtSession *filtered(const TtSession *session, TtFilterKind kind, const char *pattern) {
    g_autoptr(TtFilter) filter = tt_filter_new();
    tt_filter_add(filter, kind, pattern);
    return tt_filter_apply(session, filter, NULL, NULL);
}

static char *cell(const TtSession *session, const char *symbol, const char *column) {
    return tt_column_text(tt_columns_find(column, NULL), session, sample_id(session, symbol));
}

static void each_event_has_its_own_times(void) {
    g_autoptr(TtSession) elapsed = pool();
    g_autoptr(TtSession) running = tt_event_select(elapsed, TT_EVENT_RUNNING);
    g_autoptr(TtSession) waiting = tt_event_select(running, TT_EVENT_WAITING);
    assert_functions(running, "main 1 400 10, parse 2 250 200, emit 3 140 100, put 54 90 90, "
                              "lex 700 0 0, write 3 0 0, sys ? 0 0, idle 1 0 0");
    assert_functions(waiting, "main 1 300 0, parse 2 0 0, emit 3 300 0, put 54 0 0, "
                              "lex 700 0 0, write 3 300 0, sys ? 300 300, idle 1 9000 9000");
    g_assert_cmpint(running->total, ==, 400);
    g_assert_cmpint(waiting->total, ==, 9300);
    g_assert_cmpint(elapsed->total, ==, 9700);
    g_assert_true(tt_session_origin(waiting) == elapsed);
}

static void a_missing_event_is_an_error(void) {
    g_autoptr(TtSession) old = sample_paths("main 1 5");
    g_autoptr(GError) error = NULL;
    TtEventId event;
    g_assert_true(tt_event_find(&old->info, "elapsed", &event, NULL));
    g_assert_false(tt_event_find(&old->info, "running", &event, &error));
    g_assert_error(error, TT_ERROR, TT_ERROR_USAGE);
    g_assert_nonnull(strstr(error->message, "only event is “elapsed”"));
    g_assert_cmpint(tt_event_choose(&old->info, NULL, TRUE), ==, TT_EVENT_ELAPSED);
}

static void unsampled_times_are_bounds(void) {
    g_autoptr(TtSession) whole = pool();
    g_autoptr(TtSession) session = tt_event_select(whole, TT_EVENT_RUNNING);
    assert_text(cell(session, "lex", "func"), "<30 ns");
    assert_text(cell(session, "write", "per-call"), "<10 ns");
    assert_text(cell(session, "parse", "waiting-tree"), "<30 ns");
    assert_text(cell(session, "sys", "calls"), "unknown");
    assert_text(tt_units_spent_share(session, 0), "<7.5%");
    // 20 of 40 samples: 1.96 * sqrt(0.25 / 44).
    assert_text(cell(session, "parse", "error"), "14.8%");
}

static void counts_stay_exact_for_a_thread(void) {
    g_autoptr(TtSession) whole = pool();
    g_autoptr(TtSession) session = filtered(whole, TT_FILTER_BY_THREAD, "second");
    assert_functions(session, "idle 1 9000 9000, put 4 0 0");
    assert_edges(session, "idle>put 4");
}

static void a_focus_keeps_the_counts_that_it_can_prove(void) {
    g_autoptr(TtSession) whole = sample_recording(
        "main 0 0, main;a 10 0, main;a;shared 10 0, main;a;shared;leaf 10 0, main;b 10 0",
        ">main 1, main>a 2, main>b 1, a>shared 5, b>shared 7, shared>leaf 12, a>own 9, own>tiny 8",
        10);
    g_autoptr(TtSession) session = filtered(whole, TT_FILTER_BY_FOCUS, "a");
    assert_functions(session, "a 2 30 10, shared 5 20 10, leaf ? 10 10, own 9 0 0, tiny 8 0 0");
    assert_edges(session, "a>shared 5, shared>leaf ?, a>own 9, own>tiny 8");
}

static void an_unsampled_callback_may_be_in_the_focus(void) {
    g_autoptr(TtSession) whole =
        sample_recording("main 0 0, main;a 10 0, main;a;key 10 0",
                         ">main 1, main>a 1, a>key 2, >back 3, back>key 6", 10);
    g_autoptr(TtSession) session = filtered(whole, TT_FILTER_BY_FOCUS, "a");
    assert_functions(session, "a 1 20 10, key ? 10 10");
}

static void folding_moves_counts_to_a_sole_caller(void) {
    g_autoptr(TtSession) whole = pool();
    g_autoptr(TtSession) session = filtered(whole, TT_FILTER_BY_FOLD, "parse");
    assert_edges(session, "main>put 20, main>lex 700, main>emit 3, emit>put 30, emit>write 3, "
                          "write>sys ?, idle>put 4");
    g_autoptr(TtSession) shared = sample_recording("a 0 0, a;via 0 0, a;via;leaf 10 0, a;b 0 0",
                                                   ">a 1, a>b 1, a>via 2, b>via 3, via>leaf 5", 10);
    g_autoptr(TtSession) folded = filtered(shared, TT_FILTER_BY_FOLD, "via");
    assert_functions(folded, "a 1 10 0, b 1 0 0, leaf 5 10 10");
    assert_edges(folded, "a>b 1, a>leaf ?");
}

static gint64 calls_on_path(TtCallTree *tree, const char *path) {
    g_auto(GStrv) steps = g_strsplit(path, ";", -1);
    TtId at = TT_NO_ID;
    for (char **step = steps; *step; step++) {
        if (at != TT_NO_ID)
            tt_call_tree_expand(tree, at);
        TtCallNodes children = tt_call_tree_children(tree, at);
        for (at = children.first;
             tt_call_tree_node(tree, at)->function != sample_id(tree->session, *step); at++)
            g_assert_cmpuint(at + 1, <, children.first + children.count);
    }
    return tt_call_tree_node(tree, at)->calls;
}

static void trees_count_the_paths_that_counts_settle(void) {
    g_autoptr(TtSession) session =
        sample_recording("main 0 0, main;a 0 0, main;a;shared 0 0, main;a;shared;leaf 10 0",
                         ">main 1, main>a 2, main>b 1, a>shared 5, b>shared 7, shared>leaf 12", 10);
    g_autoptr(TtCallTree) down = tt_call_tree_new(session, TT_CALL_TREE_TOP_DOWN, NULL, NULL);
    g_assert_cmpint(calls_on_path(down, "main;a;shared"), ==, 5);
    g_assert_cmpint(calls_on_path(down, "main;a;shared;leaf"), ==, TT_UNKNOWN);
    g_autoptr(TtCallTree) up = tt_call_tree_new(session, TT_CALL_TREE_BOTTOM_UP, NULL, NULL);
    g_assert_cmpint(calls_on_path(up, "shared"), ==, 12);
    g_assert_cmpint(calls_on_path(up, "leaf;shared"), ==, 12);
    g_assert_cmpint(calls_on_path(up, "leaf;shared;a"), ==, TT_UNKNOWN);
}

static void a_counted_edge_has_the_time_that_skips_a_library(void) {
    g_autoptr(TtSession) session = sample_recording(
        "main 0 0, main;qsort 10 0, main;qsort;compare 50 20", ">main 1, main>compare 900", 10);
    g_autoptr(TtCosts) costs = tt_costs_new(session, NULL, NULL);
    TtIds edges = tt_session_callers(session, sample_id(session, "compare"));
    g_assert_cmpuint(edges.count, ==, 2);
    for (guint i = 0; i < edges.count; i++) {
        gboolean counted = tt_session_edge(session, edges.ids[i])->calls == 900;
        g_assert_cmpint(costs->edge_times[edges.ids[i]], ==, 70);
        g_assert_cmpint(costs->edge_waiting[edges.ids[i]], ==, 20);
        g_assert_cmpint(costs->indirect[edges.ids[i]], ==, counted ? 70 : 0);
    }
}

static void calls_within_a_library_are_on_no_counted_edge(void) {
    TtBuilder *builder = sample_recording_draft("main 0 0, main;fopen 0 0, main;fopen;malloc 50 0",
                                                ">main 1, main>fopen 1, main>malloc 9", 10);
    for (TtId id = 1; id <= 2; id++)
        tt_builder_edit_function(builder, id)->flags |= TT_FUNCTION_LIBRARY;
    g_autoptr(TtSession) session = sample_finish(builder);
    g_autoptr(TtCosts) costs = tt_costs_new(session, NULL, NULL);
    assert_edges(session, "main>fopen 1, fopen>malloc ?, main>malloc 9");
    g_assert_cmpint(costs->edge_times[2], ==, 0);
}

static void a_slow_call_takes_the_path_that_has_time_for_it(void) {
    TtBuilder *builder = sample_recording_draft(
        "a 0 0, a;lock 0 10, b 0 0, b;lock 0 900, c 0 0 1, c;lock 0 900 1", ">lock 3", 10);
    g_array_append_vals(
        tt_builder_session(builder)->slow_calls,
        (TtSlowCall[]){{1, 0, TT_NO_ID, 0, 800, FALSE}, {1, 0, TT_NO_ID, 0, 8, FALSE}}, 2);
    g_autoptr(TtSession) session = sample_finish(builder);
    g_assert_cmpuint(g_array_index(session->slow_calls, TtSlowCall, 0).node, ==, 3);
    g_assert_cmpuint(g_array_index(session->slow_calls, TtSlowCall, 1).node, ==, TT_NO_ID);
}

static void the_hot_path_ends_where_samples_are_few(void) {
    g_autoptr(TtSession) session = sample_recording(
        "a 10 0, a;b 1 0, a;b;c 1 0, a;b;c;d 15 0, a;b;e 14 0, a;f 30 0, a;g 30 0", "", 1);
    g_autoptr(TtCallTree) tree = tt_call_tree_new(session, TT_CALL_TREE_TOP_DOWN, NULL, NULL);
    g_autoptr(GArray) path = tt_hot_path(tree, TT_NO_ID);
    g_assert_cmpuint(path->len, ==, 2);
}

static void tail_calls_get_their_frames_back(void) {
    TtBuilder *builder =
        sample_recording_draft("a 0 0, a;b 10 0, a;d 50 20", ">a 1, a>b 5, b>c 5, c>d 5", 10);
    TtId b = sample_function(builder, "b"), c = sample_function(builder, "c");
    tt_builder_add_site(builder, &(TtSite){0, b, "x.c", 1, 5, 10, 0});
    tt_builder_add_site(builder, &(TtSite){0, sample_function(builder, "d"), "x.c", 1, 0, 70, 20});
    tt_builder_add_site(builder, &(TtSite){b, c, "x.c", 2, 5, 0, 0});
    g_autoptr(TtSession) session = sample_finish(builder);
    assert_functions(session, "a 1 80 0, b 5 80 10, c 5 70 0, d 5 70 70");
    assert_edges(session, "a>b 5, b>c 5, c>d 5");
    g_assert_cmpuint(session->sites->len, ==, 2);
    g_assert_cmpint(g_array_index(session->sites, TtSite, 0).time, ==, 80);
    g_assert_cmpint(g_array_index(session->sites, TtSite, 1).time, ==, 70);
}

static void a_tail_call_with_two_ways_stays_as_sampled(void) {
    g_autoptr(TtSession) session =
        sample_recording("a 0 0, a;d 50 0", ">a 1, a>b 5, b>d 5, a>c 4, c>d 4", 10);
    assert_edges(session, "a>b 5, b>d 5, a>c 4, c>d 4, a>d ?");
}

static void link_order_follows_counts_and_not_sampled_time(void) {
    g_autoptr(TtSession) session =
        sample_recording("main 0 0, main;slow 1000000 0, main;brk@libc.so.6 9000 0",
                         ">main 1, main>often 50, main>seldom 2", 1000);
    g_autoptr(GArray) order = tt_link_order(session, TT_ORDER_CLASSIC, NULL, NULL);
    assert_names(session, order, "often main seldom slow");
}

static void waits_are_named_by_the_call_into_the_library(void) {
    g_autoptr(TtSession) session = pool();
    g_autoptr(GArray) waits = tt_top_waits(session, 5);
    g_assert_cmpuint(waits->len, ==, 2);
    const TtWait *second = &g_array_index(waits, TtWait, 1);
    g_assert_cmpuint(second->function, ==, sample_id(session, "write"));
    g_assert_cmpuint(second->caller, ==, sample_id(session, "emit"));
    g_assert_cmpint(second->waiting, ==, 300);
}

static TtSession *sum_of(TtSession *first, TtSession *second) {
    g_autoptr(TtMerger) merger = tt_merger_new();
    g_assert_true(tt_merger_add(merger, first, NULL) && tt_merger_add(merger, second, NULL));
    tt_session_unref(first);
    tt_session_unref(second);
    return tt_merger_take(merger);
}

static void timed_and_sampled_runs_add_up(void) {
    TtBuilder *timed = sample_draft("main 1 100, main;work 4 200, main;rare 1 0");
    tt_builder_session(timed)->info.has_waiting = TRUE;
    tt_builder_session(timed)->info.method = "patch";
    g_autoptr(TtSession) sum =
        sum_of(sample_finish(timed), sample_recording("main 0 0, main;work 100 50",
                                                      ">main 1, main>work 6, main>rare 2", 20));
    g_assert_cmpint(sum->waiting, ==, 50);
    g_assert_false(tt_session_has_path_counts(sum));
    // A quarter of the running time was sampled.
    g_assert_cmpfloat(sum->info.sampling.running_period, ==, 5);
    g_assert_cmpint(sum->info.totals[TT_EVENT_RUNNING].min, ==, 100);
    g_autoptr(TtSession) thread = filtered(sum, TT_FILTER_BY_THREAD, "first");
    assert_functions(thread, "main 2 450 100, work 10 350 350, rare 3 0 0");
}

static void a_sum_with_an_older_run_has_one_event(void) {
    g_autoptr(TtSession) sum = sum_of(pool(), sample_paths("main 1 300"));
    g_assert_false(sum->info.has_waiting);
    g_assert_cmpint(sum->total, ==, 10000);
    g_assert_true(sample_warns(sum, "Running and waiting are added together"));
}

typedef struct {
    int work, sleep, idlers; // Milliseconds, and threads that wait for as long as the run lasts.
} Program;

// Runs that differ by a millisecond, as running time.
static TtSession *record(Program program, int runs) {
    enum { MS = 1000000 };
    g_autoptr(TtMerger) merger = tt_merger_new();
    for (int run = 0; run < runs; run++) {
        gint64 work = (gint64)(program.work + run % 2) * MS, sleep = (gint64)program.sleep * MS;
        gint64 length = 100 * MS + work + sleep;
        g_autofree char *stacks =
            g_strdup_printf("main 100000000 0, main;work %" G_GINT64_FORMAT " %" G_GINT64_FORMAT
                            ", idle 0 %" G_GINT64_FORMAT " 1",
                            work, sleep, length * program.idlers);
        TtBuilder *builder = sample_recording_draft(stacks, ">main 1, main>work 9, >idle 1 1", MS);
        tt_builder_session(builder)->info.elapsed = length;
        g_autoptr(TtSession) session = sample_finish(builder);
        g_assert_true(tt_merger_add(merger, session, NULL));
    }
    g_autoptr(TtSession) sum = tt_merger_take(merger);
    return tt_event_select(sum, TT_EVENT_RUNNING);
}

static TtComparison *compare(Program before, Program after, int runs) {
    g_autoptr(TtSession) old = record(before, runs), new = record(after, runs);
    return tt_compare(old, new, NULL);
}

static TtId row_of(const TtComparison *comparison, const char *symbol) {
    return sample_id(comparison->sessions[TT_AFTER], symbol);
}

static void idle_threads_hide_no_regression(void) {
    g_autoptr(TtComparison) comparison = compare((Program){20, 0, 500}, (Program){60, 0, 500}, 5);
    g_assert_true(tt_comparison_regressed(comparison, row_of(comparison, "work"), 0.05));
    g_assert_false(tt_comparison_waits_longer(comparison, 0.05));
}

static void more_idle_threads_are_no_regression(void) {
    g_autoptr(TtComparison) comparison = compare((Program){20, 0, 8}, (Program){20, 0, 64}, 5);
    g_assert_cmpint(comparison->waiting.verdict, ==, TT_VERDICT_MORE);
    g_assert_false(tt_change_exceeds(&comparison->total, 0.05));
    g_assert_false(tt_comparison_waits_longer(comparison, 0.05));
    g_assert_false(tt_comparison_row_waits_longer(comparison, row_of(comparison, "idle"), 0.05));
}

static void a_new_sleep_is_a_regression(void) {
    g_autoptr(TtComparison) comparison = compare((Program){20, 0, 8}, (Program){20, 50, 8}, 5);
    g_assert_false(tt_change_exceeds(&comparison->total, 0.05));
    g_assert_true(tt_comparison_row_waits_longer(comparison, row_of(comparison, "work"), 0.05));
}

static void a_few_samples_more_are_noise(void) {
    g_autoptr(TtComparison) slight = compare((Program){4, 0, 0}, (Program){8, 0, 0}, 1);
    g_assert_cmpint(tt_comparison_row(slight, row_of(slight, "work"))->func.verdict, ==,
                    TT_VERDICT_NOISE);
    g_autoptr(TtComparison) large = compare((Program){4, 0, 0}, (Program){40, 0, 0}, 1);
    g_assert_true(tt_comparison_regressed(large, row_of(large, "work"), 0.05));
}

static void a_filtered_sum_keeps_its_spread(void) {
    g_autoptr(TtSession) old = record((Program){200, 0, 8}, 6),
                         new = record((Program){300, 0, 8}, 6);
    g_autoptr(TtSession) before = filtered(old, TT_FILTER_BY_FOLD, "work");
    g_autoptr(TtSession) after = filtered(new, TT_FILTER_BY_FOLD, "work");
    assert_text(cell(after, "main", "run-max"), "unknown");
    g_autoptr(TtSession) focused = filtered(new, TT_FILTER_BY_FOCUS, "work");
    assert_text(cell(focused, "work", "run-max"), "301 ms");
    g_autoptr(TtComparison) comparison = tt_compare(before, after, NULL);
    g_assert_cmpint(comparison->total.verdict, ==, TT_VERDICT_MORE);
    g_assert_cmpint(tt_comparison_row(comparison, row_of(comparison, "main"))->func.verdict, ==,
                    TT_VERDICT_MORE);
}

static void an_older_baseline_is_compared_by_its_own_event(void) {
    g_autoptr(TtSession) old = sample_paths("main 1 9700"), whole = pool();
    g_autoptr(TtSession) new = tt_event_select(whole, TT_EVENT_RUNNING);
    g_autoptr(TtComparison) comparison = tt_compare(old, new, NULL);
    g_assert_cmpint(comparison->total.verdict, ==, TT_VERDICT_SAME);
    g_assert_false(comparison->has_waiting);
}

#define ADD(test) g_test_add_func("/events/" #test, test)

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    ADD(each_event_has_its_own_times);
    ADD(a_missing_event_is_an_error);
    ADD(unsampled_times_are_bounds);
    ADD(counts_stay_exact_for_a_thread);
    ADD(a_focus_keeps_the_counts_that_it_can_prove);
    ADD(an_unsampled_callback_may_be_in_the_focus);
    ADD(folding_moves_counts_to_a_sole_caller);
    ADD(trees_count_the_paths_that_counts_settle);
    ADD(a_counted_edge_has_the_time_that_skips_a_library);
    ADD(calls_within_a_library_are_on_no_counted_edge);
    ADD(a_slow_call_takes_the_path_that_has_time_for_it);
    ADD(the_hot_path_ends_where_samples_are_few);
    ADD(tail_calls_get_their_frames_back);
    ADD(a_tail_call_with_two_ways_stays_as_sampled);
    ADD(link_order_follows_counts_and_not_sampled_time);
    ADD(waits_are_named_by_the_call_into_the_library);
    ADD(timed_and_sampled_runs_add_up);
    ADD(a_sum_with_an_older_run_has_one_event);
    ADD(idle_threads_hide_no_regression);
    ADD(more_idle_threads_are_no_regression);
    ADD(a_new_sleep_is_a_regression);
    ADD(a_few_samples_more_are_noise);
    ADD(a_filtered_sum_keeps_its_spread);
    ADD(an_older_baseline_is_compared_by_its_own_event);
    return g_test_run();
}
