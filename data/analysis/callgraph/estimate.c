#include "data/analysis/callgraph/estimate.h"

#include "data/analysis/callgraph/contexts.h"
#include "data/analysis/callgraph/time-shares.h"
#include "data/model/copy.h"

static gboolean has_tree_times(const TtSession *session) {
    for (TtId id = 0; id < session->functions->len; id++)
        if (tt_session_function(session, id)->tree == TT_UNKNOWN)
            return FALSE;
    return TRUE;
}

// Searches the shorter of the two lists.
static TtId find_edge(const TtSession *session, TtId caller, TtId callee) {
    TtIds out = tt_session_callees(session, caller), in = tt_session_callers(session, callee);
    TtIds edges = out.count < in.count ? out : in;
    for (guint i = 0; i < edges.count; i++) {
        const TtEdge *edge = tt_session_edge(session, edges.ids[i]);
        if (edge->caller == caller && edge->callee == callee)
            return edges.ids[i];
    }
    return TT_NO_ID;
}

// The counted edge into a node's function from the nearest ancestor that has one, unless that is
// its parent or the call is recursive.
static TtId find_skipping_edge(const TtSession *session, const TtNode *node) {
    enum { MOST_SKIPPED = 64 };
    TtId at = node->parent;
    for (guint step = 0; at != TT_NO_ID && step <= MOST_SKIPPED; step++) {
        const TtNode *above = tt_session_node(session, at);
        if (above->function == node->function)
            return TT_NO_ID;
        TtId edge = find_edge(session, above->function, node->function);
        if (edge != TT_NO_ID && tt_session_edge(session, edge)->calls != TT_UNKNOWN)
            return step == 0 ? TT_NO_ID : edge;
        at = above->parent;
    }
    return TT_NO_ID;
}

static void add_indirect_times(TtCosts *costs, const TtSession *session) {
    // By function: the time that reached it by edges without a count, and is yet to be placed.
    g_autofree gint64 *uncounted = g_new0(gint64, (gsize)session->functions->len + 1);
    for (TtId id = 0; id < session->edges->len; id++) {
        const TtEdge *edge = tt_session_edge(session, id);
        if (tt_session_is_counted_elsewhere(session, edge))
            uncounted[edge->callee] = tt_figure_add(uncounted[edge->callee], MAX(edge->time, 0));
    }
    for (TtId id = 0; id < session->nodes->len; id++) {
        const TtNode *node = tt_session_node(session, id);
        gint64 time = MIN(node->tree, uncounted[node->function]);
        TtId edge = time > 0 ? find_skipping_edge(session, node) : TT_NO_ID;
        if (edge == TT_NO_ID)
            continue;
        uncounted[node->function] -= time;
        costs->indirect[edge] = tt_figure_add(costs->indirect[edge], time);
        costs->edge_times[edge] = tt_figure_add(costs->edge_times[edge], time);
        costs->edge_waiting[edge] = tt_figure_add(costs->edge_waiting[edge], node->waiting_tree);
    }
    // What is left belongs to some counted edge, and so does the time of a region.
    for (TtId id = 0; id < session->edges->len; id++) {
        const TtEdge *edge = tt_session_edge(session, id);
        const TtFunction *callee = tt_session_function(session, edge->callee);
        if (costs->edge_times[id] == 0 && edge->calls > 0 && edge->caller != edge->callee &&
            (uncounted[edge->callee] > 0 || callee->flags & TT_FUNCTION_REGION))
            costs->edge_times[id] = costs->edge_waiting[id] = TT_UNKNOWN;
    }
}

TtCosts *tt_costs_new(const TtSession *session, GCancellable *cancellable, GError **error) {
    const TtTimeShares *split = NULL;
    if (!tt_time_shares_has_edge_times(session) || !has_tree_times(session)) {
        split = tt_time_shares_get(session, cancellable, error);
        if (!split)
            return NULL;
    }
    TtCosts *costs = g_new0(TtCosts, 1);
    costs->estimated = split || session->info.paths_estimated;
    costs->edge_times = g_new0(gint64, (gsize)session->edges->len + 1);
    costs->indirect = g_new0(gint64, (gsize)session->edges->len + 1);
    costs->edge_waiting = g_new0(gint64, (gsize)session->edges->len + 1);
    costs->trees = g_new0(gint64, (gsize)session->functions->len + 1);
    for (TtId id = 0; id < session->edges->len; id++) {
        const TtEdge *edge = tt_session_edge(session, id);
        costs->edge_times[id] =
            split && edge->time == TT_UNKNOWN
                ? tt_time_shares_round(split->shares[id] * split->trees[edge->callee])
                : edge->time;
        costs->edge_waiting[id] = edge->waiting;
    }
    for (TtId id = 0; id < session->functions->len; id++) {
        const TtFunction *function = tt_session_function(session, id);
        // A function that exit() left open has no time of its own in the source.
        gboolean usable = function->tree > 0 && !(function->flags & TT_FUNCTION_SUSPECT);
        costs->trees[id] =
            split && !usable ? tt_time_shares_round(split->trees[id]) : function->tree;
    }
    if (session->counts->len > 0)
        add_indirect_times(costs, session);
    return costs;
}

void tt_costs_free(TtCosts *costs) {
    g_free(costs->edge_times);
    g_free(costs->indirect);
    g_free(costs->edge_waiting);
    g_free(costs->trees);
    g_free(costs);
}

static void append_all(GArray *to, const GArray *from) {
    g_array_append_vals(to, from->data, from->len);
}

TtSession *tt_estimate_paths(const TtSession *session, GCancellable *cancellable, GError **error) {
    if (session->nodes->len > 0)
        return tt_session_ref(session);
    g_autoptr(TtCosts) costs = tt_costs_new(session, cancellable, error);
    g_autoptr(TtContexts) contexts =
        costs ? tt_contexts_new(session, NULL, cancellable, error) : NULL;
    if (!contexts)
        return NULL;

    TtBuilder *builder = tt_copy_begin(session);
    TtSession *draft = tt_builder_session(builder);
    draft->info.paths_estimated = TRUE;
    g_free(tt_copy_threads(builder, session, NULL));
    for (TtId id = 0; id < session->functions->len; id++)
        tt_copy_function(builder, tt_session_function(session, id));
    append_all(draft->edges, session->edges);
    for (TtId id = 0; id < session->edges->len; id++)
        g_array_index(draft->edges, TtEdge, id).time = costs->edge_times[id];
    for (guint i = 0; i < session->sites->len; i++)
        tt_builder_add_site(builder, &g_array_index(session->sites, TtSite, i));
    append_all(draft->nodes, contexts->nodes);
    append_all(draft->links, contexts->links);
    append_all(draft->durations, session->durations);
    append_all(draft->buckets, session->buckets);
    append_all(draft->slow_calls, session->slow_calls);
    append_all(draft->spreads, session->spreads);
    return tt_builder_finish(builder);
}
