// Makes sampled paths agree with the counts, sites and slow calls that were recorded beside them.
#include "data/model/builder-private.h"

// A function on no path, such as a region, keeps the times that its source gave it.
static void derive_again(TtBuilder *builder) {
    const TtSession *session = tt_builder_session(builder);
    for (TtId id = 0; id < session->nodes->len; id++) {
        TtFunction *function =
            tt_builder_edit_function(builder, tt_session_node(session, id)->function);
        function->tree = function->func = function->waiting_tree = function->waiting_func = 0;
    }
    g_array_unref(tt_builder_take_edges(builder));
    tt_builder_derive(builder);
}

typedef struct {
    guint count;
    gboolean has_time;
} Sites;

// Returns the sites of each edge, which is made if only a site shows it.
static GArray *gather_sites(TtBuilder *builder, TtId *edge_of) {
    const TtSession *session = tt_builder_session(builder);
    GArray *sites = g_array_new(FALSE, TRUE, sizeof(Sites));
    for (guint i = 0; i < session->sites->len; i++) {
        const TtSite *site = &g_array_index(session->sites, TtSite, i);
        guint known = session->edges->len;
        edge_of[i] = tt_builder_add_edge(builder, site->caller, site->callee, 0, 0);
        if (edge_of[i] == known)
            g_array_index(session->edges, TtEdge, known).calls = TT_UNKNOWN;
        Sites *row =
            &g_array_index(g_array_set_size(sites, session->edges->len), Sites, edge_of[i]);
        row->count++;
        row->has_time |= site->time != 0;
    }
    return sites;
}

// A site without time has had no sample, unless samples reached its callee without showing it: by a
// tail call, or through code that is not counted.
static void settle_sites(TtBuilder *builder) {
    const TtSession *session = tt_builder_session(builder);
    g_autofree TtId *edge_of = g_new0(TtId, (gsize)session->sites->len + 1);
    g_autoptr(GArray) sites = gather_sites(builder, edge_of);
    g_autofree guint8 *bypassed = g_new0(guint8, session->functions->len + 1);
    for (TtId id = 0; id < session->edges->len; id++) {
        const TtEdge *edge = tt_session_edge(session, id);
        bypassed[edge->callee] |= edge->time > 0 && tt_session_is_counted_elsewhere(session, edge);
    }
    for (guint i = 0; i < session->sites->len; i++) {
        TtSite *site = &g_array_index(session->sites, TtSite, i);
        const TtEdge *edge = tt_session_edge(session, edge_of[i]);
        Sites all = g_array_index(sites, Sites, edge_of[i]);
        // A line that only samples show has no count.
        if (edge->calls == TT_UNKNOWN || (site->calls == 0 && site->time != 0))
            site->calls = TT_UNKNOWN;
        if (site->time != 0 || site->caller == site->callee)
            continue;
        if (edge->time > 0 && all.count == 1) {
            site->time = edge->time;
            site->waiting = edge->waiting;
        } else if (edge->time > 0 ? !all.has_time : bypassed[site->callee]) {
            site->time = TT_UNKNOWN;
        }
    }
}

// The one path of the call's function and thread that has time enough for it, or TT_NO_ID.
static TtId find_path(const TtSession *session, const TtSlowCall *call, const TtId *first,
                      const TtId *next) {
    enum { MOST_PATHS = 1000 };
    TtId found = TT_NO_ID, at = first[call->function];
    for (guint step = 0; at != TT_NO_ID; at = next[at], step++) {
        const TtNode *node = tt_session_node(session, at);
        gboolean fits = node->thread == call->thread && node->tree >= call->duration / 2;
        if (step == MOST_PATHS || (fits && found != TT_NO_ID))
            return TT_NO_ID;
        found = fits ? at : found;
    }
    return found;
}

// Timers beside samples do not know the path of a slow call.
static void place_slow_calls(TtSession *session) {
    g_autofree TtId *first = tt_ids_new_absent(session->functions->len);
    g_autofree TtId *next = tt_ids_new_absent(session->nodes->len);
    for (TtId id = 0; id < session->nodes->len; id++) {
        TtId function = tt_session_node(session, id)->function;
        next[id] = first[function];
        first[function] = id;
    }
    for (guint i = 0; i < session->slow_calls->len; i++) {
        TtSlowCall *call = &g_array_index(session->slow_calls, TtSlowCall, i);
        if (call->node == TT_NO_ID)
            call->node = find_path(session, call, first, next);
    }
}

void tt_builder_reconcile(TtBuilder *builder) {
    if (tt_builder_restore_tail_calls(builder))
        derive_again(builder);
    settle_sites(builder);
    place_slow_calls(tt_builder_session(builder));
}
