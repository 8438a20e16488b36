// Derives the figures of functions and edges from a draft's call paths and counts.
#include "data/model/builder-private.h"

// For each node, whether its function is absent from the path above it.
static guint8 *find_outermost(const TtSession *session) {
    guint8 *outermost = g_new0(guint8, session->nodes->len + 1);
    g_autofree guint32 *running = g_new0(guint32, session->functions->len + 1);
    g_autofree guint32 *visited = g_new0(guint32, session->nodes->len + 1);
    for (TtId at = TT_NO_ID;;) {
        TtIds children = tt_session_children(session, at);
        guint32 *next = &visited[MIN(at, session->nodes->len)];
        if (*next < children.count) {
            at = children.ids[(*next)++];
            outermost[at] = running[tt_session_node(session, at)->function]++ == 0;
        } else if (at == TT_NO_ID) {
            return outermost;
        } else {
            running[tt_session_node(session, at)->function]--;
            at = tt_session_node(session, at)->parent;
        }
    }
}

static TtEdge *edge_between(TtBuilder *builder, TtId caller, TtId callee) {
    TtId id = tt_builder_add_edge(builder, caller, callee, 0, 0);
    return &g_array_index(tt_builder_session(builder)->edges, TtEdge, id);
}

static gboolean has_edge(const TtCount *count) {
    return count->caller != TT_NO_ID && count->calls != 0;
}

static void derive_calls_from_counts(TtBuilder *builder) {
    TtSession *session = tt_builder_session(builder);
    const TtCount *counts = (const TtCount *)session->counts->data;
    for (TtId id = 0; id < session->functions->len; id++)
        tt_builder_edit_function(builder, id)->calls = TT_UNKNOWN;
    for (TtId id = 0; id < session->edges->len; id++)
        g_array_index(session->edges, TtEdge, id).calls = TT_UNKNOWN;
    for (const TtCount *count = counts; count < counts + session->counts->len; count++) {
        tt_builder_edit_function(builder, count->callee)->calls = 0;
        if (has_edge(count))
            edge_between(builder, count->caller, count->callee)->calls = 0;
    }
    for (const TtCount *count = counts; count < counts + session->counts->len; count++) {
        TtFunction *callee = tt_builder_edit_function(builder, count->callee);
        callee->calls = tt_figure_add(callee->calls, count->calls);
        if (has_edge(count))
            tt_builder_add_edge(builder, count->caller, count->callee, count->calls, 0);
    }
}

void tt_builder_derive(TtBuilder *builder) {
    TtSession *session = tt_builder_session(builder);
    tt_builder_complete_nodes(session);
    g_autofree guint8 *outermost = find_outermost(session);
    g_autofree gint64 *linked = g_new0(gint64, session->nodes->len + 1);
    for (guint i = 0; i < session->links->len; i++) {
        const TtLink *link = &g_array_index(session->links, TtLink, i);
        linked[link->callee] = tt_figure_add(linked[link->callee], link->calls);
        tt_builder_add_edge(builder, tt_session_node(session, link->caller)->function,
                            tt_session_node(session, link->callee)->function, link->calls, 0);
    }
    for (TtId id = 0; id < session->nodes->len; id++) {
        const TtNode *node = tt_session_node(session, id);
        TtFunction *function = tt_builder_edit_function(builder, node->function);
        gint64 time = outermost[id] ? node->tree : 0;
        gint64 waiting = outermost[id] ? node->waiting_tree : 0;
        function->calls = tt_figure_add(function->calls, node->calls);
        function->func = tt_figure_add(function->func, node->func);
        function->tree = tt_figure_add(function->tree, time);
        function->waiting_func = tt_figure_add(function->waiting_func, node->waiting_func);
        function->waiting_tree = tt_figure_add(function->waiting_tree, waiting);
        gint64 direct =
            linked[id] == TT_UNKNOWN ? TT_UNKNOWN : tt_figure_add(node->calls, -linked[id]);
        if (node->parent != TT_NO_ID && (direct != 0 || linked[id] == 0))
            tt_builder_sum_edge(builder, &(TtEdge){tt_session_node(session, node->parent)->function,
                                                   node->function, direct, time, waiting});
    }
    if (session->counts->len > 0)
        derive_calls_from_counts(builder);
}
