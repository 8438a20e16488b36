// Every analysis on a chain a million deep, on nothing, and when cancelled.
#include "data/analysis/callgraph/prune.h"
#include "data/analysis/calltree/flame-layout.h"
#include "data/analysis/filter/apply.h"
#include "data/analysis/findings/hot-path.h"
#include "data/analysis/link-order/link-order.h"
#include "data/model/search.h"
#include "tests/data/sample.h"

enum { DEPTH = 1000 * 1000 };

static void check_trees(const TtSession *session, guint depth) {
    g_autoptr(TtCallTree) down = tt_call_tree_new(session, TT_CALL_TREE_TOP_DOWN, NULL, NULL);
    g_autoptr(TtFlame) flame = tt_flame_new(down, TT_NO_ID, 0, NULL, NULL);
    g_autoptr(GArray) path = tt_hot_path(down, TT_NO_ID);
    g_assert_cmpuint(flame->rows, ==, depth);
    g_assert_cmpuint(path->len, >=, depth - depth / 20);
    g_autoptr(GArray) outline = tt_hot_path_outline(down, 12);
    g_assert_cmpuint(outline->len, <=, 12);
    g_assert_cmpuint(tt_call_tree_counterpart(down, down, depth - 1), ==, depth - 1);
    g_autoptr(TtCallTree) up = tt_call_tree_new(session, TT_CALL_TREE_BOTTOM_UP, NULL, NULL);
    g_assert_cmpuint(up->root_count, ==, depth);
    g_assert_cmpuint(up->nodes->len, <=, 2ULL * depth);
}

static void check_graph(const TtSession *session, guint depth) {
    g_autoptr(TtCosts) costs = tt_costs_new(session, NULL, NULL);
    TtPruneOptions options = {.centre = TT_NO_ID};
    g_autoptr(TtPruned) pruned = tt_prune(session, costs, &options, NULL, NULL);
    g_assert_cmpuint(pruned->hidden_functions, ==, depth - MIN(depth, 50));
    g_autoptr(GArray) classic = tt_link_order(session, TT_ORDER_CLASSIC, NULL, NULL);
    g_autoptr(GArray) cluster = tt_link_order(session, TT_ORDER_CLUSTER, NULL, NULL);
    g_assert_true(classic->len == depth && cluster->len == depth);

    g_autoptr(TtFilter) filter = tt_filter_new();
    filter->lenient = TRUE;
    tt_filter_add(filter, TT_FILTER_BY_FOCUS, "f10");
    tt_filter_add(filter, TT_FILTER_BY_FOLD, "*7");
    g_autoptr(TtSession) filtered = tt_filter_apply(session, filter, NULL, NULL);
    g_assert_cmpint(filtered->total, ==, depth - MIN(depth, 10));
}

static void deep_paths_overflow_nothing(void) {
    g_autoptr(TtSession) session = sample_chain(DEPTH);
    check_trees(session, DEPTH);
    check_graph(session, DEPTH);
}

static void a_deep_cycle_of_counts_overflows_nothing(void) {
    TtBuilder *builder = tt_builder_new(TT_UNIT_TICKS);
    for (TtId id = 0; id < DEPTH; id++) {
        char name[16];
        g_snprintf(name, sizeof name, "f%u", id);
        TtFunction *function =
            tt_builder_edit_function(builder, tt_builder_function(builder, name, TT_NO_ID, NULL));
        function->calls = function->func = 1;
        function->tree = DEPTH - id;
        tt_builder_add_edge(builder, id, (id + 1) % DEPTH, 1, TT_UNKNOWN);
    }
    g_autoptr(TtSession) session = tt_builder_finish(builder);
    check_trees(session, DEPTH);
    check_graph(session, DEPTH);
}

static void an_empty_session_gives_empty_results(void) {
    g_autoptr(TtSession) session = sample_chain(0);
    check_trees(session, 0);
    check_graph(session, 0);
}

static void cancelling_gives_no_result(void) {
    g_autoptr(TtSession) log = sample_counts("main 1 2 1, a 1 1 1, main>a 1");
    g_autoptr(TtFilter) filter = tt_filter_new();
    filter->grouping = TT_GROUP_FILE;
    g_autoptr(GCancellable) cancelled = g_cancellable_new();
    g_cancellable_cancel(cancelled);
    g_autoptr(GError) error = NULL;
    g_assert_null(tt_filter_apply(log, filter, cancelled, &error));
    g_assert_error(error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
    g_assert_null(tt_estimate_paths(log, cancelled, NULL));
    g_assert_null(tt_call_tree_new(log, TT_CALL_TREE_BOTTOM_UP, cancelled, NULL));
    g_assert_null(tt_link_order(log, TT_ORDER_CLASSIC, cancelled, NULL));
    g_assert_null(tt_search_functions(log, "a", cancelled, NULL));
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/extremes/deep-paths-overflow-nothing", deep_paths_overflow_nothing);
    g_test_add_func("/extremes/a-deep-cycle-of-counts-overflows-nothing",
                    a_deep_cycle_of_counts_overflows_nothing);
    g_test_add_func("/extremes/an-empty-session-gives-empty-results",
                    an_empty_session_gives_empty_results);
    g_test_add_func("/extremes/cancelling-gives-no-result", cancelling_gives_no_result);
    return g_test_run();
}
