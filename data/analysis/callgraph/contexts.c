#include "data/analysis/callgraph/contexts.h"

#include "data/analysis/callgraph/time-shares.h"
#include "data/model/priority-queue.h"

// Parts of the total. A path below the first joins the heavier paths of its edge. One below the
// second does so if the edge has too few calls to go round.
static const double finest_path = 1e-6, notable_path = 1e-3;

// A function's nodes are consecutive, the heaviest first.
typedef struct {
    TtId first;
    guint32 count;
    double share; // How much of the function lies within the focus.
} Run;

typedef struct {
    TtId parent;
    gint64 calls;
} PendingNode;

typedef struct {
    const TtSession *session;
    const TtTimeShares *split;
    const guint8 *focus;
    TtContexts *result;
    Run *runs;       // By function.
    GArray *weights; // By node: a double, its part of its function's time.
    GArray *pending_nodes, *ranking;
    double finest, notable;
    guint extra;
} Unfolder;

static double weight_of(const Unfolder *unfolder, TtId node) {
    return g_array_index(unfolder->weights, double, node);
}

static TtNode *node_at(const Unfolder *unfolder, TtId node) {
    return &g_array_index(unfolder->result->nodes, TtNode, node);
}

static void add_pending(Unfolder *unfolder, TtId parent, gint64 calls, double weight) {
    tt_priority_queue_append(unfolder->ranking, weight, unfolder->pending_nodes->len, 0);
    g_array_append_vals(unfolder->pending_nodes, &(PendingNode){parent, calls}, 1);
}

// Continues the caller's heaviest paths along an edge. Returns the callee's share that they carry.
static double follow_edge(Unfolder *unfolder, TtId id) {
    const TtEdge *edge = tt_session_edge(unfolder->session, id);
    const Run *caller = &unfolder->runs[edge->caller];
    if (caller->count == 0 || tt_call_order_is_recursive(&unfolder->split->order, edge))
        return 0;
    double time = unfolder->split->shares[id] * unfolder->split->trees[edge->callee];
    TtApportioner calls = {.whole = tt_time_shares_part(edge->calls, caller->share),
                           .weight = weight_of(unfolder, caller->first)};
    guint32 kept = 1;
    for (; kept < caller->count; kept++) {
        double weight = weight_of(unfolder, caller->first + kept);
        gboolean has_call = calls.whole == TT_UNKNOWN || kept < calls.whole;
        if (weight * time < (has_call ? unfolder->finest : unfolder->notable))
            break;
        calls.weight += weight;
    }
    unfolder->extra += kept - 1;
    double share = unfolder->split->shares[id] * caller->share;
    for (guint32 i = 0; i < kept; i++) {
        double weight = weight_of(unfolder, caller->first + i);
        add_pending(unfolder, caller->first + i, tt_apportion(&calls, weight, i + 1 == kept),
                    kept == 1 ? share : share * weight / calls.weight);
    }
    return share;
}

static void unfold_function(Unfolder *unfolder, TtId function) {
    g_array_set_size(unfolder->pending_nodes, 0);
    g_array_set_size(unfolder->ranking, 0);
    double share = 0;
    TtIds edges = tt_session_callers(unfolder->session, function);
    for (guint i = 0; i < edges.count; i++)
        share += follow_edge(unfolder, edges.ids[i]);
    gboolean whole = !unfolder->focus || unfolder->focus[function];
    if (whole && (unfolder->split->root_shares[function] > 0 || share < 1 - 1e-9))
        add_pending(unfolder, TT_NO_ID, 0, MAX(1 - share, 0));
    Run *run = &unfolder->runs[function];
    *run = (Run){unfolder->result->nodes->len, unfolder->pending_nodes->len,
                 whole ? 1 : MIN(share, 1)};

    tt_priority_queue_sort(unfolder->ranking);
    gint64 func = tt_session_function(unfolder->session, function)->func;
    TtApportioner time = {.whole = tt_time_shares_part(func, run->share), .weight = run->share};
    for (guint i = 0; i < run->count; i++) {
        const TtWeightedId *ranked = tt_priority_queue_at(unfolder->ranking, i);
        const PendingNode *pending =
            &g_array_index(unfolder->pending_nodes, PendingNode, ranked->id);
        TtNode node = {.parent = pending->parent,
                       .function = function,
                       .thread = TT_NO_ID,
                       .calls = pending->calls,
                       .func = tt_apportion(&time, ranked->weight, i + 1 == run->count)};
        g_array_append_val(unfolder->result->nodes, node);
        g_array_append_vals(unfolder->weights, &ranked->weight, 1);
    }
}

// Direct recursion goes to every path of the function, and other recursion to the heaviest.
static void link_edge(Unfolder *unfolder, const TtEdge *edge) {
    const Run *caller = &unfolder->runs[edge->caller], *callee = &unfolder->runs[edge->callee];
    if (caller->count == 0 || callee->count == 0) {
        unfolder->result->cut |= caller->count != callee->count;
        return;
    }
    guint32 count = caller == callee ? caller->count : 1;
    TtApportioner calls = {.whole = tt_time_shares_part(edge->calls, caller->share),
                           .weight = caller->share};
    for (guint32 i = 0; i < count; i++) {
        TtLink link = {
            caller->first + i, callee->first + i,
            tt_apportion(&calls, weight_of(unfolder, caller->first + i), i + 1 == count)};
        if (link.calls == 0 && i > 0)
            continue;
        g_array_append_val(unfolder->result->links, link);
        TtNode *node = node_at(unfolder, link.callee);
        node->calls = tt_figure_add(node->calls, link.calls);
    }
}

// A function's root has the calls that no edge accounts for.
static void count_root_calls(Unfolder *unfolder, TtId function) {
    const Run *run = &unfolder->runs[function];
    gint64 calls = tt_session_function(unfolder->session, function)->calls, counted = 0;
    TtNode *root = NULL;
    for (TtId id = run->first; id < run->first + run->count; id++) {
        counted = tt_figure_add(counted, node_at(unfolder, id)->calls);
        if (node_at(unfolder, id)->parent == TT_NO_ID)
            root = node_at(unfolder, id);
    }
    if (root && (calls == TT_UNKNOWN || counted == TT_UNKNOWN))
        root->calls = run->count == 1 ? calls : TT_UNKNOWN;
    else if (root && calls > counted)
        root->calls += calls - counted;
}

static double time_in_focus(const Unfolder *unfolder) {
    double time = 0;
    for (TtId id = 0; id < unfolder->session->functions->len; id++) {
        if (!unfolder->focus)
            time += unfolder->split->root_shares[id] * unfolder->split->trees[id];
        else if (unfolder->focus[id])
            time = MAX(time, unfolder->split->trees[id]);
    }
    return time;
}

// Paths multiply exponentially, so this starts again, more coarsely, whenever there are too many.
static void unfold(Unfolder *unfolder, GCancellable *cancellable) {
    const TtSession *session = unfolder->session;
    double total = time_in_focus(unfolder);
    unfolder->finest = MAX(finest_path * total, 1);
    for (guint32 rank = 0; rank < session->functions->len;) {
        if (rank % 4096 == 0 && g_cancellable_is_cancelled(cancellable))
            return;
        unfolder->notable = MAX(notable_path * total, unfolder->finest);
        unfold_function(unfolder, unfolder->split->order.functions[rank++]);
        if (unfolder->extra > TT_CONTEXTS_EXTRA) {
            g_array_set_size(unfolder->result->nodes, 0);
            g_array_set_size(unfolder->weights, 0);
            unfolder->finest *= 6;
            unfolder->extra = rank = 0;
        }
    }
    for (TtId id = 0; id < session->edges->len; id++)
        if (tt_call_order_is_recursive(&unfolder->split->order, tt_session_edge(session, id)))
            link_edge(unfolder, tt_session_edge(session, id));
    for (TtId id = 0; id < session->functions->len; id++)
        count_root_calls(unfolder, id);
}

TtContexts *tt_contexts_new(const TtSession *session, const guint8 *focus,
                            GCancellable *cancellable, GError **error) {
    if (session->nodes->len > 0) {
        TtContexts own = {g_array_ref(session->nodes), g_array_ref(session->links), FALSE};
        return g_memdup2(&own, sizeof own);
    }
    const TtTimeShares *split = tt_time_shares_get(session, cancellable, error);
    if (!split)
        return NULL;
    g_autoptr(TtContexts) result = g_new0(TtContexts, 1);
    result->nodes = g_array_new(FALSE, FALSE, sizeof(TtNode));
    result->links = g_array_new(FALSE, FALSE, sizeof(TtLink));
    g_autofree Run *runs = g_new0(Run, (gsize)session->functions->len + 1);
    g_autoptr(GArray) weights = g_array_new(FALSE, FALSE, sizeof(double));
    g_autoptr(GArray) pending_nodes = g_array_new(FALSE, FALSE, sizeof(PendingNode));
    g_autoptr(GArray) ranking = tt_priority_queue_new();
    unfold(
        &(Unfolder){session, split, focus, result, runs, weights, pending_nodes, ranking, 0, 0, 0},
        cancellable);
    if (g_cancellable_set_error_if_cancelled(cancellable, error))
        return NULL;
    return g_steal_pointer(&result);
}

void tt_contexts_free(TtContexts *contexts) {
    g_array_unref(contexts->nodes);
    g_array_unref(contexts->links);
    g_free(contexts);
}
