#include "data/analysis/calltree/call-tree-private.h"

#include "data/model/priority-queue.h"
#include "data/model/search.h"

TtCallTree *tt_call_tree_begin(const TtSession *session, TtCallTreeDirection direction,
                               TtCallTreeGrowth *growth) {
    TtCallTree *tree = g_atomic_rc_box_new0(TtCallTree);
    tree->session = tt_session_ref(session);
    tree->direction = direction;
    tree->nodes = g_array_new(FALSE, FALSE, sizeof(TtCallNode));
    tree->growth = growth;
    return tree;
}

static int compare_nodes(const void *left, const void *right) {
    const TtCallNode *a = left, *b = right;
    if (a->tree != b->tree)
        return a->tree > b->tree ? -1 : 1;
    return (a->function > b->function) - (a->function < b->function);
}

void tt_call_tree_sort_from(TtCallTree *tree, TtId first) {
    if (tree->nodes->len - first > 1)
        qsort(tt_call_tree_edit(tree, first), tree->nodes->len - first, sizeof(TtCallNode),
              compare_nodes);
}

void tt_call_tree_expand(TtCallTree *tree, TtId id) {
    g_return_if_fail(id < tree->nodes->len);
    if (!tt_call_tree_node(tree, id)->pending)
        return;
    TtId first = tree->nodes->len;
    tree->growth->add_children(tree, id);
    TtCallNode *node = tt_call_tree_edit(tree, id);
    node->first_child = first;
    node->child_count = tree->nodes->len - first;
    node->pending = FALSE;
}

void tt_call_tree_expand_heaviest(TtCallTree *tree, double least, guint budget,
                                  gboolean (*may_go_on)(TtCallTree *tree, TtId node),
                                  GCancellable *cancellable) {
    g_autoptr(GArray) queue = tt_priority_queue_new();
    for (TtId queued = 0, before = tree->nodes->len; tree->nodes->len - before < budget;) {
        for (; queued < tree->nodes->len; queued++) {
            const TtCallNode *node = tt_call_tree_node(tree, queued);
            // Each expansion adds a node, so the budget ends before the lighter roots have a turn.
            gboolean in_reach = queued < budget || queued >= tree->root_count;
            if (node->pending && (double)node->tree >= least && in_reach)
                tt_priority_queue_push(queue, (double)node->tree, queued, 0);
        }
        TtWeightedId next;
        if (!tt_priority_queue_pop(queue, &next) || g_cancellable_is_cancelled(cancellable) ||
            (may_go_on && !may_go_on(tree, next.id)))
            break;
        tt_call_tree_expand(tree, next.id);
    }
}

TtCallTree *tt_call_tree_ref(const TtCallTree *tree) {
    return g_atomic_rc_box_acquire((gpointer)tree);
}

static void clear_tree(gpointer data) {
    TtCallTree *tree = data;
    if (tree->growth)
        tree->growth->free(tree->growth);
    g_array_unref(tree->nodes);
    tt_session_unref(tree->session);
}

void tt_call_tree_unref(TtCallTree *tree) {
    g_atomic_rc_box_release_full(tree, clear_tree);
}

TtId tt_call_tree_counterpart(TtCallTree *tree, const TtCallTree *other, TtId node) {
    g_autoptr(GArray) path = g_array_new(FALSE, FALSE, sizeof(TtId));
    for (; node != TT_NO_ID; node = tt_call_tree_node(other, node)->parent)
        g_array_append_vals(path, &tt_call_tree_node(other, node)->function, 1);
    TtId found = TT_NO_ID;
    for (guint step = path->len; step-- > 0;) {
        if (found != TT_NO_ID)
            tt_call_tree_expand(tree, found);
        TtCallNodes children = tt_call_tree_children(tree, found);
        TtId child = children.first, end = children.first + children.count;
        while (child < end &&
               !tt_search_is_same(tree->session, tt_call_tree_node(tree, child)->function,
                                  other->session, g_array_index(path, TtId, step)))
            child++;
        if (child == end)
            break;
        found = child;
    }
    return found;
}

static TtId child_with(const TtCallTree *tree, TtId parent, TtId function) {
    TtCallNodes children = tt_call_tree_children(tree, parent);
    for (TtId id = children.first; id < children.first + children.count; id++)
        if (tt_call_tree_node(tree, id)->function == function)
            return id;
    return TT_NO_ID;
}

static TtId follow_way(TtCallTree *tree, const GArray *way) {
    TtId at = child_with(tree, TT_NO_ID, g_array_index(way, TtId, 0));
    for (guint step = 1; step < way->len && at != TT_NO_ID; step++) {
        tt_call_tree_expand(tree, at);
        at = child_with(tree, at, g_array_index(way, TtId, step));
    }
    return at;
}

TtId tt_call_tree_reach(TtCallTree *tree, TtId function) {
    g_return_val_if_fail(function == TT_NO_ID || function < tree->session->functions->len,
                         TT_NO_ID);
    if (tree->direction == TT_CALL_TREE_BOTTOM_UP)
        return child_with(tree, TT_NO_ID, function);
    if (tree->growth) {
        g_autoptr(GArray) way = tree->growth->find_way(tree, function);
        return follow_way(tree, way);
    }
    TtId heaviest = TT_NO_ID;
    for (TtId id = 0; id < tree->nodes->len; id++) {
        const TtCallNode *node = tt_call_tree_node(tree, id);
        if (node->function == function &&
            (heaviest == TT_NO_ID || node->tree > tt_call_tree_node(tree, heaviest)->tree))
            heaviest = id;
    }
    return heaviest;
}
