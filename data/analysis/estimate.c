#include "data/analysis/estimate.h"

#include "data/analysis/contexts.h"
#include "data/analysis/copy.h"
#include "data/analysis/flow.h"

static gboolean has_tree_times(const TtSession *session) {
    for (TtId id = 0; id < session->functions->len; id++)
        if (tt_session_function(session, id)->tree == TT_UNKNOWN)
            return FALSE;
    return TRUE;
}

TtCosts *tt_costs_new(const TtSession *session, GCancellable *cancellable, GError **error) {
    const TtFlow *flow = NULL;
    if (!tt_flow_has_edge_times(session) || !has_tree_times(session)) {
        flow = tt_flow_get(session, cancellable, error);
        if (!flow)
            return NULL;
    }
    TtCosts *costs = g_new0(TtCosts, 1);
    costs->estimated = flow || session->info.paths_estimated;
    costs->edge_times = g_new0(gint64, (gsize)session->edges->len + 1);
    costs->trees = g_new0(gint64, (gsize)session->functions->len + 1);
    for (TtId id = 0; id < session->edges->len; id++) {
        const TtEdge *edge = tt_session_edge(session, id);
        costs->edge_times[id] = flow && edge->time == TT_UNKNOWN
                                    ? tt_flow_round(flow->shares[id] * flow->trees[edge->callee])
                                    : edge->time;
    }
    for (TtId id = 0; id < session->functions->len; id++) {
        const TtFunction *function = tt_session_function(session, id);
        // A function that exit() left open has no time of its own in the source.
        gboolean usable = function->tree > 0 && !(function->flags & TT_FUNCTION_SUSPECT);
        costs->trees[id] = flow && !usable ? tt_flow_round(flow->trees[id]) : function->tree;
    }
    return costs;
}

void tt_costs_free(TtCosts *costs) {
    g_free(costs->edge_times);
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
    TtSession *draft = tt_builder_draft(builder);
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
