#include "data/analysis/callgraph/time-shares.h"

#include "data/model/priority-queue.h"

#include <math.h>
#include <string.h>

// Fitting stops when a round moves less than this part of the total, or when its work is spent.
static const double settled = 1e-5;
enum { MIN_ROUNDS = 4, MAX_ROUNDS = 200, FITTING_WORK = 6 * 1000 * 1000 };

enum { AHEAD = 16 }; // Edges.

// Keeps a share from reaching 0, from where it could not return.
static const double least_share = 1e-12;

gboolean tt_time_shares_has_edge_times(const TtSession *session) {
    for (TtId id = 0; id < session->edges->len; id++)
        if (tt_session_edge(session, id)->time == TT_UNKNOWN)
            return FALSE;
    return TRUE;
}

gint64 tt_time_shares_part(gint64 whole, double fraction) {
    if (whole <= 0)
        return whole == TT_UNKNOWN ? TT_UNKNOWN : 0;
    double part = (double)whole * fraction + 0.5;
    return part >= (double)whole ? whole : (gint64)part;
}

gint64 tt_apportion(TtApportioner *apportioner, double weight, gboolean last) {
    if (apportioner->whole == TT_UNKNOWN)
        return TT_UNKNOWN;
    apportioner->seen += weight;
    gint64 before = apportioner->given;
    gboolean all = last || apportioner->weight <= 0;
    apportioner->given =
        tt_time_shares_part(apportioner->whole, all ? 1 : apportioner->seen / apportioner->weight);
    return apportioner->given - before;
}

// Weighs the ways into each function: by time where the source has it, else by calls.
static void weigh(TtTimeShares *split, const TtSession *session, gboolean timed) {
    double *other_calls = split->root_shares, *other_time = split->trees;
    for (TtId id = 0; id < session->edges->len; id++) {
        const TtEdge *edge = tt_session_edge(session, id);
        double calls = MAX(tt_weight(edge->calls), 1);
        split->shares[id] = timed ? MAX(tt_weight(edge->time), least_share) : calls;
        other_calls[edge->callee] -= calls;
        if (timed)
            other_time[edge->callee] -= tt_weight(edge->time);
    }
    for (TtId id = 0; id < session->functions->len; id++) {
        const TtFunction *function = tt_session_function(session, id);
        double calls = other_calls[id] + tt_weight(function->calls);
        double time = other_time[id] + tt_weight(function->tree);
        gboolean is_root = calls >= 1 || (timed && function->calls == TT_UNKNOWN && time >= 1);
        split->root_shares[id] = !is_root ? 0 : timed ? MAX(time, least_share) : calls;
    }
}

// On a large graph the time goes to waiting for memory. So each pass takes the edges in an order
// that is known beforehand, which lets the processor wait for many at once.
typedef struct {
    TtTimeShares *split;
    const TtSession *session;
    TtId *upward;    // All edges, those of callees before those of their callers.
    double *scratch; // By function.
} Fitter;

static void order_edges(const Fitter *fitter) {
    const TtSession *session = fitter->session;
    const TtCallOrder *order = &fitter->split->order;
    g_autofree guint32 *place = g_new0(guint32, (gsize)session->functions->len + 1);
    for (guint32 rank = session->functions->len, taken = 0; rank-- > 0;) {
        place[order->functions[rank]] = taken;
        taken += tt_session_callees(session, order->functions[rank]).count;
    }
    for (TtId id = 0; id < session->edges->len; id++) {
        const TtEdge *edge = tt_session_edge(session, id);
        fitter->upward[place[edge->caller]++] = id;
        if (tt_call_order_is_recursive(order, edge))
            fitter->split->shares[id] = 0;
    }
}

// Makes each function's shares sum to 1.
static void normalise(const Fitter *fitter) {
    const TtSession *session = fitter->session;
    guint count = session->functions->len;
    double *shares = fitter->split->shares, *roots = fitter->split->root_shares;
    double *sums = memcpy(fitter->scratch, roots, count * sizeof *sums);
    for (TtId id = 0; id < session->edges->len; id++)
        sums[tt_session_edge(session, id)->callee] += shares[id];
    for (TtId id = 0; id < session->edges->len; id++)
        if (shares[id] > 0)
            shares[id] /= sums[tt_session_edge(session, id)->callee];
    for (TtId id = 0; id < count; id++)
        roots[id] = sums[id] > 0 ? roots[id] / sums[id] : 1;
}

// Returns how much the trees moved, in all.
static double sum_trees(const Fitter *fitter) {
    const TtSession *session = fitter->session;
    guint count = session->functions->len;
    const double *shares = fitter->split->shares;
    double *trees = fitter->split->trees, *before = fitter->scratch, moved = 0;
    for (TtId id = 0; id < count; id++) {
        before[id] = trees[id];
        trees[id] = tt_weight(tt_session_function(session, id)->func);
    }
    for (guint i = 0; i < session->edges->len; i++) {
        const TtId *next = &fitter->upward[i];
        __builtin_prefetch(tt_session_edge(session, next[2 * AHEAD]));
        __builtin_prefetch(&shares[next[AHEAD]]);
        __builtin_prefetch(&trees[tt_session_edge(session, next[AHEAD])->caller]);
        __builtin_prefetch(&trees[tt_session_edge(session, next[AHEAD])->callee]);
        const TtEdge *edge = tt_session_edge(session, *next);
        trees[edge->caller] += shares[*next] * trees[edge->callee];
    }
    for (TtId id = 0; id < count; id++)
        moved += fabs(trees[id] - before[id]);
    return moved;
}

// By how much a function's callees should grow to fill the tree time that the source gives it.
// That time is no guide if it was cut short by exit() or inflated by recursion. Within a cycle it
// includes recursive calls, which have no share, so there it is only an upper limit.
static double factor_of(const TtTimeShares *split, const TtSession *session, TtId id,
                        double total) {
    const TtFunction *function = tt_session_function(session, id);
    double func = tt_weight(function->func), below = split->trees[id] - func;
    if (function->tree <= 0 || function->tree < function->func || below <= 0 ||
        function->flags & TT_FUNCTION_SUSPECT || (double)function->tree > 1.05 * total)
        return 1;
    double factor = ((double)function->tree - func) / below;
    return CLAMP(factor, 1e-3, split->order.cyclic[id] ? 1 : 1e3);
}

// Iterative proportional fitting. Counts alone would charge a caller of cheap calls as much as
// one of dear calls; the callers' tree times tell them apart.
static void fit(const Fitter *fitter, GCancellable *cancellable) {
    const TtSession *session = fitter->session;
    gsize count = session->functions->len;
    double total = 0, *factors = fitter->scratch, *shares = fitter->split->shares;
    for (TtId id = 0; id < count; id++)
        total += tt_weight(tt_session_function(session, id)->func);
    gsize rounds = FITTING_WORK / (count + session->edges->len + 1);
    rounds = CLAMP(rounds, MIN_ROUNDS, MAX_ROUNDS);
    while (rounds-- > 0 && !g_cancellable_is_cancelled(cancellable)) {
        for (TtId id = 0; id < count; id++)
            factors[id] = factor_of(fitter->split, session, id, total);
        for (TtId id = 0; id < session->edges->len; id++)
            if (shares[id] > 0)
                shares[id] =
                    MAX(shares[id] * factors[tt_session_edge(session, id)->caller], least_share);
        normalise(fitter);
        if (sum_trees(fitter) <= settled * total)
            break;
    }
}

// Turns the weights of `split` into shares.
static void share_out(TtTimeShares *split, const TtSession *session, gboolean timed,
                      GCancellable *cancellable) {
    g_autofree TtId *upward = g_new0(TtId, (gsize)session->edges->len + 2 * AHEAD);
    g_autofree double *scratch = g_new0(double, (gsize)session->functions->len + 1);
    Fitter fitter = {split, session, upward, scratch};
    order_edges(&fitter);
    normalise(&fitter);
    sum_trees(&fitter);
    if (!timed)
        fit(&fitter, cancellable);
}

static void free_flow(gpointer data) {
    TtTimeShares *split = data;
    tt_call_order_clear(&split->order);
    g_free(split->shares);
    g_free(split->root_shares);
    g_free(split->trees);
    g_free(split);
}

static TtTimeShares *new_flow(const TtSession *session, GCancellable *cancellable) {
    gsize count = session->functions->len;
    TtTimeShares *split = g_new0(TtTimeShares, 1);
    split->shares = g_new0(double, (gsize)session->edges->len + 1);
    split->root_shares = g_new0(double, count + 1);
    split->trees = g_new0(double, count + 1);
    gboolean timed = tt_time_shares_has_edge_times(session);
    weigh(split, session, timed);
    split->order = tt_call_order(session, split->shares, split->root_shares);
    share_out(split, session, timed, cancellable);
    if (g_cancellable_is_cancelled(cancellable))
        g_clear_pointer(&split, free_flow);
    return split;
}

const TtTimeShares *tt_time_shares_get(const TtSession *session, GCancellable *cancellable,
                                       GError **error) {
    TtMemo *memo = (TtMemo *)&session->time_shares;
    g_mutex_lock(&memo->lock);
    if (!memo->value) {
        memo->value = new_flow(session, cancellable);
        memo->free = free_flow;
    }
    const TtTimeShares *split = memo->value;
    g_mutex_unlock(&memo->lock);
    return g_cancellable_set_error_if_cancelled(cancellable, error) ? NULL : split;
}
