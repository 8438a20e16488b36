// Call trees, flame graphs and the hot path.
#include "data/analysis/calltree/flame-layout.h"
#include "data/analysis/findings/hot-path.h"
#include "tests/data/sample.h"

static const char program[] = "main 1 10, main;a 1 10, main;a;leaf 3 20, main;b 1 0, main;b;leaf 4 "
                              "40, main 1 0 1, main;b 2 20 1";

static void assert_tree(const TtCallTree *tree, const char *expected) {
    g_autoptr(GString) text = g_string_new(NULL);
    for (TtId id = 0; id < tree->nodes->len; id++) {
        const TtCallNode *node = tt_call_tree_node(tree, id);
        g_string_append_printf(text, "%s%d:%s %d %d", id ? ", " : "", (int)node->parent,
                               tt_session_function(tree->session, node->function)->symbol,
                               (int)node->calls, (int)node->tree);
    }
    g_assert_cmpstr(text->str, ==, expected);
}

static TtCallTree *tree_of(const char *paths, TtCallTreeDirection direction) {
    g_autoptr(TtSession) session = sample_paths(paths);
    return tt_call_tree_new(session, direction, NULL, NULL);
}

static void top_down_merges_threads(void) {
    g_autoptr(TtCallTree) tree = tree_of(program, TT_CALL_TREE_TOP_DOWN);
    assert_tree(tree, "-1:main 2 100, 0:b 3 60, 0:a 1 30, 1:leaf 4 40, 2:leaf 3 20");
    g_assert_false(tree->estimated);
    g_assert_cmpuint(tt_call_tree_reach(tree, sample_id(tree->session, "leaf")), ==, 3);
    g_autoptr(TtCallTree) later = tree_of("main 1 1, main;a 1 9", TT_CALL_TREE_TOP_DOWN);
    g_assert_cmpuint(tt_call_tree_counterpart(later, tree, 4), ==, 1);
}

static void bottom_up_splits_func_time_by_caller(void) {
    g_autoptr(TtCallTree) tree = tree_of(program, TT_CALL_TREE_BOTTOM_UP);
    assert_tree(tree, "-1:leaf 7 60, -1:b 3 20, -1:main 2 10, -1:a 1 10, 0:b 4 40, 0:a 3 20, "
                      "4:main 4 40, 1:main 3 20, 5:main 3 20, 3:main 1 10");
}

static void flames_zoom_and_are_hit(void) {
    g_autoptr(TtCallTree) tree = tree_of(program, TT_CALL_TREE_TOP_DOWN);
    g_autoptr(TtFlame) flame = tt_flame_new(tree, TT_NO_ID, 0.25, NULL, NULL);
    g_assert_cmpuint(flame->rows, ==, 3);
    g_assert_cmpuint(tt_flame_hit(flame, 1, 0.29)->node, ==, 2); // By name, not by width.
    g_assert_cmpuint(tt_flame_hit(flame, 1, 0.31)->node, ==, 1);
    g_assert_null(tt_flame_hit(flame, 1, 0.95));
    g_assert_null(tt_flame_hit(flame, 2, 0.1)); // Too narrow.
    g_assert_null(tt_flame_hit(flame, 1, -0.1));
    g_assert_cmpuint(tt_flame_row_start(flame, 2), ==, 3);

    g_autoptr(TtFlame) zoomed = tt_flame_new(tree, 2, 0.25, NULL, NULL);
    g_assert_cmpuint(tt_flame_hit(zoomed, 1, 0.1)->node, ==, 2);
    g_assert_cmpfloat_with_epsilon(tt_flame_hit(zoomed, 2, 0.1)->width, 2.0 / 3, 1e-9);
    g_assert_cmpint(tt_flame_matched_time(tree->session, (const guint8[]){0, 1, 1, 0}, NULL), ==,
                    70);
}

static void hot_path_ends_where_the_time_stays(void) {
    g_autoptr(TtCallTree) tree = tree_of("_start;__libc_start_main;main;small 1 30, "
                                         "_start;__libc_start_main;main;big 1 50, "
                                         "_start;__libc_start_main;main;big;tiny 1 20",
                                         TT_CALL_TREE_TOP_DOWN);
    g_autoptr(GArray) path = tt_hot_path(tree, TT_NO_ID);
    for (guint i = 0; i < path->len; i++)
        g_array_index(path, TtId, i) =
            tt_call_tree_node(tree, g_array_index(path, TtId, i))->function;
    assert_names(tree->session, path, "_start __libc_start_main main big");
    g_autoptr(GArray) two = tt_top_functions(tree->session, 2);
    g_autoptr(GArray) all = tt_top_functions(tree->session, 10);
    assert_names(tree->session, two, "big small");
    assert_names(tree->session, all, "big small tiny");
}

// Takes `made`.
static void assert_sums(TtCallTree *made) {
    g_autoptr(TtCallTree) tree = made;
    gint64 total = 0;
    for (TtId id = 0; id < tree->nodes->len; id++) {
        tt_call_tree_expand(tree, id);
        const TtCallNode *node = tt_call_tree_node(tree, id);
        gint64 sum = node->func;
        for (guint32 i = 0; i < node->child_count; i++)
            sum += tt_call_tree_node(tree, node->first_child + i)->tree;
        g_assert_cmpint(sum, ==, node->tree);
        total += node->func;
    }
    g_assert_cmpint(total, ==, tree->session->total);
    g_autoptr(TtFlame) flame = tt_flame_new(tree, TT_NO_ID, 1e-6, NULL, NULL);
    for (guint i = 0; i < flame->boxes->len; i++) {
        const TtFlameBox *box = &g_array_index(flame->boxes, TtFlameBox, i);
        g_assert_true(tt_flame_hit(flame, box->row, box->start + box->width / 2) == box);
    }
}

static void random_trees_sum_to_the_total(void) {
    for (guint32 seed = 0; seed < 200; seed++) {
        g_autoptr(TtSession) session = sample_random(seed);
        g_autoptr(TtSession) log = sample_without_paths(session);
        for (TtCallTreeDirection way = 0; way <= TT_CALL_TREE_BOTTOM_UP; way++) {
            assert_sums(tt_call_tree_new(seed % 2 ? session : log, way, NULL, NULL));
            assert_sums(tt_call_tree_explore(log, way, NULL, NULL));
        }
    }
}

static void counts_are_explored_both_ways(void) {
    // `copy` gives 900 to a and 100 to b, and `raw` follows it.
    g_autoptr(TtSession) log =
        sample_counts("main 1 1030 10, a 1 910 10, b 4 110 10, copy 20 1000 600, raw 40 400 400, "
                      "a>copy 10, b>copy 10, main>a 1, main>b 1, b>b 3, copy>raw 40");
    g_autoptr(TtCallTree) down = tt_call_tree_explore(log, TT_CALL_TREE_TOP_DOWN, NULL, NULL);
    g_assert_true(down->estimated);
    assert_tree(down, "-1:main 1 1030, 0:a 1 910, 0:b 4 110, 1:copy 10 900, 3:raw 36 360, "
                      "2:copy 10 100, 5:raw 4 40");
    g_autoptr(TtCallTree) up = tt_call_tree_explore(log, TT_CALL_TREE_BOTTOM_UP, NULL, NULL);
    TtCallNodes callers = tt_call_tree_children(up, tt_call_tree_reach(up, sample_id(log, "copy")));
    g_assert_cmpuint(callers.count, ==, 2);
    g_assert_cmpint(tt_call_tree_node(up, callers.first)->tree, ==, 540);
    g_assert_cmpint(tt_call_tree_node(up, callers.first + 1)->calls, ==, 10);
    // b's 110, and the 360 of raw's that lie below a.
    g_assert_cmpint(tt_flame_matched_time(log, (const guint8[]){0, 0, 1, 0, 1}, NULL), ==, 470);
}

static void any_of_exponentially_many_paths_can_be_reached(void) {
    enum { LAYERS = 40 };
    g_autoptr(GString) rows = g_string_new("rare 1 ? 0, f39_0>rare 1");
    for (int layer = 0; layer < LAYERS; layer++)
        for (int i = 0; i < 2; i++) {
            g_string_append_printf(rows, ", f%d_%d 30 ? 1000000000000", layer, i);
            for (int k = 0; k < 2 && layer > 0; k++)
                g_string_append_printf(rows, ", f%d_%d>f%d_%d %d", layer - 1, k, layer, i, 10 << k);
        }
    g_autoptr(TtSession) log = sample_counts(rows->str);
    g_autoptr(TtCallTree) tree = tt_call_tree_explore(log, TT_CALL_TREE_TOP_DOWN, NULL, NULL);
    g_assert_cmpuint(tree->nodes->len, <, 30000);
    TtId rare = tt_call_tree_reach(tree, sample_id(log, "rare"));
    g_assert_cmpuint(tt_call_tree_node(tree, rare)->depth, ==, LAYERS);
    // The heavier caller is the second of each layer.
    TtId above = tt_call_tree_node(tree, tt_call_tree_node(tree, rare)->parent)->parent;
    g_assert_cmpuint(tt_call_tree_node(tree, above)->function, ==, sample_id(log, "f38_1"));
    g_autoptr(TtCallTree) later = tt_call_tree_explore(log, TT_CALL_TREE_TOP_DOWN, NULL, NULL);
    TtId again = tt_call_tree_counterpart(later, tree, rare);
    g_assert_cmpuint(tt_call_tree_node(later, again)->depth, ==, LAYERS);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/trees/top-down-merges-threads", top_down_merges_threads);
    g_test_add_func("/trees/bottom-up-splits-func-time-by-caller",
                    bottom_up_splits_func_time_by_caller);
    g_test_add_func("/trees/flames-zoom-and-are-hit", flames_zoom_and_are_hit);
    g_test_add_func("/trees/hot-path-collapses-wrappers", hot_path_ends_where_the_time_stays);
    g_test_add_func("/trees/random-trees-sum-to-the-total", random_trees_sum_to_the_total);
    g_test_add_func("/trees/counts-are-explored-both-ways", counts_are_explored_both_ways);
    g_test_add_func("/trees/any-of-exponentially-many-paths-can-be-reached",
                    any_of_exponentially_many_paths_can_be_reached);
    return g_test_run();
}
