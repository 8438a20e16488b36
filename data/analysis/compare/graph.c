// Carries a comparison over to the edges of a call graph and the paths of a call tree.

#include "data/analysis/compare/compare.h"

#include "data/presentation/units.h"

// For one function of the side that is not drawn: where it occurs below the caller at hand.
typedef struct {
    TtId caller_plus_one, item;
} Slot;

static TtId counterpart(const TtComparison *comparison, TtSide side, TtId function) {
    return tt_comparison_row(comparison, comparison->rows[side][function])->ids[!side];
}

static double per_run(const TtComparison *comparison, TtSide side, gint64 figure,
                      gboolean is_time) {
    double unit = is_time && side == TT_BEFORE ? comparison->conversion : 1;
    return tt_figure_value(figure) / comparison->sessions[side]->info.runs * unit;
}

// Edges and paths keep no spread, so they take the verdict of their function where it agrees.
static TtChange make_change(const double figures[2], const TtChange *of_function) {
    TtChange change = {figures[TT_BEFORE], figures[TT_AFTER], TT_VERDICT_UNTESTED};
    TtVerdict direction = change.after > change.before ? TT_VERDICT_MORE : TT_VERDICT_LESS;
    if (isnan(change.before) || isnan(change.after))
        change.verdict = TT_VERDICT_UNKNOWN;
    else if (change.before == change.after)
        change.verdict = TT_VERDICT_SAME;
    else if (of_function->verdict == direction ||
             (of_function->verdict == TT_VERDICT_NOISE && change.before && change.after))
        change.verdict = of_function->verdict;
    return change;
}

TtChange *tt_comparison_edges(const TtComparison *comparison, TtSide side) {
    const TtSession *drawn = comparison->sessions[side], *other = comparison->sessions[!side];
    TtChange *changes = g_new0(TtChange, drawn->edges->len + 1);
    g_autofree Slot *slots = g_new0(Slot, other->functions->len + 1);
    for (TtId caller = 0; caller < drawn->functions->len; caller++) {
        TtId twin = counterpart(comparison, side, caller);
        TtIds theirs = twin == TT_NO_ID ? (TtIds){0} : tt_session_callees(other, twin);
        for (guint i = 0; i < theirs.count; i++)
            slots[tt_session_edge(other, theirs.ids[i])->callee] =
                (Slot){caller + 1, theirs.ids[i]};
        TtIds ours = tt_session_callees(drawn, caller);
        for (guint i = 0; i < ours.count; i++) {
            const TtEdge *edge = tt_session_edge(drawn, ours.ids[i]);
            const TtDifference *row =
                tt_comparison_row(comparison, comparison->rows[side][edge->callee]);
            TtId callee = row->ids[!side];
            double calls[2] = {0};
            calls[side] = per_run(comparison, side, edge->calls, FALSE);
            if (callee != TT_NO_ID && slots[callee].caller_plus_one == caller + 1)
                calls[!side] = per_run(comparison, !side,
                                       tt_session_edge(other, slots[callee].item)->calls, FALSE);
            changes[ours.ids[i]] = make_change(calls, &row->calls);
        }
    }
    return changes;
}

typedef struct {
    const TtComparison *comparison;
    const TtCallTree *drawn, *other;
    TtSide side;
    Slot *slots;
    TtId *twins;  // For each node of `drawn`: its path's node in `other`, or TT_NO_ID.
    TtId *judges; // And the function whose verdict it takes.
    TtChange *changes;
} PathWalk;

static void compare_children(const PathWalk *walk, TtId parent) {
    const TtComparison *comparison = walk->comparison;
    TtSide side = walk->side;
    gboolean is_top = parent == TT_NO_ID;
    TtId twin = is_top ? TT_NO_ID : walk->twins[parent], stamp = is_top ? TT_NO_ID : parent + 1;
    // Below a node that is yet to be expanded, the other side's time is not known to be 0.
    gboolean hidden =
        !is_top && (twin == TT_NO_ID ? walk->changes[parent].verdict == TT_VERDICT_UNKNOWN
                                     : tt_call_tree_node(walk->other, twin)->pending);
    TtCallNodes theirs =
        is_top || twin != TT_NO_ID ? tt_call_tree_children(walk->other, twin) : (TtCallNodes){0};
    for (TtId id = theirs.first; id < theirs.first + theirs.count; id++)
        walk->slots[tt_call_tree_node(walk->other, id)->function] = (Slot){stamp, id};

    gboolean top_down = walk->drawn->direction == TT_CALL_TREE_TOP_DOWN;
    TtCallNodes ours = tt_call_tree_children(walk->drawn, parent);
    for (TtId id = ours.first; id < ours.first + ours.count; id++) {
        const TtCallNode *node = tt_call_tree_node(walk->drawn, id);
        TtId function = counterpart(comparison, side, node->function);
        gboolean found = function != TT_NO_ID && walk->slots[function].caller_plus_one == stamp;
        walk->twins[id] = found ? walk->slots[function].item : TT_NO_ID;
        walk->judges[id] = top_down || is_top ? node->function : walk->judges[parent];
        gint64 theirs_time = found    ? tt_call_tree_node(walk->other, walk->twins[id])->tree
                             : hidden ? TT_UNKNOWN
                                      : 0;
        double times[2];
        times[side] = per_run(comparison, side, node->tree, TRUE);
        times[!side] = per_run(comparison, !side, theirs_time, TRUE);
        const TtDifference *row =
            tt_comparison_row(comparison, comparison->rows[side][walk->judges[id]]);
        walk->changes[id] = make_change(times, top_down ? &row->tree : &row->func);
    }
}

TtChange *tt_comparison_paths(const TtComparison *comparison, const TtCallTree *const trees[2],
                              TtSide side) {
    guint count = trees[side]->nodes->len;
    g_autofree Slot *slots = g_new0(Slot, comparison->sessions[!side]->functions->len + 1);
    g_autofree TtId *twins = g_new0(TtId, count + 1);
    g_autofree TtId *judges = g_new0(TtId, count + 1);
    PathWalk walk = {comparison, trees[side], trees[!side], side,
                     slots,      twins,       judges,       g_new0(TtChange, count + 1)};
    compare_children(&walk, TT_NO_ID);
    for (TtId id = 0; id < count; id++)
        compare_children(&walk, id);
    return walk.changes;
}
