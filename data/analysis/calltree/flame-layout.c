#include "data/analysis/calltree/flame-layout.h"

#include "data/analysis/callgraph/time-shares.h"
#include "data/model/priority-queue.h"

#include <string.h>

static const TtFlameBox *box_at(const TtFlame *flame, guint index) {
    return &g_array_index(flame->boxes, TtFlameBox, index);
}

static TtFlameBox new_box(const TtCallTree *tree, TtId id, double start, double width) {
    const TtCallNode *node = tt_call_tree_node(tree, id);
    return (TtFlameBox){id, node->function, node->depth, start, width};
}

static int compare_names(gconstpointer left, gconstpointer right, gpointer session) {
    TtId a = ((const TtFlameBox *)left)->function, b = ((const TtFlameBox *)right)->function;
    int order =
        strcmp(tt_session_function(session, a)->name, tt_session_function(session, b)->name);
    return order ? order : (a > b) - (a < b);
}

// Siblings go by name, so that they keep their places from one snapshot or run to the next.
static void add_children(TtFlame *flame, TtId parent, double start, double min_width) {
    TtCallNodes children = tt_call_tree_children(flame->tree, parent);
    guint first = flame->boxes->len;
    for (TtId id = children.first; id < children.first + children.count; id++) {
        gint64 time = tt_call_tree_node(flame->tree, id)->tree;
        if (time == 0 || (double)time < min_width * (double)flame->total)
            break;
        TtFlameBox box = new_box(flame->tree, id, 0, (double)time / (double)flame->total);
        g_array_append_val(flame->boxes, box);
    }
    if (flame->boxes->len > first + 1)
        g_qsort_with_data(box_at(flame, first), (int)(flame->boxes->len - first),
                          sizeof(TtFlameBox), compare_names, flame->tree->session);
    for (guint i = first; i < flame->boxes->len; i++) {
        g_array_index(flame->boxes, TtFlameBox, i).start = start;
        start += box_at(flame, i)->width;
    }
}

TtFlame *tt_flame_new(const TtCallTree *tree, TtId zoom, double min_width,
                      GCancellable *cancellable, GError **error) {
    g_return_val_if_fail(zoom == TT_NO_ID || zoom < tree->nodes->len, NULL);
    g_autoptr(TtFlame) flame = g_new0(TtFlame, 1);
    flame->tree = tt_call_tree_ref(tree);
    flame->boxes = g_array_new(FALSE, FALSE, sizeof(TtFlameBox));
    flame->total = zoom == TT_NO_ID ? tree->total : tt_call_tree_node(tree, zoom)->tree;
    guint full_rows = zoom == TT_NO_ID ? 0 : tt_call_tree_node(tree, zoom)->depth + 1;
    g_array_set_size(flame->boxes, full_rows);
    for (TtId id = zoom; id != TT_NO_ID; id = tt_call_tree_node(tree, id)->parent)
        g_array_index(flame->boxes, TtFlameBox, tt_call_tree_node(tree, id)->depth) =
            new_box(tree, id, 0, 1);

    // Breadth first, which leaves the boxes sorted.
    add_children(flame, zoom, 0, min_width);
    for (guint i = full_rows; i < flame->boxes->len; i++) {
        if (g_cancellable_set_error_if_cancelled(cancellable, error))
            return NULL;
        add_children(flame, box_at(flame, i)->node, box_at(flame, i)->start, min_width);
    }
    flame->rows = flame->boxes->len ? box_at(flame, flame->boxes->len - 1)->row + 1 : 0;
    return g_steal_pointer(&flame);
}

void tt_flame_free(TtFlame *flame) {
    tt_call_tree_unref(flame->tree);
    g_array_unref(flame->boxes);
    g_free(flame);
}

// The index of the first box that starts after `x` in `row`, or lies in a later row.
static guint first_after(const TtFlame *flame, guint32 row, double x) {
    guint low = 0, high = flame->boxes->len;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        const TtFlameBox *box = box_at(flame, middle);
        if (box->row < row || (box->row == row && box->start <= x))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

guint tt_flame_row_start(const TtFlame *flame, guint32 row) {
    return first_after(flame, row, -1);
}

const TtFlameBox *tt_flame_hit(const TtFlame *flame, guint32 row, double x) {
    guint after = first_after(flame, row, x);
    if (after == 0)
        return NULL;
    const TtFlameBox *box = box_at(flame, after - 1);
    return box->row == row && x < box->start + box->width ? box : NULL;
}

static gint64 matched_on_paths(const TtSession *session, const guint8 *matches) {
    g_autofree guint8 *covered = g_new0(guint8, (gsize)session->nodes->len + 1);
    gint64 time = 0;
    for (TtId id = 0; id < session->nodes->len; id++) {
        const TtNode *node = tt_session_node(session, id);
        covered[id] =
            matches[node->function] || (node->parent != TT_NO_ID && covered[node->parent]);
        if (covered[id])
            time = tt_figure_add(time, MAX(node->func, 0));
    }
    return time;
}

static gint64 matched_in_flow(const TtSession *session, const TtTimeShares *split,
                              const guint8 *matches) {
    // By function: the fraction of it that is in or below a match.
    g_autofree double *covered = g_new0(double, (gsize)session->functions->len + 1);
    double time = 0;
    for (guint32 rank = 0; rank < session->functions->len; rank++) {
        TtId function = split->order.functions[rank];
        double fraction = matches[function] ? 1 : covered[function];
        if (fraction == 0)
            continue;
        time += fraction * tt_weight(tt_session_function(session, function)->func);
        TtIds edges = tt_session_callees(session, function);
        for (guint i = 0; i < edges.count; i++)
            covered[tt_session_edge(session, edges.ids[i])->callee] +=
                fraction * split->shares[edges.ids[i]];
    }
    return tt_time_shares_round(time);
}

gint64 tt_flame_matched_time(const TtSession *session, const guint8 *matches,
                             GCancellable *cancellable) {
    if (session->nodes->len > 0)
        return matched_on_paths(session, matches);
    const TtTimeShares *split = tt_time_shares_get(session, cancellable, NULL);
    return split ? matched_in_flow(session, split, matches) : TT_UNKNOWN;
}
