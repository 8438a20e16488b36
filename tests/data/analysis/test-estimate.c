// Edge times and call paths for sources with only counts.
#include "data/analysis/callgraph/contexts.h"
#include "data/analysis/callgraph/estimate.h"
#include "tests/data/sample.h"

static void tree_times_tell_cheap_calls_from_dear(void) {
    // By counts alone, both callers would get 500.
    g_autoptr(TtSession) session =
        sample_counts("main 1 1030 10, a 1 910 10, b 1 110 10, copy 20 1000 1000, "
                      "a>copy 10, b>copy 10, main>a 1, main>b 1");
    g_autoptr(TtCosts) costs = tt_costs_new(session, NULL, NULL);
    g_assert_true(costs->estimated);
    g_assert_cmpint(costs->edge_times[0], ==, 900);
    g_assert_cmpint(costs->edge_times[1], ==, 100);
}

static void counts_decide_without_tree_times(void) {
    g_autoptr(TtSession) session =
        sample_counts("a 1 ? 1, b 1 ? 2, copy 4 ? 100, a>copy 3, b>copy 1");
    g_autoptr(TtCosts) costs = tt_costs_new(session, NULL, NULL);
    g_assert_cmpint(costs->trees[0], ==, 76);
    g_assert_cmpint(costs->trees[1], ==, 27);
}

static void measured_times_are_kept(void) {
    g_autoptr(TtSession) session = sample_paths("main 1 1, main;a 1 7");
    g_autoptr(TtCosts) costs = tt_costs_new(session, NULL, NULL);
    g_autoptr(TtSession) same = tt_estimate_paths(session, NULL, NULL);
    g_assert_false(costs->estimated);
    g_assert_cmpint(costs->edge_times[0], ==, 7);
    g_assert_true(same == session);
}

static void odd_logs_keep_their_time(void) {
    static const struct {
        const char *rows;
        gint64 root;
    } logs[] = {
        {"main 1 0 0, work 1 50 50, main>work 1", 50},               // Left by exit().
        {"main 1 40 -10, work 1 50 50, main>work 1", 50},            // Negative.
        {"main 1 60 10, fib 9 4000 50, main>fib 1, fib>fib 8", 60},  // Inflated.
        {"a 5 30 10, b 5 20 20, a>b 5, b>a 5", 30},                  // Without a root.
        {"main 1 7 1, a 3 6 2, b 2 5 4, main>a 1, a>b 2, b>a 2", 7}, // Mutual recursion.
        {"main 1 9223372036854775807 0, a 1 1 9223372036854775807, main>a -5", G_MAXINT64},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(logs); i++) {
        g_autoptr(TtSession) session = sample_counts(logs[i].rows);
        g_autoptr(TtSession) paths = tt_estimate_paths(session, NULL, NULL);
        g_assert_true(paths->info.paths_estimated);
        g_assert_cmpuint(tt_session_children(paths, TT_NO_ID).count, ==, 1);
        g_assert_cmpuint(tt_session_node(paths, 0)->function, ==, 0);
        g_assert_cmpint(tt_session_node(paths, 0)->tree, ==, logs[i].root);
    }
}

static void exponential_paths_stay_bounded(void) {
    enum { LAYERS = 60 };
    g_autoptr(GString) rows = g_string_new("end 1 ? 0");
    for (int layer = 0; layer < LAYERS; layer++) {
        for (int i = 0; i < 2; i++) {
            g_string_append_printf(rows, ", f%d_%d 2000000000 ? 1000000000", layer, i);
            for (int k = 0; k < 2 && layer > 0; k++)
                g_string_append_printf(rows, ", f%d_%d>f%d_%d 1000000000", layer - 1, k, layer, i);
        }
    }
    g_autoptr(TtSession) session = sample_counts(rows->str);
    g_autoptr(TtSession) paths = tt_estimate_paths(session, NULL, NULL);
    g_assert_cmpuint(paths->nodes->len, <=, TT_CONTEXTS_EXTRA + session->edges->len + 3);
    gint64 total = 0;
    for (TtId id = 0; id < paths->nodes->len; id++)
        total += tt_session_node(paths, id)->func;
    g_assert_cmpint(total, ==, 120000000000);
}

static void random_logs_keep_their_figures(void) {
    for (guint32 seed = 0; seed < 300; seed++) {
        g_autoptr(TtSession) truth = sample_random(seed);
        g_autoptr(TtSession) log = sample_without_paths(truth);
        g_autoptr(TtSession) paths = tt_estimate_paths(log, NULL, NULL);
        assert_consistent(paths);
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/estimate/tree-times-tell-cheap-calls-from-dear",
                    tree_times_tell_cheap_calls_from_dear);
    g_test_add_func("/estimate/counts-decide-without-tree-times", counts_decide_without_tree_times);
    g_test_add_func("/estimate/measured-times-are-kept", measured_times_are_kept);
    g_test_add_func("/estimate/odd-logs-keep-their-time", odd_logs_keep_their_time);
    g_test_add_func("/estimate/exponential-paths-stay-bounded", exponential_paths_stay_bounded);
    g_test_add_func("/estimate/random-logs-keep-their-figures", random_logs_keep_their_figures);
    return g_test_run();
}
