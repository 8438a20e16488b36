// Pruning the call graph, and ordering it for the linker.
#include "data/analysis/callgraph/prune.h"
#include "data/analysis/link-order/link-order.h"
#include "data/formats/common/codecs.h"
#include "tests/data/sample.h"

static void assert_pruned(const TtSession *session, TtPruneOptions options, const char *expected) {
    g_autoptr(TtCosts) costs = tt_costs_new(session, NULL, NULL);
    g_autoptr(TtPruned) pruned = tt_prune(session, costs, &options, NULL, NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < pruned->nodes->len; i++) {
        const TtPrunedNode *node = &g_array_index(pruned->nodes, TtPrunedNode, i);
        g_string_append_printf(text, "%s%s", i ? " " : "",
                               tt_session_function(session, node->function)->symbol);
        if (node->kind != TT_PRUNED_FUNCTION)
            g_string_append_printf(text, "%c%u", node->kind == TT_PRUNED_MORE_CALLERS ? '<' : '>',
                                   node->hidden);
    }
    g_assert_cmpstr(text->str, ==, expected);
}

static void pruning_follows_depth_cost_and_expansions(void) {
    g_autoptr(TtSession) session = sample_paths(
        "main;up;hub;big;deep 1 900, main;up;hub;mid 1 90, main;up;hub;x 1 6, main;up;hub;y 1 4");
    TtId hub = sample_id(session, "hub");
    const TtExpansion more = {hub, TT_PRUNED_MORE_CALLEES};
    assert_pruned(session, (TtPruneOptions){hub, 1, 1, 0.05, 0, 0, NULL, 0, FALSE},
                  "hub big up mid hub>2 big>1 up<1");
    assert_pruned(session, (TtPruneOptions){hub, 0, 2, 0.05, 0, 0, &more, 1, FALSE},
                  "hub big deep mid x y hub<1");
    assert_pruned(session, (TtPruneOptions){hub, 1, 1, 0.05, 0, 0, NULL, 0, TRUE},
                  "hub big up mid hub>2 big>1");
}

// Each arrow is "from>to:calls", with a slash before the number of functions that it skips.
static void assert_outline(const TtSession *session, guint count, const char *expected) {
    g_autoptr(TtCosts) costs = tt_costs_new(session, NULL, NULL);
    TtPruneOptions options = {
        .centre = TT_NO_ID, .min_share = 0.01, .max_nodes = count, .compact = TRUE};
    g_autoptr(TtPruned) pruned = tt_prune(session, costs, &options, NULL, NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < pruned->edges->len; i++) {
        const TtPrunedEdge *edge = &g_array_index(pruned->edges, TtPrunedEdge, i);
        for (int end = 0; end < 2; end++) {
            const TtPrunedNode *node =
                &g_array_index(pruned->nodes, TtPrunedNode, end ? edge->to : edge->from);
            g_string_append(text, end ? ">" : i ? " " : "");
            g_string_append(text, node->kind == TT_PRUNED_FUNCTION
                                      ? tt_session_function(session, node->function)->symbol
                                  : node->kind == TT_PRUNED_START ? "start"
                                                                  : "more");
        }
        if (edge->calls != TT_UNKNOWN)
            g_string_append_printf(text, ":%d", (int)edge->calls);
        if (edge->skipped)
            g_string_append_printf(text, "/%u", edge->skipped);
    }
    g_assert_cmpstr(text->str, ==, expected);
}

static void wrappers_become_one_arrow_and_threads_share_a_start(void) {
    g_autoptr(TtSession) session = sample_paths(
        "boot 1 0, boot;main 1 100, boot;main;a 1 0, boot;main;a;b 1 0, boot;main;a;b;work 7 600, "
        "thread 1 0, thread;serve 1 300");
    assert_outline(session, 10, "main>work:7/2 start>main start>serve");
}

static void a_function_keeps_the_way_in_of_its_time_and_that_of_its_calls(void) {
    g_autoptr(TtSession) session =
        sample_paths("main 1 100, main;copy 2 800, main;parse 1 100, main;parse;word 5 1, "
                     "main;parse;word;copy 600000 5");
    assert_outline(session, 3, "main>copy:2 main>parse:1 parse>copy:600000/1");
}

static guint part_of(const guint *parts, guint node) {
    while (parts[node] != node)
        node = parts[node];
    return node;
}

static void random_graphs_keep_to_the_budget_and_have_no_islands(void) {
    for (guint32 seed = 0; seed < 200; seed++) {
        g_autoptr(TtSession) session = sample_random(seed);
        g_autoptr(TtCosts) costs = tt_costs_new(session, NULL, NULL);
        TtPruneOptions options = {.centre = TT_NO_ID, .max_nodes = 8, .compact = TRUE};
        g_autoptr(TtPruned) pruned = tt_prune(session, costs, &options, NULL, NULL);
        g_assert_cmpuint(session->functions->len - pruned->hidden_functions, ==,
                         MIN(session->functions->len, 8));
        g_autofree guint *parts = g_new0(guint, pruned->nodes->len);
        for (guint i = 0; i < pruned->nodes->len; i++)
            parts[i] = i;
        for (guint i = 0; i < pruned->edges->len; i++) {
            const TtPrunedEdge *edge = &g_array_index(pruned->edges, TtPrunedEdge, i);
            g_assert_cmpuint(MAX(edge->from, edge->to), <, pruned->nodes->len);
            parts[part_of(parts, edge->from)] = part_of(parts, edge->to);
        }
        for (guint i = 0; i < pruned->nodes->len; i++)
            g_assert_cmpuint(part_of(parts, i), ==, part_of(parts, 0));
    }
}

static void classic_order_keeps_to_its_threshold(void) {
    // From hub, a has the threshold 50, which lets it take near (60) and not far (5).
    g_autoptr(TtSession) session =
        sample_counts("hub 500 0 0, a 100 0 0, c 50 0 0, b 50 0 0, near 60 0 0, far 5 0 0, "
                      "hub>a 100, hub>c 50, hub>b 50, a>near 60, a>far 5");
    g_autoptr(GArray) order = tt_link_order(session, TT_ORDER_CLASSIC, NULL, NULL);
    assert_names(session, order, "hub a near b c far");
}

static void clustering_packs_hot_code_and_saves_pages(void) {
    TtBuilder *builder = sample_draft("main 1 0, main;bulk 1 1, main;loop 900 900, "
                                      "main;loop;leaf 1000 1000, main;loop;memcpy 5000 5000");
    const guint32 sizes[] = {64, 8192, 64, 64, 64};
    for (TtId id = 0; id < G_N_ELEMENTS(sizes); id++) {
        tt_builder_edit_function(builder, id)->size = sizes[id];
        tt_builder_edit_function(builder, id)->address = 0x10000 * (id + 1ULL);
    }
    tt_builder_edit_function(builder, 4)->flags |= TT_FUNCTION_LIBRARY;
    g_autoptr(TtSession) session = sample_finish(builder);
    g_autoptr(GArray) order = tt_link_order(session, TT_ORDER_CLUSTER, NULL, NULL);
    assert_names(session, order, "main loop leaf bulk");
    TtOrderPages pages = tt_link_order_pages(session, order);
    g_assert_cmpmem(&pages, sizeof pages, (&(TtOrderPages){5, 3, 2, 1}), sizeof pages);
}

static void random_orders_hold_each_function_once(void) {
    guint count;
    const TtOrderAlgorithm *algorithms = tt_link_order_algorithms(&count);
    for (guint32 seed = 0; seed < 200; seed++) {
        g_autoptr(TtSession) session = sample_random(seed);
        g_autoptr(GArray) order = tt_link_order(session, algorithms[seed % count].name, NULL, NULL);
        guint32 seen = 0;
        for (guint i = 0; i < order->len; i++)
            seen |= 1U << g_array_index(order, TtId, i);
        g_assert_cmpuint(order->len, ==, session->functions->len);
        g_assert_cmpuint(seen, ==, (1U << order->len) - 1);
        g_assert_cmpint(tt_link_order_pages(session, order).before, ==, TT_UNKNOWN);
    }
}

static void assert_written(const TtSession *session, TtWriter *write, const char *expected) {
    g_autofree char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    g_assert_true(write(session, out, &(TtWriteOptions){0}, NULL));
    g_assert_cmpint(fclose(out), ==, 0);
    g_assert_cmpstr(text, ==, expected);
}

static void a_hooks_recording_orders_the_clones_too(void) {
    TtBuilder *builder = sample_draft("f 9 9, hot 1 1");
    tt_builder_session(builder)->info.method = tt_builder_intern(builder, "hooks");
    tt_builder_edit_function(builder, 0)->flags |= TT_FUNCTION_LOCAL;
    g_autoptr(TtSession) session = sample_finish(builder);
    assert_written(session, tt_symbol_order_write,
                   "f\nf.part.0\nf.constprop.0\nf.isra.0\nf.constprop.0.isra.0\nhot\nhot.part.0\n");
    assert_written(session, tt_section_order_write,
                   ".text.f\n.text.f.*\n.text.hot.f\n.text.hot.f.*\n.text.startup.f\n.text.exit.f\n"
                   ".text.hot\n.text.hot.hot\n.text.startup.hot\n.text.exit.hot\n"
                   ".text.unlikely.f\n.text.unlikely.hot\n");
}

static void flags_quote_the_path(void) {
    g_autofree char *flags = tt_link_order_flags("linker-script", "a,b c");
    g_assert_cmpstr(flags, ==, "-ffunction-sections -fuse-ld=bfd -Xlinker --script='a,b c'");
    g_assert_null(tt_link_order_flags("trace-def", "trace.def"));
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/graph/pruning-follows-depth-cost-and-expansions",
                    pruning_follows_depth_cost_and_expansions);
    g_test_add_func("/graph/random-graphs-keep-to-the-budget-and-have-no-islands",
                    random_graphs_keep_to_the_budget_and_have_no_islands);
    g_test_add_func("/graph/wrappers-become-one-arrow-and-threads-share-a-start",
                    wrappers_become_one_arrow_and_threads_share_a_start);
    g_test_add_func("/graph/a-function-keeps-the-way-in-of-its-time-and-that-of-its-calls",
                    a_function_keeps_the_way_in_of_its_time_and_that_of_its_calls);
    g_test_add_func("/graph/classic-order-keeps-to-its-threshold",
                    classic_order_keeps_to_its_threshold);
    g_test_add_func("/graph/clustering-packs-hot-code-and-saves-pages",
                    clustering_packs_hot_code_and_saves_pages);
    g_test_add_func("/graph/random-orders-hold-each-function-once",
                    random_orders_hold_each_function_once);
    g_test_add_func("/graph/flags-quote-the-path", flags_quote_the_path);
    g_test_add_func("/graph/a-hooks-recording-orders-the-clones-too",
                    a_hooks_recording_orders_the_clones_too);
    return g_test_run();
}
