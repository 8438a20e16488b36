// Each function gets one way in, so that together they form a tree below the roots. Going up that
// tree from any function leads to one that is shown, or to the start; so no island is left.
#include "data/analysis/callgraph/whole-program.h"

#include "data/model/priority-queue.h"

#include <math.h>

enum {
    LONGEST_SEARCH = 1000, // Steps, for whether a caller lies below its callee.
    SIDE_WAY = 5,          // A way in is drawn if it brings one part in this many of the time.
};

enum { BY_EDGE, AS_ROOT }; // What an id in the queue is.

typedef struct {
    TtPruner *pruner;
    TtId *ways;      // By function: an edge, or TT_NO_ID for a root.
    guint32 *orders; // By function: from 1, and a caller's before those that it led to.
    guint32 reached;
} Tree;

// The time that no caller brings. Calls from code that is not counted make no root of a function.
static double root_weight(const TtPruner *pruner, TtId function) {
    double weight = tt_weight(pruner->costs->trees[function]);
    gboolean called = FALSE;
    TtIds edges = tt_pruner_edges(pruner, function, TT_CALLERS);
    for (guint i = 0; i < edges.count; i++) {
        weight -= tt_weight(pruner->costs->edge_times[edges.ids[i]]);
        called |= tt_pruner_end(pruner, edges.ids[i], TT_CALLERS) != function;
    }
    return called ? MAX(weight, 0) - 1 : INFINITY;
}

static void reach(Tree *tree, GArray *queue, TtId function, TtId way) {
    tree->ways[function] = way;
    tree->orders[function] = ++tree->reached;
    TtIds edges = tt_pruner_edges(tree->pruner, function, TT_CALLEES);
    for (guint i = 0; i < edges.count; i++)
        if (!tree->orders[tt_pruner_end(tree->pruner, edges.ids[i], TT_CALLEES)])
            tt_priority_queue_push(queue, tt_pruner_weigh(tree->pruner, edges.ids[i]), edges.ids[i],
                                   BY_EDGE);
}

// Along the heaviest edges first. A cycle that nothing calls gets a root last of all.
static void grow(Tree *tree) {
    g_autoptr(GArray) queue = tt_priority_queue_new();
    for (TtId id = 0; id < tree->pruner->session->functions->len; id++)
        tt_priority_queue_push(queue, root_weight(tree->pruner, id), id, AS_ROOT);
    for (TtWeightedId next; tt_priority_queue_pop(queue, &next);) {
        TtId way = next.extra == AS_ROOT ? TT_NO_ID : next.id;
        TtId function = way == TT_NO_ID ? next.id : tt_pruner_end(tree->pruner, way, TT_CALLEES);
        if (!tree->orders[function])
            reach(tree, queue, function, way);
    }
}

static TtId caller_of(const Tree *tree, TtId function) {
    TtId way = tree->ways[function];
    return way == TT_NO_ID ? TT_NO_ID : tt_pruner_end(tree->pruner, way, TT_CALLERS);
}

static gboolean may_lie_below(const Tree *tree, TtId function, TtId above) {
    for (guint steps = 0; function != TT_NO_ID; function = caller_of(tree, function))
        if (function == above || ++steps > LONGEST_SEARCH)
            return TRUE;
    return FALSE;
}

// A heavier caller may have been reached only after the function itself.
static void take_heaviest_way(Tree *tree, TtId function) {
    const TtPruner *pruner = tree->pruner;
    TtId way = tree->ways[function];
    double most = way == TT_NO_ID ? root_weight(pruner, function) : tt_pruner_weigh(pruner, way);
    TtIds edges = tt_pruner_edges(pruner, function, TT_CALLERS);
    for (guint i = 0; i < edges.count; i++) {
        double weight = tt_pruner_weigh(pruner, edges.ids[i]);
        if (weight > most &&
            !may_lie_below(tree, tt_pruner_end(pruner, edges.ids[i], TT_CALLERS), function)) {
            tree->ways[function] = edges.ids[i];
            most = weight;
        }
    }
}

// Its func time, and what goes to other callees than the heaviest. A wrapper has next to none.
static double own_part(const TtPruner *pruner, TtId function) {
    double all = 0, heaviest = 0;
    TtIds edges = tt_pruner_edges(pruner, function, TT_CALLEES);
    for (guint i = 0; i < edges.count; i++) {
        double time = tt_weight(pruner->costs->edge_times[edges.ids[i]]);
        all += time;
        heaviest = MAX(heaviest, time);
    }
    return MIN(tt_weight(tt_session_function(pruner->session, function)->func) + all - heaviest,
               tt_weight(pruner->costs->trees[function]));
}

// Whether its heavy functions leave most of the room free, wrappers and all.
static gboolean is_small(const TtPruner *pruner) {
    guint count = 0;
    for (TtId id = 0; id < pruner->session->functions->len; id++)
        count += tt_weight(pruner->costs->trees[id]) >= pruner->least;
    return count <= pruner->max_nodes / 3;
}

// They are shown by tree time, and among equals the outer function first.
static void choose(const Tree *tree) {
    TtPruner *pruner = tree->pruner;
    g_autoptr(GArray) queue = tt_priority_queue_new();
    g_autoptr(GArray) chosen = tt_priority_queue_new();
    gboolean keeps_wrappers = is_small(pruner);
    for (TtId id = 0; id < pruner->session->functions->len; id++) {
        double part = own_part(pruner, id);
        if ((keeps_wrappers ? tt_weight(pruner->costs->trees[id]) : part) >= pruner->least)
            tt_priority_queue_push(queue, part + 0.5 / tree->orders[id], id, 0);
    }
    for (TtWeightedId next; chosen->len < pruner->max_nodes && tt_priority_queue_pop(queue, &next);)
        tt_priority_queue_push(
            chosen, tt_weight(pruner->costs->trees[next.id]) + 0.5 / tree->orders[next.id], next.id,
            0);
    for (TtWeightedId next; tt_priority_queue_pop(chosen, &next);)
        tt_pruner_show(pruner, next.id, (TtShown){.share = 1, .open[TT_CALLEES] = TRUE});
}

// Draws an edge from the nearest shown function at or above its caller. FALSE if there is none.
static gboolean draw_from_above(Tree *tree, TtId edge) {
    TtPruner *pruner = tree->pruner;
    TtId from = tt_pruner_end(pruner, edge, TT_CALLERS);
    guint32 skipped = 0;
    for (; from != TT_NO_ID && !pruner->places[from]; from = caller_of(tree, from), skipped++)
        if (tree->ways[from] != TT_NO_ID)
            pruner->passed[tree->ways[from]] = TRUE;
    if (from != TT_NO_ID)
        tt_pruner_draw(pruner, edge, from, skipped);
    return from != TT_NO_ID;
}

// Besides the heaviest way: any that brings much of the time, and the one with most of the calls.
static void draw_side_ways(Tree *tree, TtId function) {
    TtPruner *pruner = tree->pruner;
    double calls = tt_weight(tt_session_function(pruner->session, function)->calls);
    double least = MAX(tt_weight(pruner->costs->trees[function]) / SIDE_WAY, MAX(pruner->least, 1));
    double missing = 0;
    TtIds edges = tt_pruner_edges(pruner, function, TT_CALLERS);
    for (guint i = 0; i < edges.count; i++) {
        TtId edge = edges.ids[i];
        double brought = tt_weight(tt_session_edge(pruner->session, edge)->calls);
        if (tt_weight(pruner->costs->edge_times[edge]) >= least || brought > calls / 2)
            draw_from_above(tree, edge);
        if (!pruner->places[tt_pruner_end(pruner, edge, TT_CALLERS)] && !pruner->drawn[edge] &&
            edge != tree->ways[function])
            missing += brought;
    }
    TtShown *shown = tt_pruner_shown(pruner, function);
    shown->open[TT_CALLERS] = shown->wanted[TT_CALLERS] = missing > calls * 0.9;
}

static void join(Tree *tree, guint node) {
    TtPruner *pruner = tree->pruner;
    TtId function = tt_pruner_function(pruner, node), way = tree->ways[function];
    if (way != TT_NO_ID && draw_from_above(tree, way))
        return;
    TtPrunedEdge top = {0,
                        node,
                        TT_NO_ID,
                        TT_UNKNOWN,
                        way == TT_NO_ID ? pruner->costs->trees[function]
                                        : pruner->costs->edge_times[way],
                        0};
    g_array_append_val(pruner->tops, top);
}

void tt_prune_whole_program(TtPruner *pruner) {
    guint count = pruner->session->functions->len;
    g_autofree TtId *ways = tt_ids_new_absent(count);
    g_autofree guint32 *orders = g_new0(guint32, (gsize)count + 1);
    Tree tree = {pruner, ways, orders, 0};
    grow(&tree);
    choose(&tree);
    for (guint node = 0; node < pruner->shown->len; node++) {
        TtId function = tt_pruner_function(pruner, node);
        for (guint steps = 0; function != TT_NO_ID && steps < LONGEST_SEARCH &&
                              (steps == 0 || !pruner->places[function]);
             steps++) {
            take_heaviest_way(&tree, function);
            function = caller_of(&tree, function);
        }
    }
    for (guint node = 0; node < pruner->shown->len; node++)
        join(&tree, node);
    for (guint node = 0; node < pruner->shown->len; node++)
        draw_side_ways(&tree, tt_pruner_function(pruner, node));
}
