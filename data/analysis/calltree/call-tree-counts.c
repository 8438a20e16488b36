// Sampled paths have no counts of their own. This gives a node the exact count of its function or
// of its edge, where all those calls must have taken that node's path.
#include "data/analysis/calltree/call-tree-private.h"

// By function, the least number of calls that its contexts prove: one for each thread.
static gint64 *count_threads(const TtSession *session) {
    gint64 *threads = g_new0(gint64, (gsize)session->functions->len + 1);
    for (TtId id = 0; id < session->nodes->len; id++) {
        const TtNode *node = tt_session_node(session, id);
        threads[node->function] +=
            node->thread == TT_NO_ID
                ? 1
                : MAX(g_array_index(session->threads, TtThread, node->thread).count, 1);
    }
    return threads;
}

// Counts the children of a node that has all of its function's calls. `slots` is all TT_NO_ID.
static void count_children(TtCallTree *tree, TtId parent, TtCallNodes children, TtId *slots) {
    const TtSession *session = tree->session;
    TtId function = tt_call_tree_node(tree, parent)->function;
    gboolean top_down = tree->direction == TT_CALL_TREE_TOP_DOWN;
    for (TtId id = children.first; id < children.first + children.count; id++)
        slots[tt_call_tree_node(tree, id)->function] = id;
    TtIds edges = (top_down ? tt_session_callees : tt_session_callers)(session, function);
    for (guint i = 0; i < edges.count; i++) {
        const TtEdge *edge = tt_session_edge(session, edges.ids[i]);
        TtId child = slots[top_down ? edge->callee : edge->caller];
        if (child != TT_NO_ID)
            tt_call_tree_edit(tree, child)->calls = edge->calls;
    }
    for (TtId id = children.first; id < children.first + children.count; id++)
        slots[tt_call_tree_node(tree, id)->function] = TT_NO_ID;
}

void tt_call_tree_count_top_down(TtCallTree *tree, TtId *slots) {
    const TtSession *session = tree->session;
    g_autofree gint64 *threads = count_threads(session);
    g_autofree guint32 *paths = g_new0(guint32, (gsize)session->functions->len + 1);
    for (TtId id = 0; id < tree->nodes->len; id++)
        paths[tt_call_tree_node(tree, id)->function]++;
    for (TtId id = 0; id < tree->nodes->len; id++) {
        TtCallNode *node = tt_call_tree_edit(tree, id);
        gint64 calls = tt_session_function(session, node->function)->calls;
        if (calls == TT_UNKNOWN || paths[node->function] > 1)
            continue;
        if (calls <= threads[node->function])
            node->calls = calls;
        if (node->calls == calls)
            count_children(tree, id, tt_call_tree_children(tree, id), slots);
    }
}

void tt_call_tree_count_bottom_up(TtCallTree *tree, TtId parent, TtCallNodes children,
                                  TtId *slots) {
    if (parent != TT_NO_ID && tt_call_tree_node(tree, parent)->depth == 0)
        count_children(tree, parent, children, slots);
    for (TtId id = 0; parent == TT_NO_ID && id < children.count; id++) {
        TtCallNode *root = tt_call_tree_edit(tree, id);
        root->calls = tt_session_function(tree->session, root->function)->calls;
    }
}
