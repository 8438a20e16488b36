// Frames follow their nodes through a filter. A folded function's time goes to the line that
// called it.
#include "data/analysis/filter/apply-private.h"
#include "data/model/locations.h"

// Without paths, a function's lines hold only if its func time is still the same.
static void carry_flat_frame(TtFilterPass *pass, TtFrame frame, const TtId *locations) {
    TtId old = tt_session_location(pass->session, frame.location)->function;
    frame.parent = TT_NO_ID;
    frame.location = locations[frame.location];
    if (frame.location != TT_NO_ID && !pass->partial[old] && pass->selection->focuses->len == 0)
        tt_builder_add_frame(pass->builder, &frame);
}

static void carry_frames(TtFilterPass *pass, const TtId *locations) {
    const TtSession *session = pass->session;
    const TtSession *draft = tt_builder_session(pass->builder);
    guint count = session->frames->len;
    TtId *ids = pass->frames;
    for (TtId id = 0; id < count; id++) {
        TtFrame frame = *tt_session_frame(session, id);
        if (frame.node == TT_NO_ID) {
            carry_flat_frame(pass, frame, locations);
            continue;
        }
        const TtNodeOutcome *outcome = &pass->outcomes[frame.node];
        ids[id] = ids[MIN(frame.parent, count)];
        if (outcome->kept && locations[frame.location] != TT_NO_ID)
            ids[id] = tt_builder_add_frame(pass->builder,
                                           &(TtFrame){.parent = ids[id],
                                                      .node = outcome->anchor,
                                                      .location = locations[frame.location]});
        if (outcome->timed && ids[id] != TT_NO_ID &&
            tt_session_frame(draft, ids[id])->node == outcome->anchor)
            tt_frame_add_figures(&g_array_index(draft->frames, TtFrame, ids[id]), &frame);
    }
}

static guint64 pair_of(TtId caller, TtId callee) {
    return (guint64)caller << 32 | callee;
}

static gint64 calls_between(GHashTable *calls, guint64 pair) {
    return (gint64)GPOINTER_TO_SIZE(g_hash_table_lookup(calls, GSIZE_TO_POINTER(pair)));
}

static void add_calls(GHashTable *calls, guint64 pair, gint64 more) {
    g_hash_table_insert(calls, GSIZE_TO_POINTER(pair),
                        GSIZE_TO_POINTER(tt_figure_add(calls_between(calls, pair), more)));
}

static GHashTable *index_calls(const TtSession *session) {
    GHashTable *calls = g_hash_table_new(NULL, NULL);
    for (TtId id = 0; id < session->edges->len; id++) {
        const TtEdge *edge = tt_session_edge(session, id);
        add_calls(calls, pair_of(edge->caller, edge->callee), edge->calls);
    }
    return calls;
}

// The counts of an edge's instructions last if the edge has all its calls, or just these.
static void carry_counts(TtFilterPass *pass, const TtId *locations) {
    const TtSession *session = pass->session;
    g_autoptr(GHashTable) before = index_calls(session);
    g_autoptr(GHashTable) now = index_calls(tt_builder_session(pass->builder));
    g_autoptr(GHashTable) located = g_hash_table_new(NULL, NULL);
    for (int adding = 0; adding <= 1; adding++)
        for (guint i = 0; i < session->location_counts->len; i++) {
            TtLocationCount row = g_array_index(session->location_counts, TtLocationCount, i);
            TtId caller = tt_session_location(session, row.location)->function;
            guint64 old = pair_of(caller, row.callee);
            guint64 pair = pair_of(pass->functions[caller], pass->functions[row.callee]);
            gint64 calls = calls_between(now, pair);
            if (calls <= 0 || !tt_filter_pass_keeps_thread(pass, row.thread))
                continue;
            if (!adding)
                add_calls(located, pair, row.calls);
            else if (calls == calls_between(before, old) || calls == calls_between(located, pair))
                tt_builder_add_location_count(
                    pass->builder, &(TtLocationCount){tt_filter_pass_thread(pass, row.thread),
                                                      locations[row.location],
                                                      pass->functions[row.callee], row.calls});
        }
}

void tt_filter_apply_lines(TtFilterPass *pass) {
    if (pass->selection->groups || pass->session->locations->len == 0)
        return;
    g_autofree TtId *locations =
        tt_copy_locations(pass->builder, pass->session, pass->functions, NULL);
    carry_frames(pass, locations);
    carry_counts(pass, locations);
}
