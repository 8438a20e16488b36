#include "data/analysis/callgraph/prune.h"

#include "data/analysis/callgraph/whole-program.h"
#include "data/model/priority-queue.h"

// `dot` takes some tens of milliseconds for this many, and a second for four times as many.
enum { DEFAULT_NODES = 50, EDGES_PER_NODE = 2 };

// In a compact graph, the least share of the time that is worth a placeholder.
#define LEAST_HIDDEN 0.1

static void draw(TtPruner *pruner, TtId edge) {
    tt_pruner_draw(pruner, edge, tt_pruner_end(pruner, edge, TT_CALLERS), 0);
}

// Shows the function at the `side` end of an edge whose other end is shown.
static void reach(TtPruner *pruner, TtId edge, TtCallSide side) {
    TtId function = tt_pruner_end(pruner, edge, side);
    const TtShown *from = tt_pruner_shown(pruner, tt_pruner_end(pruner, edge, !side));
    double tree = MAX(tt_weight(pruner->costs->trees[function]), 1);
    TtShown shown = {.share = MIN(from->share * tt_pruner_weigh(pruner, edge) / tree, 1),
                     .depth = from->depth + 1};
    shown.open[side] = TRUE;
    tt_pruner_show(pruner, function, shown);
    draw(pruner, edge);
}

static void offer_neighbours(const TtPruner *pruner, GArray *queue, TtId function, TtCallSide side,
                             double least) {
    double share = tt_pruner_shown(pruner, function)->share;
    TtIds edges = tt_pruner_edges(pruner, function, side);
    for (guint i = 0; i < edges.count; i++) {
        double weight = share * tt_pruner_weigh(pruner, edges.ids[i]);
        // What is nearer to the centre counts for more.
        if (weight >= least && !pruner->places[tt_pruner_end(pruner, edges.ids[i], side)])
            tt_priority_queue_push(queue, weight / (1 + tt_pruner_shown(pruner, function)->depth),
                                   edges.ids[i], side);
    }
}

// The two sides take turns, so that a long chain of callers leaves room for the callees.
static void grow_from_centre(TtPruner *pruner) {
    const TtPruneOptions *options = pruner->options;
    const guint depths[] = {options->caller_depth, options->callee_depth};
    g_autoptr(GArray) callers = tt_priority_queue_new();
    g_autoptr(GArray) callees = tt_priority_queue_new();
    GArray *queues[] = {callers, callees};
    tt_pruner_show(pruner, options->centre, (TtShown){1, 0, {TRUE, TRUE}, {TRUE, TRUE}});
    for (TtCallSide side = TT_CALLERS; side <= TT_CALLEES; side++)
        if (depths[side] > 0)
            offer_neighbours(pruner, queues[side], options->centre, side, pruner->least);
    for (TtCallSide side = TT_CALLEES;
         pruner->shown->len < pruner->max_nodes && callers->len + callees->len; side = !side) {
        TtWeightedId next;
        if (!tt_priority_queue_pop(queues[side], &next) ||
            pruner->places[tt_pruner_end(pruner, next.id, side)])
            continue;
        TtId function = tt_pruner_end(pruner, next.id, side);
        reach(pruner, next.id, side);
        if (tt_pruner_shown(pruner, function)->depth < depths[side])
            offer_neighbours(pruner, queues[side], function, side, pruner->least);
    }
}

static void expand(TtPruner *pruner, const TtExpansion *expansion) {
    if (expansion->function >= pruner->session->functions->len ||
        !pruner->places[expansion->function])
        return;
    TtCallSide side = expansion->kind == TT_PRUNED_MORE_CALLERS ? TT_CALLERS : TT_CALLEES;
    g_autoptr(GArray) queue = tt_priority_queue_new();
    tt_pruner_shown(pruner, expansion->function)->wanted[side] = TRUE;
    offer_neighbours(pruner, queue, expansion->function, side, 0);
    TtWeightedId next;
    for (guint i = 0; i < TT_PRUNE_EXPANSION && tt_priority_queue_pop(queue, &next); i++)
        reach(pruner, next.id, side);
}

// Direct recursion and the centre's own edges are drawn whatever the budget.
static void draw_other_edges(TtPruner *pruner) {
    TtId centre = pruner->options->centre;
    g_autoptr(GArray) queue = tt_priority_queue_new();
    for (guint node = 0; node < pruner->shown->len; node++) {
        TtId caller = tt_pruner_function(pruner, node);
        TtIds edges = tt_pruner_edges(pruner, caller, TT_CALLEES);
        for (guint i = 0; i < edges.count; i++) {
            TtId id = edges.ids[i], callee = tt_pruner_end(pruner, id, TT_CALLEES);
            if (!pruner->places[callee] || pruner->drawn[id])
                continue;
            gboolean own = callee == caller || callee == centre || caller == centre;
            if (own && (!pruner->options->compact || tt_pruner_weigh(pruner, id) >= pruner->least))
                draw(pruner, id);
            else if (tt_pruner_weigh(pruner, id) >= pruner->least)
                tt_priority_queue_push(queue, tt_pruner_weigh(pruner, id), id, 0);
        }
    }
    for (TtWeightedId next;
         pruner->result->edges->len < pruner->max_edges && tt_priority_queue_pop(queue, &next);)
        draw(pruner, next.id);
}

static void add_placeholder(TtPruner *pruner, guint node, TtCallSide side) {
    TtPrunedNode more = {side == TT_CALLERS ? TT_PRUNED_MORE_CALLERS : TT_PRUNED_MORE_CALLEES,
                         tt_pruner_function(pruner, node), 0};
    guint place = pruner->result->nodes->len;
    TtPrunedEdge sum = {
        side == TT_CALLERS ? place : node, side == TT_CALLERS ? node : place, TT_NO_ID, 0, 0, 0};
    TtIds edges = tt_pruner_edges(pruner, more.function, side);
    for (guint i = 0; i < edges.count; i++) {
        if (pruner->places[tt_pruner_end(pruner, edges.ids[i], side)] ||
            pruner->drawn[edges.ids[i]] || (side == TT_CALLEES && pruner->passed[edges.ids[i]]))
            continue;
        more.hidden++;
        sum.calls = tt_figure_add(sum.calls, tt_session_edge(pruner->session, edges.ids[i])->calls);
        sum.time = tt_figure_add(sum.time, MAX(pruner->costs->edge_times[edges.ids[i]], 0));
    }
    // Under recursion one callee's time can hold another's.
    if (pruner->costs->trees[more.function] > 0)
        sum.time = MIN(sum.time, pruner->costs->trees[more.function]);
    const TtShown *shown = tt_pruner_shown(pruner, more.function);
    gboolean matters =
        side == TT_CALLEES && shown->share * tt_weight(sum.time) >= LEAST_HIDDEN * pruner->whole;
    if (more.hidden > 0 && (matters || shown->wanted[side] || !pruner->options->compact)) {
        g_array_append_val(pruner->result->nodes, more);
        g_array_append_val(pruner->result->edges, sum);
    }
}

static void add_start(TtPruner *pruner) {
    for (guint i = 0; i < pruner->tops->len; i++)
        g_array_index(pruner->tops, TtPrunedEdge, i).from = pruner->result->nodes->len;
    g_array_append_vals(pruner->result->edges, pruner->tops->data, pruner->tops->len);
    g_array_append_vals(pruner->result->nodes, &(TtPrunedNode){TT_PRUNED_START, TT_NO_ID, 0}, 1);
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
    g_autoptr(GArray) shown = g_array_new(FALSE, FALSE, sizeof(TtShown));
    gboolean whole = options->centre == TT_NO_ID;
    guint max_nodes = options->max_nodes ? options->max_nodes : DEFAULT_NODES;
    guint max_edges = MIN(max_nodes, G_MAXUINT / EDGES_PER_NODE) * EDGES_PER_NODE;
    g_autofree guint8 *passed = g_new0(guint8, (gsize)session->edges->len + 1);
    g_autoptr(GArray) tops = g_array_new(FALSE, FALSE, sizeof(TtPrunedEdge));
    double time = tt_weight(whole ? session->total : costs->trees[options->centre]);
    TtPruner pruner = {session,   costs,
                       options,   result,
                       max_nodes, options->max_edges ? options->max_edges : max_edges,
                       time,      options->min_share * time,
                       places,    drawn,
                       passed,    shown,
                       tops};

    if (whole)
        tt_prune_whole_program(&pruner);
    else
        grow_from_centre(&pruner);
    for (guint i = 0; i < options->expansion_count && !g_cancellable_is_cancelled(cancellable); i++)
        expand(&pruner, &options->expansions[i]);
    if (g_cancellable_set_error_if_cancelled(cancellable, error))
        return NULL;
    draw_other_edges(&pruner);
    result->hidden_functions = session->functions->len - result->nodes->len;
    for (TtId id = 0; id < session->edges->len; id++)
        result->hidden_edges += !drawn[id];
    if (options->compact && tops->len > 1)
        add_start(&pruner);
    for (guint node = 0; node < shown->len; node++)
        for (TtCallSide side = TT_CALLERS; side <= TT_CALLEES; side++)
            if (g_array_index(shown, TtShown, node).open[side])
                add_placeholder(&pruner, node, side);
    return g_steal_pointer(&result);
}

void tt_pruned_free(TtPruned *pruned) {
    g_array_unref(pruned->nodes);
    g_array_unref(pruned->edges);
    g_free(pruned);
}
