// Call-chain clustering: each function, hottest first, brings its cluster to the end of its main
// caller's. The clusters then go in order of heat for their size.
#include "data/analysis/link-order/algorithms.h"
#include "data/model/priority-queue.h"

enum {
    MAX_CLUSTER_BYTES = 32 * 1024, // A first-level instruction cache.
    ASSUMED_BYTES = 256,           // For a function of unknown size.
    MAX_DILUTION = 8,              // How much thinner a merge may spread either cluster's heat.
};

// Each function starts as a cluster. The figures of one that has joined another are stale.
typedef struct {
    TtId leader;     // Towards the first function of its cluster.
    TtId next, last; // The function that follows this one, and the cluster's last.
    double heat, bytes;
} Cluster;

double *tt_order_heat(const TtSession *session) {
    double calls = 0, time = 0;
    for (TtId id = 0; id < session->functions->len; id++) {
        if (tt_order_has_code(session, id)) {
            calls += tt_weight(tt_session_function(session, id)->calls);
            time += tt_weight(tt_session_function(session, id)->func);
        }
    }
    double *heat = g_new0(double, (gsize)session->functions->len + 1);
    for (TtId id = 0; id < session->functions->len; id++) {
        const TtFunction *function = tt_session_function(session, id);
        heat[id] =
            tt_weight(function->calls) / MAX(calls, 1) + tt_weight(function->func) / MAX(time, 1);
    }
    return heat;
}

static TtId find_leader(Cluster *clusters, TtId id) {
    while (clusters[id].leader != id)
        id = clusters[id].leader = clusters[clusters[id].leader].leader;
    return id;
}

static TtId main_caller(const TtSession *session, TtId function, gboolean counted) {
    const TtEdge *best = NULL;
    TtIds edges = tt_session_callers(session, function);
    for (guint i = 0; i < edges.count; i++) {
        const TtEdge *edge = tt_session_edge(session, edges.ids[i]);
        if (edge->caller != function && tt_order_has_code(session, edge->caller) &&
            tt_session_function(session, edge->caller)->module ==
                tt_session_function(session, function)->module &&
            (!best || tt_order_traffic(counted, edge->calls, edge->time) >
                          tt_order_traffic(counted, best->calls, best->time)))
            best = edge;
    }
    return best ? best->caller : TT_NO_ID;
}

static void join(Cluster *clusters, TtId leader, TtId follower) {
    Cluster *front = &clusters[leader], *back = &clusters[follower];
    double heat = front->heat + back->heat, bytes = front->bytes + back->bytes;
    double densest = MAX(front->heat / front->bytes, back->heat / back->bytes);
    if (leader == follower || bytes > MAX_CLUSTER_BYTES || heat / bytes * MAX_DILUTION < densest)
        return;
    clusters[front->last].next = follower;
    back->leader = leader;
    *front = (Cluster){leader, front->next, back->last, heat, bytes};
}

void tt_order_cluster(GArray *order, const TtSession *session, GCancellable *cancellable) {
    g_autofree double *heat = tt_order_heat(session);
    g_autofree Cluster *clusters = g_new0(Cluster, (gsize)session->functions->len + 1);
    g_autoptr(GArray) hottest = tt_priority_queue_new();
    for (TtId id = 0; id < session->functions->len; id++) {
        guint32 size = tt_session_function(session, id)->size;
        double bytes = (double)tt_order_aligned(size ? size : ASSUMED_BYTES);
        clusters[id] = (Cluster){id, TT_NO_ID, id, heat[id], bytes};
        if (tt_order_has_code(session, id))
            tt_priority_queue_append(hottest, heat[id] / bytes, id, 0);
    }
    tt_priority_queue_sort(hottest);

    gboolean counted = tt_session_has_counts(session);
    g_autoptr(GArray) leaders = tt_priority_queue_new();
    for (guint i = 0; i < hottest->len && !g_cancellable_is_cancelled(cancellable); i++) {
        TtId id = tt_priority_queue_at(hottest, i)->id, caller = main_caller(session, id, counted);
        if (caller != TT_NO_ID)
            join(clusters, find_leader(clusters, caller), id);
    }
    for (guint i = 0; i < hottest->len; i++) {
        TtId id = tt_priority_queue_at(hottest, i)->id;
        if (clusters[id].leader == id)
            tt_priority_queue_append(leaders, clusters[id].heat / clusters[id].bytes, id, 0);
    }
    tt_priority_queue_sort(leaders);
    for (guint i = 0; i < leaders->len; i++)
        for (TtId id = tt_priority_queue_at(leaders, i)->id; id != TT_NO_ID; id = clusters[id].next)
            g_array_append_val(order, id);
}
