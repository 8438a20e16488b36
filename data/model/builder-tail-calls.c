// Puts back the frames that tail calls take off a stack.
//
// When `a` calls `b` and `b` ends by jumping to `c`, the counters see a → b and b → c, but a sample
// sees only a → c, an edge that has no count. If the counts offer one way from `a` to `c` whose
// later edges no sample shows, the calls took that way. Otherwise the path stays as it was sampled.
#include "data/model/builder-private.h"
#include "data/model/locations.h"

// The longest chain of tail calls, and the most edges to try for one sampled edge.
enum { MOST_FRAMES = 4, MOST_STEPS = 4096 };

// Beside a way that can carry this part of the calls, the others do not count.
#define DOMINANT 0.95

// The functions between a sampled edge's two, the innermost first.
typedef struct {
    guint count;
    TtId frames[MOST_FRAMES];
} Chain;

typedef struct {
    const TtSession *session;
    const guint8 *sampled; // By edge.
    TtId caller;
    Chain trial, best;
    double most_calls, all_calls; // Of the best way, and of all ways.
    guint steps;
} Search;

// A region or an inlined function is missing from stacks for another reason.
static gboolean has_frame(const TtSession *session, TtId function) {
    return !(tt_session_function(session, function)->flags &
             (TT_FUNCTION_SYNTHETIC | TT_FUNCTION_UNTIMED));
}

// NOLINTNEXTLINE(misc-no-recursion): at most MOST_FRAMES deep.
static void search_callers(Search *search, TtId callee, gint64 calls) {
    TtIds edges = tt_session_callers(search->session, callee);
    for (guint i = 0; i < edges.count && search->steps < MOST_STEPS; i++, search->steps++) {
        const TtEdge *edge = tt_session_edge(search->session, edges.ids[i]);
        if (edge->calls <= 0 || edge->caller == callee)
            continue;
        gint64 through = MIN(calls, edge->calls);
        if (edge->caller == search->caller && search->trial.count > 0) {
            search->all_calls += (double)through;
            if ((double)through > search->most_calls) {
                search->most_calls = (double)through;
                search->best = search->trial;
            }
        } else if (!search->sampled[edges.ids[i]] && search->trial.count < MOST_FRAMES &&
                   has_frame(search->session, edge->caller)) {
            search->trial.frames[search->trial.count++] = edge->caller;
            search_callers(search, edge->caller, through);
            search->trial.count--;
        }
    }
}

static TtId edge_between(TtBuilder *builder, TtId caller, TtId callee) {
    return tt_builder_add_edge(builder, caller, callee, 0, 0);
}

// By edge, or NULL if there is nothing to put back.
static Chain *find_chains(TtBuilder *builder) {
    TtSession *session = tt_builder_session(builder);
    g_autofree guint8 *sampled = g_new0(guint8, (gsize)session->edges->len + 1);
    for (TtId id = 0; id < session->nodes->len; id++) {
        const TtNode *node = tt_session_node(session, id);
        if (node->parent != TT_NO_ID)
            sampled[edge_between(builder, tt_session_node(session, node->parent)->function,
                                 node->function)] = TRUE;
    }
    Chain *chains = NULL;
    for (TtId id = 0; id < session->edges->len; id++) {
        const TtEdge *edge = tt_session_edge(session, id);
        if (edge->calls != TT_UNKNOWN ||
            tt_session_function(session, edge->caller)->calls == TT_UNKNOWN)
            continue;
        Search search = {session, sampled, .caller = edge->caller};
        search_callers(&search, edge->callee, G_MAXINT64);
        if (search.best.count == 0 || search.steps >= MOST_STEPS ||
            search.most_calls < DOMINANT * search.all_calls)
            continue;
        chains = chains ? chains : g_new0(Chain, session->edges->len);
        chains[id] = search.best;
    }
    return chains;
}

// Gives a frame to each node that was put between `parent`'s and `node`. Returns the innermost.
static TtId bridge(TtBuilder *builder, TtId parent, TtId node) {
    const TtSession *session = tt_builder_session(builder);
    TtId between[MOST_FRAMES], above = tt_session_frame(session, parent)->node;
    guint count = 0;
    while (count < MOST_FRAMES && (node = tt_session_node(session, node)->parent) != above)
        between[count++] = node;
    while (count-- > 0) {
        TtLocation nowhere = {tt_session_node(session, between[count])->function,
                              .inlined = TT_NO_ID};
        parent = tt_builder_add_frame(
            builder,
            &(TtFrame){parent, between[count], .location = tt_builder_location(builder, &nowhere)});
    }
    return parent;
}

// `nodes` leads from the ids of `old_nodes` to the new ones.
static void follow_nodes(TtBuilder *builder, const GArray *old_nodes, const TtId *nodes) {
    g_autoptr(GArray) old =
        tt_builder_take_rows(builder, TT_LOOKUP_FRAMES, &tt_builder_session(builder)->frames);
    g_autofree TtId *ids = tt_ids_new_absent(old->len);
    for (TtId id = 0; id < old->len; id++) {
        TtFrame frame = g_array_index(old, TtFrame, id);
        gboolean direct = frame.parent != TT_NO_ID && frame.node != TT_NO_ID &&
                          g_array_index(old_nodes, TtNode, frame.node).parent ==
                              g_array_index(old, TtFrame, frame.parent).node;
        frame.node = frame.node == TT_NO_ID ? TT_NO_ID : nodes[frame.node];
        frame.parent = ids[MIN(frame.parent, old->len)];
        if (direct)
            frame.parent = bridge(builder, frame.parent, frame.node);
        ids[id] = tt_builder_add_frame(builder, &frame);
    }
    GArray *samples = tt_builder_session(builder)->samples;
    for (guint i = 0; i < samples->len; i++) {
        TtId *frame = &g_array_index(samples, TtSample, i).frame;
        *frame = ids[MIN(*frame, old->len)];
    }
}

static void insert_frames(TtBuilder *builder, const Chain *chains) {
    TtSession *session = tt_builder_session(builder);
    g_autoptr(GArray) old = tt_builder_take_nodes(builder);
    g_autofree TtId *ids = g_new0(TtId, (gsize)old->len + 1);
    for (TtId id = 0; id < old->len; id++) {
        const TtNode *node = &g_array_index(old, TtNode, id);
        TtId parent = node->parent == TT_NO_ID ? TT_NO_ID : ids[node->parent];
        if (parent != TT_NO_ID) {
            const Chain *chain = &chains[edge_between(
                builder, tt_session_node(session, parent)->function, node->function)];
            for (guint i = chain->count; i-- > 0;)
                parent = tt_builder_add_node(builder, parent, chain->frames[i], node->thread,
                                             TT_UNKNOWN, 0);
        }
        ids[id] = tt_builder_add_node(builder, parent, node->function, node->thread, node->calls,
                                      node->func);
        tt_builder_add_waiting(builder, ids[id], node->waiting_func);
    }
    follow_nodes(builder, old, ids);
    for (guint i = 0; i < session->links->len; i++) {
        TtLink *link = &g_array_index(session->links, TtLink, i);
        *link = (TtLink){ids[link->caller], ids[link->callee], link->calls};
    }
    for (guint i = 0; i < session->samples->len; i++) {
        TtId *node = &g_array_index(session->samples, TtSample, i).node;
        *node = ids[*node];
    }
    for (guint i = 0; i < session->slow_calls->len; i++) {
        TtId *node = &g_array_index(session->slow_calls, TtSlowCall, i).node;
        *node = *node == TT_NO_ID ? TT_NO_ID : ids[*node];
    }
}

// The line that a sample shows is the one that called the chain's outermost function.
static void redirect_sites(TtBuilder *builder, const Chain *chains, guint edges) {
    g_autoptr(GArray) old = tt_builder_take_sites(builder);
    for (guint i = 0; i < old->len; i++) {
        TtSite site = g_array_index(old, TtSite, i);
        TtId edge = edge_between(builder, site.caller, site.callee);
        if (edge < edges && chains[edge].count > 0) {
            site.callee = chains[edge].frames[chains[edge].count - 1];
            site.calls = 0;
        }
        tt_builder_add_site(builder, &site);
    }
}

gboolean tt_builder_restore_tail_calls(TtBuilder *builder) {
    // Paths with counts were timed, and lack no frames.
    g_autofree Chain *chains =
        tt_session_has_path_counts(tt_builder_session(builder)) ? NULL : find_chains(builder);
    if (!chains)
        return FALSE;
    insert_frames(builder, chains);
    redirect_sites(builder, chains, tt_builder_session(builder)->edges->len);
    return TRUE;
}
