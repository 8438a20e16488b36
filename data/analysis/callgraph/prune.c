#include "data/analysis/callgraph/prune.h"

#include "data/model/priority-queue.h"

// `dot` takes some tens of milliseconds for this many, and a second for four times as many.
enum { DEFAULT_NODES = 50, EDGES_PER_NODE = 2 };

typedef enum { CALLERS, CALLEES } Side;

// What is known of a function that is shown.
typedef struct {
    double share;   // How much of its tree time has to do with the centre.
    guint depth;    // Steps from the centre.
    guint8 open[2]; // By side: it is explored that way, and gets a placeholder.
} Shown;

typedef struct {
    const TtSession *session;
    const TtCosts *costs;
    const TtPruneOptions *options;
    TtPruned *result;
    guint max_nodes, max_edges;
    double least;    // The weight below which nothing is shown unasked.
    guint32 *places; // By function: its index among the nodes, plus one; 0 if hidden.
    guint8 *drawn;   // By edge.
    GArray *shown;   // Shown, by node.
} Pruner;

static TtIds edges_of(const Pruner *pruner, TtId function, Side side) {
    return (side == CALLERS ? tt_session_callers : tt_session_callees)(pruner->session, function);
}

static TtId end_of(const Pruner *pruner, TtId edge, Side side) {
    const TtEdge *row = tt_session_edge(pruner->session, edge);
    return side == CALLERS ? row->caller : row->callee;
}

static Shown *shown_of(const Pruner *pruner, TtId function) {
    return &g_array_index(pruner->shown, Shown, pruner->places[function] - 1);
}

static TtId function_at(const Pruner *pruner, guint node) {
    return g_array_index(pruner->result->nodes, TtPrunedNode, node).function;
}

// A recursive edge adds no time, so it weighs its part of the callee's calls. Calls break ties.
static double weigh(const Pruner *pruner, TtId id) {
    const TtEdge *edge = tt_session_edge(pruner->session, id);
    double calls = tt_weight(edge->calls), time = tt_weight(pruner->costs->edge_times[id]);
    if (time == 0) {
        double all = tt_weight(tt_session_function(pruner->session, edge->callee)->calls);
        time = MIN(tt_weight(pruner->costs->trees[edge->caller]),
                   tt_weight(pruner->costs->trees[edge->callee]) * calls / MAX(all, calls + 1));
    }
    return time + calls / (calls + 1e3) / 2;
}

static void show(Pruner *pruner, TtId function, Shown shown) {
    g_array_append_vals(pruner->result->nodes, &(TtPrunedNode){TT_PRUNED_FUNCTION, function, 0}, 1);
    g_array_append_val(pruner->shown, shown);
    pruner->places[function] = pruner->shown->len;
}

static void draw(Pruner *pruner, TtId id) {
    if (pruner->drawn[id])
        return;
    pruner->drawn[id] = TRUE;
    const TtEdge *edge = tt_session_edge(pruner->session, id);
    TtPrunedEdge row = {pruner->places[edge->caller] - 1, pruner->places[edge->callee] - 1, id,
                        edge->calls, pruner->costs->edge_times[id]};
    g_array_append_val(pruner->result->edges, row);
}

// Shows the function at the `side` end of an edge whose other end is shown.
static void reach(Pruner *pruner, TtId edge, Side side) {
    TtId function = end_of(pruner, edge, side);
    const Shown *from = shown_of(pruner, end_of(pruner, edge, !side));
    double tree = MAX(tt_weight(pruner->costs->trees[function]), 1);
    Shown shown = {.share = MIN(from->share * weigh(pruner, edge) / tree, 1),
                   .depth = from->depth + 1};
    shown.open[side] = TRUE;
    show(pruner, function, shown);
    draw(pruner, edge);
}

static void offer_neighbours(const Pruner *pruner, GArray *queue, TtId function, Side side,
                             double least) {
    double share = shown_of(pruner, function)->share;
    TtIds edges = edges_of(pruner, function, side);
    for (guint i = 0; i < edges.count; i++) {
        double weight = share * weigh(pruner, edges.ids[i]);
        if (weight >= least && !pruner->places[end_of(pruner, edges.ids[i], side)])
            tt_priority_queue_push(queue, weight, edges.ids[i], side);
    }
}

// The two sides take turns, so that a long chain of callers leaves room for the callees.
static void grow_from_centre(Pruner *pruner) {
    const TtPruneOptions *options = pruner->options;
    const guint depths[] = {options->caller_depth, options->callee_depth};
    g_autoptr(GArray) callers = tt_priority_queue_new();
    g_autoptr(GArray) callees = tt_priority_queue_new();
    GArray *queues[] = {callers, callees};
    show(pruner, options->centre, (Shown){1, 0, {TRUE, TRUE}});
    for (Side side = CALLERS; side <= CALLEES; side++)
        if (depths[side] > 0)
            offer_neighbours(pruner, queues[side], options->centre, side, pruner->least);
    for (Side side = CALLEES; pruner->shown->len < pruner->max_nodes && callers->len + callees->len;
         side = !side) {
        TtWeightedId next;
        if (!tt_priority_queue_pop(queues[side], &next) ||
            pruner->places[end_of(pruner, next.id, side)])
            continue;
        TtId function = end_of(pruner, next.id, side);
        reach(pruner, next.id, side);
        if (shown_of(pruner, function)->depth < depths[side])
            offer_neighbours(pruner, queues[side], function, side, pruner->least);
    }
}

static gboolean is_root(const Pruner *pruner, TtId function) {
    TtIds edges = edges_of(pruner, function, CALLERS);
    gint64 called = 0;
    for (guint i = 0; i < edges.count; i++)
        called = tt_figure_add(called, tt_session_edge(pruner->session, edges.ids[i])->calls);
    return edges.count == 0 ||
           (edges.count == 1 && end_of(pruner, edges.ids[0], CALLERS) == function) ||
           (called != TT_UNKNOWN && tt_session_function(pruner->session, function)->calls > called);
}

// By function, one more than its steps from a root. A cycle that nothing calls is its own root.
static guint32 *find_levels(const Pruner *pruner) {
    guint32 count = pruner->session->functions->len, head = 0, tail = 0;
    guint32 *levels = g_new0(guint32, (gsize)count + 1);
    g_autofree TtId *queue = g_new0(TtId, (gsize)count + 1);
    for (TtId id = 0; id < count; id++)
        if (is_root(pruner, id))
            levels[queue[tail++] = id] = 1;
    for (TtId unreached = 0; head < count; head++) {
        for (; head == tail; unreached++)
            if (!levels[unreached])
                levels[queue[tail++] = unreached] = 1;
        TtIds edges = edges_of(pruner, queue[head], CALLEES);
        for (guint i = 0; i < edges.count; i++) {
            TtId callee = end_of(pruner, edges.ids[i], CALLEES);
            if (!levels[callee])
                levels[queue[tail++] = callee] = levels[queue[head]] + 1;
        }
    }
    return levels;
}

static TtId heaviest_shown_caller(const Pruner *pruner, TtId function) {
    TtId best = TT_NO_ID;
    TtIds edges = edges_of(pruner, function, CALLERS);
    for (guint i = 0; i < edges.count; i++) {
        TtId caller = end_of(pruner, edges.ids[i], CALLERS);
        if (caller != function && pruner->places[caller] &&
            (best == TT_NO_ID || weigh(pruner, edges.ids[i]) > weigh(pruner, best)))
            best = edges.ids[i];
    }
    return best;
}

static void show_whole_program(Pruner *pruner) {
    g_autofree guint32 *levels = find_levels(pruner);
    g_autoptr(GArray) queue = tt_priority_queue_new();
    for (TtId id = 0; id < pruner->session->functions->len; id++) {
        double tree = tt_weight(pruner->costs->trees[id]);
        // Among equal times, the outer function goes first.
        if (tree >= pruner->least && levels[id] - 1 <= pruner->options->callee_depth)
            tt_priority_queue_push(queue, tree + 0.5 / levels[id], id, 0);
    }
    for (TtWeightedId next;
         pruner->shown->len < pruner->max_nodes && tt_priority_queue_pop(queue, &next);)
        show(pruner, next.id, (Shown){.share = 1, .open[CALLEES] = TRUE});
    for (guint node = 0; node < pruner->shown->len; node++) {
        TtId edge = heaviest_shown_caller(pruner, function_at(pruner, node));
        if (edge != TT_NO_ID)
            draw(pruner, edge);
        else
            shown_of(pruner, function_at(pruner, node))->open[CALLERS] = TRUE;
    }
}

static void expand(Pruner *pruner, const TtExpansion *expansion) {
    if (expansion->function >= pruner->session->functions->len ||
        !pruner->places[expansion->function])
        return;
    Side side = expansion->kind == TT_PRUNED_MORE_CALLERS ? CALLERS : CALLEES;
    g_autoptr(GArray) queue = tt_priority_queue_new();
    offer_neighbours(pruner, queue, expansion->function, side, 0);
    TtWeightedId next;
    for (guint i = 0; i < TT_PRUNE_EXPANSION && tt_priority_queue_pop(queue, &next); i++)
        reach(pruner, next.id, side);
}

// Direct recursion and the centre's own edges are always drawn, and the rest as the budget allows.
static void draw_other_edges(Pruner *pruner) {
    TtId centre = pruner->options->centre;
    g_autoptr(GArray) queue = tt_priority_queue_new();
    for (guint node = 0; node < pruner->shown->len; node++) {
        TtId caller = function_at(pruner, node);
        TtIds edges = edges_of(pruner, caller, CALLEES);
        for (guint i = 0; i < edges.count; i++) {
            TtId id = edges.ids[i], callee = end_of(pruner, id, CALLEES);
            if (!pruner->places[callee] || pruner->drawn[id])
                continue;
            if (callee == caller || callee == centre || caller == centre)
                draw(pruner, id);
            else if (weigh(pruner, id) >= pruner->least)
                tt_priority_queue_push(queue, weigh(pruner, id), id, 0);
        }
    }
    for (TtWeightedId next;
         pruner->result->edges->len < pruner->max_edges && tt_priority_queue_pop(queue, &next);)
        draw(pruner, next.id);
}

static void add_placeholder(Pruner *pruner, guint node, Side side) {
    TtPrunedNode more = {side == CALLERS ? TT_PRUNED_MORE_CALLERS : TT_PRUNED_MORE_CALLEES,
                         function_at(pruner, node), 0};
    guint place = pruner->result->nodes->len;
    TtPrunedEdge sum = {side == CALLERS ? place : node, side == CALLERS ? node : place, TT_NO_ID, 0,
                        0};
    TtIds edges = edges_of(pruner, more.function, side);
    for (guint i = 0; i < edges.count; i++) {
        if (pruner->places[end_of(pruner, edges.ids[i], side)])
            continue;
        more.hidden++;
        sum.calls = tt_figure_add(sum.calls, tt_session_edge(pruner->session, edges.ids[i])->calls);
        sum.time = tt_figure_add(sum.time, MAX(pruner->costs->edge_times[edges.ids[i]], 0));
    }
    if (more.hidden > 0) {
        g_array_append_val(pruner->result->nodes, more);
        g_array_append_val(pruner->result->edges, sum);
    }
}

TtPruned *tt_prune(const TtSession *session, const TtCosts *costs, const TtPruneOptions *options,
                   GCancellable *cancellable, GError **error) {
    g_return_val_if_fail(options->centre == TT_NO_ID || options->centre < session->functions->len,
                         NULL);
    g_autoptr(TtPruned) result = g_new0(TtPruned, 1);
    result->nodes = g_array_new(FALSE, FALSE, sizeof(TtPrunedNode));
    result->edges = g_array_new(FALSE, FALSE, sizeof(TtPrunedEdge));
    result->estimated = costs->estimated;
    g_autofree guint32 *places = g_new0(guint32, (gsize)session->functions->len + 1);
    g_autofree guint8 *drawn = g_new0(guint8, (gsize)session->edges->len + 1);
    g_autoptr(GArray) shown = g_array_new(FALSE, FALSE, sizeof(Shown));
    gboolean whole = options->centre == TT_NO_ID;
    guint max_nodes = options->max_nodes ? options->max_nodes : DEFAULT_NODES;
    guint max_edges = MIN(max_nodes, G_MAXUINT / EDGES_PER_NODE) * EDGES_PER_NODE;
    double least =
        options->min_share * tt_weight(whole ? session->total : costs->trees[options->centre]);
    Pruner pruner = {session, costs,     options,
                     result,  max_nodes, options->max_edges ? options->max_edges : max_edges,
                     least,   places,    drawn,
                     shown};

    if (whole)
        show_whole_program(&pruner);
    else
        grow_from_centre(&pruner);
    for (guint i = 0; i < options->expansion_count && !g_cancellable_is_cancelled(cancellable); i++)
        expand(&pruner, &options->expansions[i]);
    if (g_cancellable_set_error_if_cancelled(cancellable, error))
        return NULL;
    draw_other_edges(&pruner);
    result->hidden_functions = session->functions->len - result->nodes->len;
    result->hidden_edges = session->edges->len - result->edges->len;
    for (guint node = 0; node < shown->len; node++)
        for (Side side = CALLERS; side <= CALLEES; side++)
            if (g_array_index(shown, Shown, node).open[side])
                add_placeholder(&pruner, node, side);
    return g_steal_pointer(&result);
}

void tt_pruned_free(TtPruned *pruned) {
    g_array_unref(pruned->nodes);
    g_array_unref(pruned->edges);
    g_free(pruned);
}
