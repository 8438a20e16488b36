#include "data/analysis/flow.h"

#include "data/analysis/ranking.h"

#include <math.h>
#include <string.h>

// Fitting stops when a round moves less than this part of the total, or when its work is spent.
static const double settled = 1e-5;
enum { MIN_ROUNDS = 4, MAX_ROUNDS = 200, FITTING_WORK = 6 * 1000 * 1000 };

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

// The edges that are not recursive, those of callees before those of their callers. Each round
// reads them in this order, which is several times faster than going through the session.
typedef struct {
    TtId edge, caller, callee;
    double share;
} Arc;

typedef struct {
    TtFlow *flow;
    const TtSession *session;
    Arc *arcs, *end;
    double *scratch; // By function.
} Fitter;

static void list_arcs(Fitter *fitter) {
    const TtFlow *flow = fitter->flow;
    for (guint32 rank = fitter->session->functions->len; rank-- > 0;) {
        TtIds edges = tt_session_callees(fitter->session, flow->order.functions[rank]);
        for (guint i = 0; i < edges.count; i++) {
            TtId id = edges.ids[i];
            const TtEdge *edge = tt_session_edge(fitter->session, id);
            if (!tt_call_order_is_recursive(&flow->order, edge))
                *fitter->end++ = (Arc){id, edge->caller, edge->callee, flow->shares[id]};
        }
    }
}

// Makes each function's shares sum to 1.
static void normalise(const Fitter *fitter) {
    guint count = fitter->session->functions->len;
    double *roots = fitter->flow->root_shares, *sums = fitter->scratch;
    memcpy(sums, roots, count * sizeof *sums);
    for (const Arc *arc = fitter->arcs; arc < fitter->end; arc++)
        sums[arc->callee] += arc->share;
    for (Arc *arc = fitter->arcs; arc < fitter->end; arc++)
        arc->share /= sums[arc->callee];
    for (TtId id = 0; id < count; id++)
        roots[id] = sums[id] > 0 ? roots[id] / sums[id] : 1;
}

// Returns how much the trees moved, in all.
static double sum_trees(const Fitter *fitter) {
    guint count = fitter->session->functions->len;
    double *trees = fitter->flow->trees, *before = fitter->scratch, moved = 0;
    for (TtId id = 0; id < count; id++) {
        before[id] = trees[id];
        trees[id] = tt_weight(tt_session_function(fitter->session, id)->func);
    }
    for (const Arc *arc = fitter->arcs; arc < fitter->end; arc++)
        trees[arc->caller] += arc->share * trees[arc->callee];
    for (TtId id = 0; id < count; id++)
        moved += fabs(trees[id] - before[id]);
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
static void fit(const Fitter *fitter, GCancellable *cancellable) {
    const TtSession *session = fitter->session;
    gsize count = session->functions->len;
    double total = 0, *factors = fitter->scratch;
    for (TtId id = 0; id < count; id++)
        total += tt_weight(tt_session_function(session, id)->func);
    gsize rounds = FITTING_WORK / (count + session->edges->len + 1);
    rounds = CLAMP(rounds, MIN_ROUNDS, MAX_ROUNDS);
    while (rounds-- > 0 && !g_cancellable_is_cancelled(cancellable)) {
        for (TtId id = 0; id < count; id++)
            factors[id] = factor_of(fitter->flow, session, id, total);
        for (Arc *arc = fitter->arcs; arc < fitter->end; arc++)
            arc->share = MAX(arc->share * factors[arc->caller], least_share);
        normalise(fitter);
        if (sum_trees(fitter) <= settled * total)
            break;
    }
}

// Turns the weights of `flow` into shares.
static void share_out(TtFlow *flow, const TtSession *session, gboolean timed,
                      GCancellable *cancellable) {
    g_autofree Arc *arcs = g_new0(Arc, (gsize)session->edges->len + 1);
    g_autofree double *scratch = g_new0(double, (gsize)session->functions->len + 1);
    Fitter fitter = {flow, session, arcs, arcs, scratch};
    list_arcs(&fitter);
    normalise(&fitter);
    sum_trees(&fitter);
    if (!timed)
        fit(&fitter, cancellable);
    memset(flow->shares, 0, session->edges->len * sizeof *flow->shares);
    for (const Arc *arc = arcs; arc < fitter.end; arc++)
        flow->shares[arc->edge] = arc->share;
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
    share_out(flow, session, timed, cancellable);
    return g_cancellable_set_error_if_cancelled(cancellable, error) ? NULL : g_steal_pointer(&flow);
}

void tt_flow_free(TtFlow *flow) {
    tt_call_order_clear(&flow->order);
    g_free(flow->shares);
    g_free(flow->root_shares);
    g_free(flow->trees);
    g_free(flow);
}
