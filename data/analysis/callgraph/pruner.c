#include "data/analysis/callgraph/pruner.h"

#include "data/model/priority-queue.h"

// A recursive edge adds no time, so it weighs its part of the callee's calls. Calls break ties.
double tt_pruner_weigh(const TtPruner *pruner, TtId id) {
    const TtEdge *edge = tt_session_edge(pruner->session, id);
    double calls = tt_weight(edge->calls), time = tt_weight(pruner->costs->edge_times[id]);
    if (time == 0) {
        double all = tt_weight(tt_session_function(pruner->session, edge->callee)->calls);
        time = MIN(tt_weight(pruner->costs->trees[edge->caller]),
                   tt_weight(pruner->costs->trees[edge->callee]) * calls / MAX(all, calls + 1));
    }
    return time + calls / (calls + 1e3) / 2;
}

void tt_pruner_show(TtPruner *pruner, TtId function, TtShown shown) {
    g_array_append_vals(pruner->result->nodes, &(TtPrunedNode){TT_PRUNED_FUNCTION, function, 0}, 1);
    g_array_append_val(pruner->shown, shown);
    pruner->places[function] = pruner->shown->len;
}

void tt_pruner_draw(TtPruner *pruner, TtId id, TtId from, guint32 skipped) {
    if (pruner->drawn[id])
        return;
    pruner->drawn[id] = TRUE;
    const TtEdge *edge = tt_session_edge(pruner->session, id);
    TtPrunedEdge row = {pruner->places[from] - 1,
                        pruner->places[edge->callee] - 1,
                        id,
                        edge->calls,
                        pruner->costs->edge_times[id],
                        skipped};
    for (guint i = 0; i < pruner->result->edges->len; i++) {
        TtPrunedEdge *twin = &g_array_index(pruner->result->edges, TtPrunedEdge, i);
        if (twin->from != row.from || twin->to != row.to)
            continue;
        twin->calls = tt_figure_add(twin->calls, row.calls);
        twin->time = tt_figure_add(twin->time, row.time);
        twin->skipped = MAX(twin->skipped, skipped);
        return;
    }
    g_array_append_val(pruner->result->edges, row);
}
