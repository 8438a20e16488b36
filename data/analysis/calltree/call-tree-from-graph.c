// Grows a call tree straight from a call graph, by the shares in which time flows through it.
//
// A graph has exponentially many paths. Here a node is a function and the fraction of it that lies
// on this path, which is all that its children follow from, so only what is looked at is made.
#include "data/analysis/calltree/call-tree-private.h"

#include "data/analysis/callgraph/time-shares.h"
#include "data/model/priority-queue.h"

enum { EAGER_NODES = 20 * 1000 };

typedef struct {
    TtCallTreeGrowth head;
    const TtTimeShares *split; // The tree's session keeps it.
    GArray *fractions;         // By node: a double. Only top-down does it matter.
    gint64 *recursive_calls;   // By function; only top-down.
} Growth;

static Growth *growth_of(const TtCallTree *tree) {
    return (Growth *)tree->growth;
}

static gboolean is_top_down(const TtCallTree *tree) {
    return tree->direction == TT_CALL_TREE_TOP_DOWN;
}

static TtIds onward_edges(const TtCallTree *tree, TtId function) {
    return (is_top_down(tree) ? tt_session_callees : tt_session_callers)(tree->session, function);
}

static gboolean goes_on(const TtCallTree *tree, TtId function) {
    TtIds edges = onward_edges(tree, function);
    for (guint i = 0; i < edges.count; i++)
        if (growth_of(tree)->split->shares[edges.ids[i]] > 0)
            return TRUE;
    return FALSE;
}

// A path that is shown was taken at least once.
static gint64 part_of_calls(gint64 calls, double fraction) {
    return calls > 0 ? MAX(tt_time_shares_part(calls, fraction), 1)
                     : tt_time_shares_part(calls, fraction);
}

// The calls of a function that no edge accounts for.
static gint64 calls_as_root(const TtSession *session, TtId function) {
    gint64 calls = tt_session_function(session, function)->calls;
    TtIds edges = tt_session_callers(session, function);
    for (guint i = 0; i < edges.count; i++) {
        gint64 count = tt_session_edge(session, edges.ids[i])->calls;
        calls = tt_figure_add(calls, count == TT_UNKNOWN ? count : -count);
    }
    return tt_time_shares_part(calls, 1);
}

static gint64 *count_recursion(const TtSession *session, const TtTimeShares *split) {
    gint64 *calls = g_new0(gint64, (gsize)session->functions->len + 1);
    for (TtId id = 0; id < session->edges->len; id++) {
        const TtEdge *edge = tt_session_edge(session, id);
        if (split->shares[id] == 0)
            calls[edge->callee] = tt_figure_add(calls[edge->callee], edge->calls);
    }
    return calls;
}

// Top-down, `entries` are the calls by which the path enters the function. Bottom-up they are all.
static void add_node(TtCallTree *tree, TtCallNode node, double fraction, gint64 entries) {
    const TtTimeShares *split = growth_of(tree)->split;
    node.pending = goes_on(tree, node.function);
    node.calls = entries;
    double own = split->root_shares[node.function];
    if (is_top_down(tree)) {
        double func = tt_weight(tt_session_function(tree->session, node.function)->func);
        own = func > 0 ? func / split->trees[node.function] : 0;
        node.calls = tt_figure_add(
            entries,
            tt_time_shares_part(growth_of(tree)->recursive_calls[node.function], fraction));
    }
    node.func = node.pending ? tt_time_shares_part(node.tree, own) : node.tree;
    // Until the siblings are sorted, a node carries the index of its fraction.
    node.first_child = growth_of(tree)->fractions->len;
    g_array_append_val(growth_of(tree)->fractions, fraction);
    g_array_append_val(tree->nodes, node);
}

static void sort_from(TtCallTree *tree, TtId first) {
    guint count = tree->nodes->len - first;
    if (count == 0)
        return;
    double *fractions = &g_array_index(growth_of(tree)->fractions, double, first);
    g_autofree double *unsorted = g_memdup2(fractions, count * sizeof *fractions);
    tt_call_tree_sort_from(tree, first);
    for (guint i = 0; i < count; i++) {
        TtCallNode *node = tt_call_tree_edit(tree, first + i);
        fractions[i] = unsorted[node->first_child - first];
        node->first_child = 0;
    }
}

static double weight_of(const TtCallTree *tree, TtId edge) {
    const TtTimeShares *split = growth_of(tree)->split;
    TtId callee = tt_session_edge(tree->session, edge)->callee;
    return split->shares[edge] * (is_top_down(tree) ? split->trees[callee] : 1);
}

static void add_children(TtCallTree *tree, TtId id) {
    const double *shares = growth_of(tree)->split->shares;
    TtCallNode parent = *tt_call_tree_node(tree, id);
    double fraction = g_array_index(growth_of(tree)->fractions, double, id);
    TtIds edges = onward_edges(tree, parent.function);
    TtApportioner time = {.whole = parent.tree - parent.func};
    guint last = 0;
    for (guint i = 0; i < edges.count; i++) {
        time.weight += weight_of(tree, edges.ids[i]);
        last = shares[edges.ids[i]] > 0 ? i : last;
    }
    TtId first = tree->nodes->len;
    for (guint i = 0; i <= last; i++) {
        const TtEdge *edge = tt_session_edge(tree->session, edges.ids[i]);
        if (shares[edges.ids[i]] == 0)
            continue;
        TtCallNode node = {.parent = id,
                           .function = is_top_down(tree) ? edge->callee : edge->caller,
                           .depth = parent.depth + 1,
                           .tree = tt_apportion(&time, weight_of(tree, edges.ids[i]), i == last)};
        gint64 calls = is_top_down(tree)   ? part_of_calls(edge->calls, fraction)
                       : parent.depth == 0 ? edge->calls
                                           : part_of_calls(parent.calls, shares[edges.ids[i]]);
        add_node(tree, node, fraction * shares[edges.ids[i]], calls);
    }
    sort_from(tree, first);
}

static void add_top_roots(TtCallTree *tree) {
    const TtTimeShares *split = growth_of(tree)->split;
    TtApportioner time = {.whole = tree->total};
    TtId last = 0;
    for (TtId id = 0; id < tree->session->functions->len; id++) {
        time.weight += split->root_shares[id] * split->trees[id];
        last = split->root_shares[id] > 0 ? id : last;
    }
    for (TtId id = 0; id < tree->session->functions->len; id++) {
        if (split->root_shares[id] == 0)
            continue;
        TtCallNode node = {
            .parent = TT_NO_ID,
            .function = id,
            .tree = tt_apportion(&time, split->root_shares[id] * split->trees[id], id == last)};
        add_node(tree, node, split->root_shares[id], calls_as_root(tree->session, id));
    }
}

static void add_bottom_roots(TtCallTree *tree) {
    for (TtId id = 0; id < tree->session->functions->len; id++) {
        const TtFunction *function = tt_session_function(tree->session, id);
        TtCallNode node = {.parent = TT_NO_ID, .function = id, .tree = MAX(function->func, 0)};
        add_node(tree, node, 1, function->calls);
    }
}

// Dijkstra's search up the callers, for the largest product of shares.
static GArray *find_way(const TtCallTree *tree, TtId function) {
    const TtTimeShares *split = growth_of(tree)->split;
    // By function: one more than the callee through which it was reached, or 0.
    g_autofree guint32 *below = g_new0(guint32, (gsize)tree->session->functions->len + 1);
    g_autoptr(GArray) queue = tt_priority_queue_new();
    TtWeightedId next, root = {.weight = -1, .id = function};
    tt_priority_queue_push(queue, 1, function, function);
    while (tt_priority_queue_pop(queue, &next) && next.weight > root.weight) {
        if (below[next.id])
            continue;
        below[next.id] = next.extra + 1;
        if (split->root_shares[next.id] > 0 &&
            next.weight * split->root_shares[next.id] > root.weight)
            root = (TtWeightedId){next.weight * split->root_shares[next.id], next.id, 0};
        TtIds edges = tt_session_callers(tree->session, next.id);
        for (guint i = 0; i < edges.count; i++)
            if (split->shares[edges.ids[i]] > 0)
                tt_priority_queue_push(queue, next.weight * split->shares[edges.ids[i]],
                                       tt_session_edge(tree->session, edges.ids[i])->caller,
                                       next.id);
    }
    GArray *way = g_array_new(FALSE, FALSE, sizeof(TtId));
    for (TtId at = root.id;; at = below[at] - 1) {
        g_array_append_val(way, at);
        if (at == function)
            return way;
    }
}

static void free_growth(TtCallTreeGrowth *growth) {
    g_array_unref(((Growth *)growth)->fractions);
    g_free(((Growth *)growth)->recursive_calls);
    g_free(growth);
}

TtCallTree *tt_call_tree_explore(const TtSession *session, TtCallTreeDirection direction,
                                 GCancellable *cancellable, GError **error) {
    if (session->nodes->len > 0)
        return tt_call_tree_new(session, direction, cancellable, error);
    const TtTimeShares *split = tt_time_shares_get(session, cancellable, error);
    if (!split)
        return NULL;
    Growth growth = {.head = {.add_children = add_children, .free = free_growth},
                     .split = split,
                     .fractions = g_array_new(FALSE, FALSE, sizeof(double))};
    if (direction == TT_CALL_TREE_TOP_DOWN) {
        growth.head.find_way = find_way;
        growth.recursive_calls = count_recursion(session, split);
    }
    g_autoptr(TtCallTree) tree =
        tt_call_tree_begin(session, direction, g_memdup2(&growth, sizeof growth));
    tree->estimated = TRUE;
    for (TtId id = 0; id < session->functions->len; id++)
        tree->total = tt_figure_add(tree->total, MAX(tt_session_function(session, id)->func, 0));
    (is_top_down(tree) ? add_top_roots : add_bottom_roots)(tree);
    sort_from(tree, 0);
    tree->root_count = tree->nodes->len;
    // The hot path is whole, however long.
    for (TtId at = 0; tree->root_count > 0 && tt_call_tree_node(tree, at)->pending;
         at = tt_call_tree_node(tree, at)->first_child)
        tt_call_tree_expand(tree, at);
    tt_call_tree_expand_heaviest(tree, 0, EAGER_NODES, NULL, cancellable);
    return g_cancellable_set_error_if_cancelled(cancellable, error) ? NULL : g_steal_pointer(&tree);
}
