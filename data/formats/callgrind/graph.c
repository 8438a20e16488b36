#include "data/formats/callgrind/graph.h"

#include "data/model/locations.h"
#include "data/util/hash.h"

#define SEVERAL TT_NO_ID

// A symbol, with its object or its file or neither, as `stated` says.
static char *key_of(const TtFunction *function, guint stated) {
    // The builder keeps one copy of each path.
    return g_strdup_printf(
        "%u %u %p %s", stated, stated & TT_CALLGRIND_OBJECT_STATED ? function->module : 0,
        stated & TT_CALLGRIND_FILE_STATED ? function->file : NULL, function->symbol);
}

// The closest match first.
static const guint matches[] = {TT_CALLGRIND_FILE_STATED, TT_CALLGRIND_OBJECT_STATED, 0};

// From each key of the functions that have costs to the function, or to SEVERAL.
static GHashTable *index_functions(const TtSession *read, const guint8 *facts) {
    GHashTable *index = g_hash_table_new_full(tt_hash_text, g_str_equal, g_free, NULL);
    for (TtId id = 0; id < read->functions->len; id++) {
        for (gsize i = 0; facts[id] & TT_CALLGRIND_HAS_COSTS && i < G_N_ELEMENTS(matches); i++) {
            char *key = key_of(tt_session_function(read, id), matches[i]);
            TtId value = g_hash_table_contains(index, key) ? SEVERAL : id;
            g_hash_table_insert(index, key, GUINT_TO_POINTER(value));
        }
    }
    return index;
}

static TtId find_meant(GHashTable *index, const TtSession *read, TtId callee, guint stated) {
    for (gsize i = 0; i < G_N_ELEMENTS(matches); i++) {
        g_autofree char *key = key_of(tt_session_function(read, callee), matches[i]);
        gpointer found;
        if (!(stated & ~matches[i]) && g_hash_table_lookup_extended(index, key, NULL, &found))
            return GPOINTER_TO_UINT(found) == SEVERAL ? callee : GPOINTER_TO_UINT(found);
    }
    return callee;
}

static TtId copy_function(TtBuilder *builder, const TtSession *read, TtId id) {
    const TtFunction *function = tt_session_function(read, id);
    const char *path = tt_session_module_path(read, function);
    TtId module = path ? tt_builder_module(builder, path) : TT_NO_ID;
    TtId copy = tt_builder_function(builder, function->symbol, module, function->file);
    TtFunction *row = tt_builder_edit_function(builder, copy);
    row->flags = function->flags;
    row->line = function->line;
    row->tree = function->tree;
    row->func = function->func;
    return copy;
}

void tt_callgrind_resolve_callees(const TtSession *read, const guint8 *facts, TtBuilder *builder) {
    g_autoptr(GHashTable) index = NULL;
    g_autofree TtId *ids = tt_ids_new_absent(read->functions->len);
    for (TtId id = 0; id < read->functions->len; id++) {
        gboolean has_costs = facts[id] & TT_CALLGRIND_HAS_COSTS;
        if (!has_costs && !index)
            index = index_functions(read, facts);
        ids[id] =
            copy_function(builder, read, has_costs ? id : find_meant(index, read, id, facts[id]));
    }
    for (TtId id = 0; id < read->edges->len; id++) {
        const TtEdge *edge = tt_session_edge(read, id);
        TtId caller = ids[edge->caller], callee = ids[edge->callee];
        TtFunction *function = tt_builder_edit_function(builder, caller);
        // This cost was added to the caller's before the call turned out to be recursive.
        if (caller == callee)
            function->tree = tt_figure_add(function->tree, -edge->time);
        tt_builder_add_edge(builder, caller, callee, edge->calls,
                            caller == callee ? 0 : edge->time);
    }
    g_autofree TtId *locations = tt_copy_locations(builder, read, ids, NULL);
    for (TtId id = 0; id < read->frames->len; id++) {
        TtFrame frame = *tt_session_frame(read, id);
        frame.location = locations[frame.location];
        tt_builder_add_frame(builder, &frame);
    }
    for (guint i = 0; i < read->sites->len; i++) {
        TtSite site = g_array_index(read->sites, TtSite, i);
        site.caller = ids[site.caller];
        site.callee = ids[site.callee];
        site.time = site.caller == site.callee ? 0 : site.time;
        tt_builder_add_site(builder, &site);
    }
}

static void forget_counts(TtSession *session) {
    for (TtId id = 0; id < session->functions->len; id++)
        g_array_index(session->functions, TtFunction, id).calls = TT_UNKNOWN;
    for (TtId id = 0; id < session->edges->len; id++)
        g_array_index(session->edges, TtEdge, id).calls = TT_UNKNOWN;
    for (guint i = 0; i < session->sites->len; i++)
        g_array_index(session->sites, TtSite, i).calls = TT_UNKNOWN;
}

// `paid` is what the calls to the function cost. Its own lines tell more where some stacks begin
// with it, as those that were cut at a depth do, and too much where it recursed.
static void settle_tree(TtFunction *function, gint64 paid, const TtCallgrindGraph *graph) {
    if (graph->marks_recursion && paid != 0 && paid >= function->func)
        function->tree = paid;
    else
        function->tree = MAX(MAX(function->tree, paid), function->func);
    // Unmarked recursion counts twice. A call that never returned only overshoots a little.
    if (function->tree > tt_figure_add(graph->total, graph->total / 100))
        function->flags |= TT_FUNCTION_SUSPECT;
    function->tree = graph->has_calls ? MIN(function->tree, graph->total) : TT_UNKNOWN;
}

void tt_callgrind_settle(TtBuilder *builder, const TtCallgrindGraph *graph) {
    TtSession *session = tt_builder_session(builder);
    g_autofree gint64 *paid = g_new0(gint64, session->functions->len + 1);
    g_autofree guint8 *called = g_new0(guint8, session->functions->len + 1);
    for (TtId id = 0; id < session->edges->len; id++) {
        const TtEdge *edge = tt_session_edge(session, id);
        TtFunction *callee = tt_builder_edit_function(builder, edge->callee);
        callee->calls = tt_figure_add(callee->calls, edge->calls);
        paid[edge->callee] = tt_figure_add(paid[edge->callee], edge->time);
        // A call that began before this dump has a cost and a count of 0.
        called[edge->callee] = TRUE;
    }
    for (TtId id = 0; id < session->functions->len; id++) {
        TtFunction *function = tt_builder_edit_function(builder, id);
        settle_tree(function, paid[id], graph);
        if (graph->has_counts && !called[id]) {
            function->calls = 1;
            function->flags |= TT_FUNCTION_ROOT;
        }
    }
    if (!graph->has_counts)
        forget_counts(session);
}
