// Call trees, flame graphs and the hot path.
#include "data/analysis/flame.h"
#include "data/analysis/hot-path.h"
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
    g_assert_cmpuint(tt_call_tree_heaviest(tree, sample_id(tree->session, "leaf")), ==, 3);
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
    g_assert_cmpuint(tt_flame_hit(flame, 1, 0.59)->node, ==, 1);
    g_assert_cmpuint(tt_flame_hit(flame, 1, 0.61)->node, ==, 2);
    g_assert_null(tt_flame_hit(flame, 1, 0.95));
    g_assert_null(tt_flame_hit(flame, 2, 0.7)); // Too narrow.
    g_assert_null(tt_flame_hit(flame, 1, -0.1));
    g_assert_cmpuint(tt_flame_row_start(flame, 2), ==, 3);

    g_autoptr(TtFlame) zoomed = tt_flame_new(tree, 2, 0.25, NULL, NULL);
    g_assert_cmpuint(tt_flame_hit(zoomed, 1, 0.1)->node, ==, 2);
    g_assert_cmpfloat_with_epsilon(tt_flame_hit(zoomed, 2, 0.1)->width, 2.0 / 3, 1e-9);
    g_assert_cmpint(tt_flame_matched_time(tree, (const guint8[]){0, 1, 1, 0}), ==, 70);
}

static void hot_path_collapses_wrappers(void) {
    g_autoptr(TtCallTree) tree = tree_of("_start;__libc_start_main;main;small 1 30, "
                                         "_start;__libc_start_main;main;big 1 50, "
                                         "_start;__libc_start_main;main;big;tiny 1 20",
                                         TT_CALL_TREE_TOP_DOWN);
    g_autoptr(GArray) path = tt_hot_path(tree, TT_NO_ID);
    g_assert_cmpuint(tt_hot_path_wrappers(tree, path), ==, 2);
    for (guint i = 0; i < path->len; i++)
        g_array_index(path, TtId, i) =
            tt_call_tree_node(tree, g_array_index(path, TtId, i))->function;
    assert_names(tree->session, path, "_start __libc_start_main main big");
    g_autoptr(GArray) two = tt_top_functions(tree->session, 2);
    g_autoptr(GArray) all = tt_top_functions(tree->session, 10);
    assert_names(tree->session, two, "big small");
    assert_names(tree->session, all, "big small tiny");
}

static void assert_sums(const TtSession *session, TtCallTreeDirection direction) {
    g_autoptr(TtCallTree) tree = tt_call_tree_new(session, direction, NULL, NULL);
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
    g_assert_cmpint(total, ==, session->total);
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
        assert_sums(seed % 2 ? session : log, TT_CALL_TREE_TOP_DOWN);
        assert_sums(seed % 2 ? session : log, TT_CALL_TREE_BOTTOM_UP);
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/trees/top-down-merges-threads", top_down_merges_threads);
    g_test_add_func("/trees/bottom-up-splits-func-time-by-caller",
                    bottom_up_splits_func_time_by_caller);
    g_test_add_func("/trees/flames-zoom-and-are-hit", flames_zoom_and_are_hit);
    g_test_add_func("/trees/hot-path-collapses-wrappers", hot_path_collapses_wrappers);
    g_test_add_func("/trees/random-trees-sum-to-the-total", random_trees_sum_to_the_total);
    return g_test_run();
}
