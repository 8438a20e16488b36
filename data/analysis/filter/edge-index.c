#include "data/analysis/filter/edge-index.h"

#include "data/util/hash.h"

static guint hash_edge(gconstpointer key) {
    const TtEdge *edge = key;
    return (guint)tt_hash_mix(edge->caller, edge->callee);
}

static gboolean same_edge(gconstpointer left, gconstpointer right) {
    const TtEdge *a = left, *b = right;
    return a->caller == b->caller && a->callee == b->callee;
}

GHashTable *tt_filter_index_edges(const TtSession *session) {
    GHashTable *edges = g_hash_table_new(hash_edge, same_edge);
    for (TtId id = 0; id < session->edges->len; id++)
        g_hash_table_add(edges, (gpointer)tt_session_edge(session, id));
    return edges;
}
