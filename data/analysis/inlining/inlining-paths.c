// Makes call paths with inlined functions. Frames say exactly where those lie on each path. Time
// that no frame has stays with its node's function, on the likeliest path to it.
#include "data/analysis/inlining/inlining-private.h"

typedef struct {
    TtExpansion *expansion;
    const TtFrame *totals;
    gint64 *home_times; // By old node.
    guint32 *running;   // By function: how often it is on the path.
    GByteArray *repeat; // By new node: its function is further up too.
    gboolean orphans;   // Which frames to take: those whose callers are unknown, or the others.
    gboolean taking;
} Walk;

// As the sampler does, recursion goes back to its function's earlier node, unless that would drop a
// function from the path.
static TtId step_into(Walk *walk, TtId parent, TtId function, TtId thread) {
    enum { MOST_STEPS_BACK = 256 };
    TtExpansion *expansion = walk->expansion;
    gboolean repeat = walk->running[function]++ > 0;
    TtId at = repeat ? parent : TT_NO_ID;
    for (int steps = 0; at != TT_NO_ID && steps < MOST_STEPS_BACK; steps++) {
        const TtNode *node = tt_session_node(expansion->draft, at);
        if (node->function == function) {
            tt_builder_add_link(expansion->builder, parent, at, TT_UNKNOWN);
            return at;
        }
        at = at < walk->repeat->len && walk->repeat->data[at] ? node->parent : TT_NO_ID;
    }
    TtId id = tt_builder_add_node(expansion->builder, parent, function, thread, TT_UNKNOWN, 0);
    while (walk->repeat->len <= id)
        g_byte_array_append(walk->repeat, &(guint8){walk->repeat->len == id && repeat}, 1);
    return id;
}

static void add_time(TtExpansion *expansion, TtId id, const TtFrame *figures) {
    TtNode *node = &g_array_index(expansion->draft->nodes, TtNode, id);
    node->func = tt_figure_add(node->func, figures->func);
    tt_builder_add_waiting(expansion->builder, id, figures->waiting);
}

static void enter(Walk *walk, TtId id, const TtFrame *old, TtIds steps) {
    TtExpansion *expansion = walk->expansion;
    const TtNode *old_node = tt_session_node(expansion->session, old->node);
    TtId frame = old->parent == TT_NO_ID ? TT_NO_ID : expansion->frames[old->parent];
    TtId node = frame != TT_NO_ID
                    ? tt_session_frame(expansion->draft, frame)->node
                    : expansion->homes[MIN(old_node->parent, expansion->session->nodes->len)];
    for (guint i = 0; i < steps.count; i++) {
        node = step_into(walk, node, tt_session_location(expansion->draft, steps.ids[i])->function,
                         old_node->thread);
        frame = tt_builder_add_frame(expansion->builder,
                                     &(TtFrame){frame, node, .location = steps.ids[i]});
        if (i == 0 && !walk->orphans && walk->totals[id].func >= walk->home_times[old->node]) {
            walk->home_times[old->node] = walk->totals[id].func;
            expansion->homes[old->node] = node;
        }
    }
    expansion->frames[id] = frame;
    tt_frame_add_figures(&g_array_index(expansion->draft->frames, TtFrame, frame), old);
    add_time(expansion, node, old);
}

static void visit(gpointer data, TtId id, gboolean entering) {
    Walk *walk = data;
    const TtSession *session = walk->expansion->session;
    const TtFrame *frame = tt_session_frame(session, id);
    if (entering && frame->parent == TT_NO_ID)
        walk->taking = (tt_session_node(session, frame->node)->parent != TT_NO_ID) == walk->orphans;
    TtIds steps = tt_expansion_steps(walk->expansion, frame->location);
    if (walk->taking && entering)
        enter(walk, id, frame, steps);
    for (guint i = 0; walk->taking && !entering && i < steps.count; i++)
        walk->running[tt_session_location(walk->expansion->draft, steps.ids[i])->function]--;
}

static gpointer pair_of(TtId caller, TtId callee) {
    return GSIZE_TO_POINTER((guint64)caller << 32 | callee);
}

// From a caller and a callee to the TtLocationCount with most of their calls.
static GHashTable *index_busiest_calls(const TtSession *session) {
    GHashTable *busiest = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < session->location_counts->len; i++) {
        TtLocationCount *count = &g_array_index(session->location_counts, TtLocationCount, i);
        gpointer pair =
            pair_of(tt_session_location(session, count->location)->function, count->callee);
        const TtLocationCount *known = g_hash_table_lookup(busiest, pair);
        if (!known || count->calls > known->calls)
            g_hash_table_insert(busiest, pair, count);
    }
    return busiest;
}

static void add_missing_homes(TtExpansion *expansion) {
    const TtSession *session = expansion->session;
    g_autoptr(GHashTable) busiest = index_busiest_calls(session);
    for (TtId id = 0; id < session->nodes->len; id++) {
        const TtNode *node = tt_session_node(session, id);
        if (expansion->homes[id] != TT_NO_ID)
            continue;
        TtId parent = expansion->homes[MIN(node->parent, session->nodes->len)];
        TtId caller =
            parent == TT_NO_ID ? TT_NO_ID : tt_session_node(expansion->draft, parent)->function;
        const TtLocationCount *call = g_hash_table_lookup(busiest, pair_of(caller, node->function));
        TtIds steps = call ? tt_expansion_steps(expansion, call->location) : (TtIds){NULL, 0};
        for (guint i = 1; i < steps.count; i++)
            parent =
                tt_builder_add_node(expansion->builder, parent,
                                    tt_session_location(expansion->draft, steps.ids[i])->function,
                                    node->thread, TT_UNKNOWN, 0);
        expansion->homes[id] = tt_builder_add_node(expansion->builder, parent, node->function,
                                                   node->thread, TT_UNKNOWN, 0);
    }
}

static void add_unlocated_time(TtExpansion *expansion) {
    const TtSession *session = expansion->session;
    g_autofree TtFrame *located = g_new0(TtFrame, (gsize)session->nodes->len + 1);
    for (TtId id = 0; id < session->frames->len; id++)
        tt_frame_add_figures(&located[tt_session_frame(session, id)->node],
                             tt_session_frame(session, id));
    for (TtId id = 0; id < session->nodes->len; id++) {
        const TtNode *node = tt_session_node(session, id);
        add_time(
            expansion, expansion->homes[id],
            &(TtFrame){.func = tt_figure_add(node->func, -MAX(located[id].func, 0)),
                       .waiting = tt_figure_add(node->waiting_func, -MAX(located[id].waiting, 0))});
    }
}

void tt_expansion_add_paths(TtExpansion *expansion) {
    const TtSession *session = expansion->session;
    g_autofree TtFrame *totals = tt_frames_new_totals(session);
    g_autofree gint64 *home_times = g_new0(gint64, (gsize)session->nodes->len + 1);
    g_autofree guint32 *running = g_new0(guint32, (gsize)expansion->draft->functions->len + 1);
    g_autoptr(GByteArray) repeat = g_byte_array_new();
    Walk walk = {expansion, totals, home_times, running, .repeat = repeat};
    tt_frames_walk(session, visit, &walk);
    add_missing_homes(expansion);
    walk.orphans = TRUE;
    tt_frames_walk(session, visit, &walk);
    add_unlocated_time(expansion);
}
