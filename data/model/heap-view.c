#include "data/model/heap-view.h"

#include "data/model/copy.h"
#include "data/model/heap-tables.h"
#include "data/util/hash.h"

// What a thread's heap frame has become.
typedef struct {
    TtId heap_frame, thread;
    TtId frame;
} Place;

typedef struct {
    const TtSession *origin;
    TtBuilder *builder;
    TtSession *draft;
    GHashTable *places;
    GByteArray *first_nodes;  // By node: its function is not on the path above it.
    GByteArray *first_frames; // The same by frame.
} View;

static guint hash_place(gconstpointer data) {
    const Place *place = data;
    return (guint)tt_hash_mix(place->heap_frame, place->thread);
}

static gboolean same_place(gconstpointer left, gconstpointer right) {
    const Place *a = left, *b = right;
    return a->heap_frame == b->heap_frame && a->thread == b->thread;
}

// As on a sampled path, a recursive call goes back to its function's earlier node, unless that
// would drop a function from the path.
static TtId find_node(View *view, TtId caller, TtId function, TtId thread, guint8 *is_first) {
    // Paths of files may be of any depth, and real ones have folded long before this.
    enum { FURTHEST_FOLD = 4096 };
    gboolean may_fold = TRUE;
    TtId earlier = caller;
    for (int steps = 0; earlier != TT_NO_ID; steps++) {
        const TtNode *node = tt_session_node(view->draft, earlier);
        if (node->function == function)
            break;
        may_fold &= !view->first_nodes->data[earlier];
        earlier = steps < FURTHEST_FOLD ? node->parent : TT_NO_ID;
    }
    *is_first = earlier == TT_NO_ID;
    if (!*is_first && may_fold) {
        tt_builder_add_link(view->builder, caller, earlier, TT_UNKNOWN);
        return earlier;
    }
    TtId id = tt_builder_add_node(view->builder, caller, function, thread, TT_UNKNOWN, 0);
    if (id == view->first_nodes->len)
        g_byte_array_append(view->first_nodes, is_first, 1);
    return id;
}

static TtId add_frame(View *view, TtId parent, TtId heap_frame, TtId thread) {
    TtId location = tt_heap_frame(view->origin, heap_frame)->location;
    TtId caller = parent == TT_NO_ID ? TT_NO_ID : tt_session_frame(view->draft, parent)->node;
    guint8 is_first;
    TtId node = find_node(view, caller, tt_session_location(view->origin, location)->function,
                          thread, &is_first);
    TtId id = tt_builder_add_frame(view->builder, &(TtFrame){parent, node, .location = location});
    if (id == view->first_frames->len)
        g_byte_array_append(view->first_frames, &is_first, 1);
    g_hash_table_add(view->places, g_memdup2(&(Place){heap_frame, thread, id}, sizeof(Place)));
    return id;
}

static void add_figure(View *view, const TtAllocation *allocation, gint64 figure, GArray *pending) {
    const Place *known = NULL;
    Place wanted = {allocation->frame, .thread = allocation->thread};
    g_array_set_size(pending, 0);
    while (wanted.heap_frame != TT_NO_ID && !(known = g_hash_table_lookup(view->places, &wanted))) {
        g_array_append_val(pending, wanted.heap_frame);
        wanted.heap_frame = tt_heap_frame(view->origin, wanted.heap_frame)->parent;
    }
    TtId id = known ? known->frame : TT_NO_ID;
    for (guint i = pending->len; i-- > 0;)
        id = add_frame(view, id, g_array_index(pending, TtId, i), allocation->thread);
    TtFrame *frame = &g_array_index(view->draft->frames, TtFrame, id);
    TtNode *node = &g_array_index(view->draft->nodes, TtNode, frame->node);
    frame->func = tt_figure_add(frame->func, figure);
    node->func = tt_figure_add(node->func, figure);
}

// The calls of a site are the run's, where it counted them.
static void add_sites(View *view) {
    for (TtId id = 0; id < view->origin->sites->len; id++) {
        const TtSite *site = &g_array_index(view->origin->sites, TtSite, id);
        if (site->file && site->calls > 0)
            tt_builder_add_site(view->builder, &(TtSite){site->caller, site->callee, site->file,
                                                         site->line, .calls = site->calls});
    }
    guint counted = view->draft->sites->len;
    g_autofree TtFrame *totals = tt_frames_new_totals(view->draft);
    for (TtId id = 0; id < view->draft->frames->len; id++) {
        const TtFrame *frame = &totals[id];
        if (frame->parent == TT_NO_ID)
            continue;
        const TtLocation *call = tt_session_location(view->draft, totals[frame->parent].location);
        if (call->file)
            tt_builder_add_site(
                view->builder,
                &(TtSite){call->function,
                          tt_session_location(view->draft, frame->location)->function, call->file,
                          call->line, .time = view->first_frames->data[id] ? frame->func : 0});
    }
    for (TtId id = counted; id < view->draft->sites->len; id++)
        g_array_index(view->draft->sites, TtSite, id).calls = TT_UNKNOWN;
}

static void copy_table(const View *view, GArray *into, const GArray *rows) {
    tt_copy_rows(view->builder, into, rows->data, rows->len);
}

static void copy_code(const View *view) {
    const guint32 of_times =
        TT_FUNCTION_ESTIMATED | TT_FUNCTION_TOO_SHORT | TT_FUNCTION_SUSPECT | TT_FUNCTION_UNTIMED;
    const TtSession *origin = view->origin;
    for (TtId id = 0; id < origin->functions->len; id++) {
        TtFunction function = *tt_session_function(origin, id);
        function.tree = function.func = function.waiting_tree = function.waiting_func = 0;
        function.raw_tree = function.raw_func = TT_UNKNOWN;
        function.flags &= ~of_times;
        tt_copy_function(view->builder, &function);
    }
    g_free(tt_copy_threads(view->builder, origin, NULL));
    copy_table(view, view->draft->inlined_calls, origin->inlined_calls);
    copy_table(view, view->draft->locations, origin->locations);
    copy_table(view, view->draft->location_counts, origin->location_counts);
    copy_table(view, view->draft->source_files, origin->source_files);
}

// An edge on which nothing was allocated stays, so that each function has all its callers.
static void copy_calls(const View *view) {
    const TtSession *origin = view->origin;
    for (TtId id = 0; id < origin->functions->len; id++)
        tt_builder_edit_function(view->builder, id)->calls = tt_session_function(origin, id)->calls;
    for (TtId id = 0; id < origin->edges->len; id++) {
        const TtEdge *edge = tt_session_edge(origin, id);
        if (edge->calls == TT_UNKNOWN)
            continue;
        TtId own = tt_builder_add_edge(view->builder, edge->caller, edge->callee, 0, 0);
        g_array_index(view->draft->edges, TtEdge, own).calls = edge->calls;
    }
}

static void describe(TtInfo *info, TtEventId event, const char *unit) {
    info->unit = unit;
    info->event = event;
    info->has_waiting = info->times_sampled = info->paths_estimated = FALSE;
    info->sampling = (TtSampling){0};
    info->timeline = (TtTimeline){0};
    info->overhead = info->stack_repairs = TT_UNKNOWN;
    info->call_overhead = 0;
    info->path_cap = 0;
}

TtSession *tt_heap_view_new(const TtSession *origin, TtEventId event, const char *unit,
                            gint64 (*figure_of)(const TtAllocation *allocation)) {
    g_autoptr(GHashTable) places = g_hash_table_new_full(hash_place, same_place, g_free, NULL);
    g_autoptr(GByteArray) first_nodes = g_byte_array_new();
    g_autoptr(GByteArray) first_frames = g_byte_array_new();
    g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(TtId));
    TtBuilder *builder = tt_copy_begin(origin);
    View view = {origin, builder, tt_builder_session(builder), places, first_nodes, first_frames};
    describe(&view.draft->info, event, unit);
    copy_code(&view);
    for (TtId id = 0; id < origin->allocations->len; id++) {
        const TtAllocation *allocation = tt_session_allocation(origin, id);
        gint64 figure = figure_of(allocation);
        if (figure > 0)
            add_figure(&view, allocation, figure, pending);
    }
    add_sites(&view);
    tt_builder_derive_from_nodes(builder);
    copy_calls(&view);
    TtSession *session = tt_builder_finish(builder);
    session->origin = tt_session_ref(origin);
    return session;
}
