#include "collector/host/snapshot/timed-lines.h"

#include "data/model/locations.h"
#include "data/util/hash.h"

// The timers' functions, by the ids of the samples'.
static TtId *match_functions(const TtSession *timers, const TtSession *samples) {
    g_autoptr(GHashTable) known = g_hash_table_new_full(tt_hash_text, g_str_equal, g_free, NULL);
    TtId *ids = tt_ids_new_absent(samples->functions->len);
    const TtSession *sessions[] = {timers, samples};
    for (int side = 0; side < 2; side++)
        for (TtId id = 0; id < sessions[side]->functions->len; id++) {
            const TtFunction *function = tt_session_function(sessions[side], id);
            const char *path = tt_session_module_path(sessions[side], function);
            gboolean local = (function->flags & TT_FUNCTION_LOCAL) != 0;
            g_autofree char *key = g_strdup_printf("%s %s %" G_GUINT64_FORMAT, function->symbol,
                                                   path ? path : "", local ? function->address : 0);
            if (side == 0)
                g_hash_table_insert(known, g_steal_pointer(&key), GUINT_TO_POINTER(id + 1));
            else
                ids[id] = GPOINTER_TO_UINT(g_hash_table_lookup(known, key)) - 1;
        }
    return ids;
}

// A root goes by its thread's id, which no node has.
static gpointer key_of(const TtSession *session, TtId parent, TtId thread, TtId function) {
    guint32 above = parent;
    if (parent == TT_NO_ID && thread < session->threads->len)
        above = ~(guint32)g_array_index(session->threads, TtThread, thread).tid;
    return GSIZE_TO_POINTER((guint64)above << 32 | function);
}

// Finds a node by its function and its caller's node. No stack shows a region, so those are passed.
static GHashTable *index_nodes(const TtSession *timers) {
    GHashTable *nodes = g_hash_table_new(NULL, NULL);
    for (TtId id = 0; id < timers->nodes->len; id++) {
        const TtNode *node = tt_session_node(timers, id);
        TtId parent = node->parent;
        while (parent != TT_NO_ID &&
               tt_session_function(timers, tt_session_node(timers, parent)->function)->flags &
                   TT_FUNCTION_REGION)
            parent = tt_session_node(timers, parent)->parent;
        g_hash_table_insert(nodes, key_of(timers, parent, node->thread, node->function),
                            GUINT_TO_POINTER(id + 1));
    }
    return nodes;
}

// The time of a function without a timer is its caller's, at the line of the call.
static void copy_frames(TtBuilder *builder, const TtSession *samples) {
    TtSession *timers = tt_builder_session(builder);
    g_autofree TtId *functions = match_functions(timers, samples);
    g_autofree TtId *locations = tt_copy_locations(builder, samples, functions, NULL);
    g_autofree TtId *ids = tt_ids_new_absent(samples->frames->len);
    g_autoptr(GHashTable) nodes = index_nodes(timers);
    for (TtId id = 0; id < samples->frames->len; id++) {
        const TtFrame *frame = tt_session_frame(samples, id);
        const TtNode *sampled = tt_session_node(samples, frame->node);
        TtId function = functions[sampled->function];
        TtId parent = ids[MIN(frame->parent, samples->frames->len)];
        TtId above = parent == TT_NO_ID ? TT_NO_ID : tt_session_frame(timers, parent)->node;
        gpointer key = key_of(samples, above, sampled->thread, function);
        TtId node = GPOINTER_TO_UINT(g_hash_table_lookup(nodes, key)) - 1;
        // Under recursion the timers go back to the function's earlier node.
        if (node == TT_NO_ID)
            node = tt_session_find_ancestor(timers, above, function);
        ids[id] = parent;
        if (node != TT_NO_ID)
            ids[id] = tt_builder_add_frame(
                builder, &(TtFrame){parent, node, .location = locations[frame->location]});
        if (ids[id] != TT_NO_ID)
            tt_frame_add_figures(&g_array_index(timers->frames, TtFrame, ids[id]), frame);
    }
}

static gint64 share_of(gint64 whole, gint64 part, gint64 parts) {
    return parts > 0 && whole > 0 ? (gint64)((double)whole * ((double)part / (double)parts)) : 0;
}

void tt_timed_lines_add(TtBuilder *timers, const TtSession *samples) {
    copy_frames(timers, samples);
    const TtSession *draft = tt_builder_session(timers);
    g_autofree TtFrame *sums = g_new0(TtFrame, (gsize)draft->nodes->len + 1);
    for (TtId id = 0; id < draft->frames->len; id++)
        tt_frame_add_figures(&sums[tt_session_frame(draft, id)->node], tt_session_frame(draft, id));
    for (TtId id = 0; id < draft->frames->len; id++) {
        TtFrame *frame = &g_array_index(draft->frames, TtFrame, id);
        const TtNode *node = tt_session_node(draft, frame->node);
        const TtFrame *sum = &sums[frame->node];
        gint64 running = share_of(node->func - node->waiting_func, frame->func - frame->waiting,
                                  sum->func - sum->waiting);
        frame->waiting = share_of(node->waiting_func, frame->waiting, sum->waiting);
        frame->func = running + frame->waiting;
    }
}
