#include "data/analysis/flow.h"

#include "data/analysis/ranking.h"

#include <math.h>

// Fitting stops when a round moves less than this part of the total, or when its work is spent.
static const double settled = 1e-5;
enum { MIN_ROUNDS = 4, MAX_ROUNDS = 200, FITTING_WORK = 16 * 1000 * 1000 };

// Keeps a share from reaching 0, from where it could not return.
static const double least_share = 1e-12;

gboolean tt_flow_has_edge_times(const TtSession *session) {
    for (TtId id = 0; id < session->edges->len; id++)
        if (tt_session_edge(session, id)->time == TT_UNKNOWN)
            return FALSE;
    return TRUE;
}

gint64 tt_flow_part(gint64 whole, double fraction) {
    if (whole <= 0)
        return whole == TT_UNKNOWN ? TT_UNKNOWN : 0;
    double part = (double)whole * fraction + 0.5;
    return part >= (double)whole ? whole : (gint64)part;
}

// Weighs the ways into a function: by time where the source has it, else by calls.
static void weigh(TtFlow *flow, const TtSession *session, TtId id, gboolean timed) {
    const TtFunction *function = tt_session_function(session, id);
    double other_calls = tt_weight(function->calls), other_time = tt_weight(function->tree);
    TtIds edges = tt_session_callers(session, id);
    for (guint i = 0; i < edges.count; i++) {
        const TtEdge *edge = tt_session_edge(session, edges.ids[i]);
        double calls = MAX(tt_weight(edge->calls), 1);
        flow->shares[edges.ids[i]] = timed ? MAX(tt_weight(edge->time), least_share) : calls;
        other_calls -= calls;
        other_time -= tt_weight(edge->time);
    }
    if (other_calls >= 1 || (timed && function->calls == TT_UNKNOWN && other_time >= 1))
        flow->root_shares[id] = timed ? MAX(other_time, least_share) : other_calls;
}

// Makes a function's shares sum to 1, after multiplying each by its caller's factor.
static void normalise(TtFlow *flow, const TtSession *session, TtId id, const double *factors) {
    TtIds edges = tt_session_callers(session, id);
    double sum = flow->root_shares[id];
    for (guint i = 0; i < edges.count; i++) {
        double *share = &flow->shares[edges.ids[i]];
        if (factors && *share > 0)
            *share =
                MAX(*share * factors[tt_session_edge(session, edges.ids[i])->caller], least_share);
        sum += *share;
    }
    flow->root_shares[id] = sum > 0 ? flow->root_shares[id] / sum : 1;
    for (guint i = 0; i < edges.count && sum > 0; i++)
        flow->shares[edges.ids[i]] /= sum;
}

// Returns how much the trees moved, in all.
static double sum_trees(TtFlow *flow, const TtSession *session) {
    double moved = 0;
    for (guint32 rank = session->functions->len; rank-- > 0;) {
        TtId id = flow->order.functions[rank];
        double tree = tt_weight(tt_session_function(session, id)->func);
        TtIds edges = tt_session_callees(session, id);
        for (guint i = 0; i < edges.count; i++)
            tree += flow->shares[edges.ids[i]] *
                    flow->trees[tt_session_edge(session, edges.ids[i])->callee];
        moved += fabs(tree - flow->trees[id]);
        flow->trees[id] = tree;
    }
    return moved;
}

// By how much a function's callees should grow to fill the tree time that the source gives it.
// That time is no guide if it was cut short by exit() or inflated by recursion. Within a cycle it
// includes recursive calls, which have no share, so there it is only an upper limit.
static double factor_of(const TtFlow *flow, const TtSession *session, TtId id, double total) {
    const TtFunction *function = tt_session_function(session, id);
    double func = tt_weight(function->func), below = flow->trees[id] - func;
    if (function->tree <= 0 || function->tree < function->func || below <= 0 ||
        function->flags & TT_FUNCTION_SUSPECT || (double)function->tree > 1.05 * total)
        return 1;
    double factor = ((double)function->tree - func) / below;
    return CLAMP(factor, 1e-3, flow->order.cyclic[id] ? 1 : 1e3);
}

// Iterative proportional fitting. Counts alone would charge a caller of cheap calls as much as
// one of dear calls; the callers' tree times tell them apart.
static void fit(TtFlow *flow, const TtSession *session, GCancellable *cancellable) {
    gsize count = session->functions->len;
    double total = 0;
    for (TtId id = 0; id < count; id++)
        total += tt_weight(tt_session_function(session, id)->func);
    g_autofree double *factors = g_new0(double, count + 1);
    gsize rounds = FITTING_WORK / (count + session->edges->len + 1);
    rounds = CLAMP(rounds, MIN_ROUNDS, MAX_ROUNDS);
    while (rounds-- > 0 && !g_cancellable_is_cancelled(cancellable)) {
        for (TtId id = 0; id < count; id++)
            factors[id] = factor_of(flow, session, id, total);
        for (TtId id = 0; id < count; id++)
            normalise(flow, session, id, factors);
        if (sum_trees(flow, session) <= settled * total)
            break;
    }
}

TtFlow *tt_flow_new(const TtSession *session, GCancellable *cancellable, GError **error) {
    gsize count = session->functions->len;
    g_autoptr(TtFlow) flow = g_new0(TtFlow, 1);
    flow->shares = g_new0(double, (gsize)session->edges->len + 1);
    flow->root_shares = g_new0(double, count + 1);
    flow->trees = g_new0(double, count + 1);
    gboolean timed = tt_flow_has_edge_times(session);
    for (TtId id = 0; id < count; id++)
        weigh(flow, session, id, timed);
    flow->order = tt_call_order(session, flow->shares, flow->root_shares);
    for (TtId id = 0; id < session->edges->len; id++)
        if (tt_call_order_is_recursive(&flow->order, tt_session_edge(session, id)))
            flow->shares[id] = 0;
    for (TtId id = 0; id < count; id++)
        normalise(flow, session, id, NULL);
    sum_trees(flow, session);
    if (!timed)
        fit(flow, session, cancellable);
    return g_cancellable_set_error_if_cancelled(cancellable, error) ? NULL : g_steal_pointer(&flow);
}

void tt_flow_free(TtFlow *flow) {
    tt_call_order_clear(&flow->order);
    g_free(flow->shares);
    g_free(flow->root_shares);
    g_free(flow->trees);
    g_free(flow);
}
