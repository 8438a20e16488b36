#include "data/model/located-sites.h"

#include "data/model/locations.h"

typedef struct {
    TtBuilder *builder;
    const TtSession *draft;
    const guint8 *relocated;
    const TtFrame *totals;
    guint32 *running; // By function.
} Walk;

// What the new sites of one edge add up to.
typedef struct {
    const TtEdge *edge;
    guint count;
    gint64 calls;
} Sum;

static void add_sampled_site(gpointer data, TtId id, gboolean entering) {
    Walk *walk = data;
    const TtFrame *frame = &walk->totals[id];
    TtId callee = tt_session_location(walk->draft, frame->location)->function;
    walk->running[callee] += entering ? 1 : -1;
    if (!entering || frame->parent == TT_NO_ID)
        return;
    const TtLocation *call = tt_session_location(walk->draft, walk->totals[frame->parent].location);
    gboolean outermost = walk->running[callee] == 1;
    if (walk->relocated[call->function] && call->file)
        tt_builder_add_site(walk->builder, &(TtSite){call->function, callee, call->file, call->line,
                                                     .time = outermost ? frame->func : 0,
                                                     .waiting = outermost ? frame->waiting : 0});
}

static void add_counted_sites(const Walk *walk) {
    for (guint i = 0; i < walk->draft->location_counts->len; i++) {
        TtLocationCount count = g_array_index(walk->draft->location_counts, TtLocationCount, i);
        const TtLocation *call = tt_session_location(walk->draft, count.location);
        if (walk->relocated[call->function])
            tt_builder_add_site(walk->builder, &(TtSite){call->function, count.callee, call->file,
                                                         call->line, .calls = count.calls});
    }
}

static gpointer pair_of(TtId caller, TtId callee) {
    return GSIZE_TO_POINTER((guint64)caller << 32 | callee);
}

// Beside timers, frames have only the time that samples located, which is too little for a site.
static void settle_site(const TtSession *draft, TtSite *site, const Sum *sum) {
    gboolean inlined = (tt_session_function(draft, site->callee)->flags & TT_FUNCTION_INLINED) != 0;
    if (site->calls == 0)
        site->calls = TT_UNKNOWN;
    if (sum && sum->count == 1 && site->caller != site->callee) {
        site->time = sum->edge->time;
        site->waiting = sum->edge->waiting;
    } else if (!inlined && (!draft->info.times_sampled || !site->file)) {
        site->time = TT_UNKNOWN;
    }
}

// Calls that no instruction has, as tail calls, get a site without a line.
static void settle(const Walk *walk) {
    const TtSession *draft = walk->draft;
    g_autoptr(GHashTable) sums = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (TtId id = 0; id < draft->edges->len; id++) {
        const TtEdge *edge = tt_session_edge(draft, id);
        if (walk->relocated[edge->caller])
            g_hash_table_insert(sums, pair_of(edge->caller, edge->callee),
                                g_memdup2(&(Sum){.edge = edge}, sizeof(Sum)));
    }
    for (guint i = 0; i < draft->sites->len; i++) {
        const TtSite *site = &g_array_index(draft->sites, TtSite, i);
        Sum *sum = g_hash_table_lookup(sums, pair_of(site->caller, site->callee));
        if (sum)
            *sum = (Sum){sum->edge, sum->count + 1, tt_figure_add(sum->calls, site->calls)};
    }
    for (TtId id = 0; id < draft->edges->len; id++) {
        const TtEdge *edge = tt_session_edge(draft, id);
        Sum *sum = g_hash_table_lookup(sums, pair_of(edge->caller, edge->callee));
        if (!sum || sum->calls < 0 || edge->calls <= sum->calls)
            continue;
        tt_builder_add_site(walk->builder, &(TtSite){edge->caller, edge->callee,
                                                     .calls = edge->calls - sum->calls});
        sum->count++;
    }
    for (guint i = 0; i < draft->sites->len; i++) {
        TtSite *site = &g_array_index(draft->sites, TtSite, i);
        settle_site(draft, site, g_hash_table_lookup(sums, pair_of(site->caller, site->callee)));
    }
}

void tt_builder_locate_sites(TtBuilder *builder, const GArray *old, const guint8 *relocated) {
    const TtSession *draft = tt_builder_session(builder);
    g_return_if_fail(draft->sites->len == 0);
    g_autofree TtFrame *totals = tt_frames_new_totals(draft);
    g_autofree guint32 *running = g_new0(guint32, (gsize)draft->functions->len + 1);
    Walk walk = {builder, draft, relocated, totals, running};
    tt_frames_walk(draft, add_sampled_site, &walk);
    add_counted_sites(&walk);
    settle(&walk);
    for (guint i = 0; i < old->len; i++)
        if (!relocated[g_array_index(old, TtSite, i).caller])
            tt_builder_add_site(builder, &g_array_index(old, TtSite, i));
}
