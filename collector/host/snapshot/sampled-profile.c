#include "collector/host/snapshot/sampled-profile.h"

#include "collector/host/process/thread-match.h"
#include "collector/host/snapshot/call-counts.h"

#include <string.h>

// Where most calls were left untimed, those that were timed ran cold. Their durations are kept only
// if the slower ones took so long that this makes no difference.
static const double SLOWER_CALLS = 0.99;

#define SEVERAL_NODES (TT_NO_ID - 1)

typedef struct {
    TtBuilder *builder;
    TtSession *draft;
    const TtSession *timers;
    const TtAggregator *aggregator;
    TtModuleRegistry *registry;
    GHashTable *functions; // The builder's, by place.
    TtId *threads;         // The builder's for each of the timers'.
} Joining;

static TtId function_at(Joining *joining, TtPlace place) {
    gpointer known;
    if (!place)
        return TT_NO_ID;
    if (g_hash_table_lookup_extended(joining->functions, GSIZE_TO_POINTER(place), NULL, &known))
        return GPOINTER_TO_UINT(known);
    TtId id = tt_module_registry_add_function(joining->registry, joining->builder, place);
    g_hash_table_insert(joining->functions, GSIZE_TO_POINTER(place), GUINT_TO_POINTER(id));
    return id;
}

static TtId timed_function(Joining *joining, TtId id) {
    return function_at(joining, tt_aggregator_place(joining->aggregator, id));
}

static int compare_counts(gconstpointer a, gconstpointer b) {
    const TtCallCount *left = *(TtCallCount *const *)a, *right = *(TtCallCount *const *)b;
    if (left->site != right->site)
        return left->site < right->site ? -1 : 1;
    return memcmp(left, right, sizeof *left);
}

// Returns the set of the functions that have a machine frame in some of their calls.
static GHashTable *add_counts(Joining *joining) {
    GHashTable *framed = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) counts = g_ptr_array_new();
    GHashTableIter iterator;
    gpointer row;
    for (g_hash_table_iter_init(&iterator, tt_aggregator_counts(joining->aggregator));
         g_hash_table_iter_next(&iterator, &row, NULL);)
        g_ptr_array_add(counts, row);
    g_ptr_array_sort(counts, compare_counts);
    for (guint i = 0; i < counts->len; i++) {
        const TtCallCount *count = counts->pdata[i];
        TtSite site = {function_at(joining, count->caller), function_at(joining, count->callee),
                       .calls = count->calls};
        if (site.callee == TT_NO_ID ||
            tt_module_registry_continues(joining->registry, count->caller, count->callee))
            continue;
        tt_builder_add_count(joining->builder, joining->threads[count->thread], site.caller,
                             site.callee, count->calls);
        if (!count->inlined)
            g_hash_table_add(framed, GUINT_TO_POINTER(site.callee));
        if (count->site)
            tt_module_registry_find_line(joining->registry, count->site, count->inlined, &site);
        if (count->site && !count->inlined && site.caller != TT_NO_ID)
            tt_module_registry_count_location(joining->registry, joining->builder, count->site,
                                              joining->threads[count->thread], &site);
        if (site.caller != TT_NO_ID)
            tt_builder_add_site(joining->builder, &site);
    }
    return framed;
}

static gboolean map_count(const TtCallCount *count, TtCounter *counter, gpointer data) {
    Joining *joining = data;
    TtSite site = {function_at(joining, count->caller), function_at(joining, count->callee),
                   .calls = 0};
    if (count->site)
        tt_module_registry_find_line(joining->registry, count->site, count->inlined, &site);
    *counter = (TtCounter){joining->threads[count->thread],
                           site.caller,
                           site.callee,
                           site.line,
                           tt_builder_intern(joining->builder, site.file),
                           count->site ? tt_place_address(count->site) - 1 : 0};
    return site.callee != TT_NO_ID &&
           !tt_module_registry_continues(joining->registry, count->caller, count->callee);
}

// A patched function that was sampled but never entered, such as `main` after an attach, has no
// calls, which is not the same as an unknown number. Returns the node of each function.
static TtId *add_zero_counts(Joining *joining) {
    TtSession *draft = joining->draft;
    TtId *nodes = tt_ids_new_absent(draft->functions->len);
    g_autofree guint32 *modules = g_new(guint32, draft->modules->len + 1);
    for (TtId id = 0; id < draft->modules->len; id++)
        modules[id] =
            tt_module_registry_find(joining->registry, tt_session_module(draft, id)->path);
    for (TtId id = 0; id < draft->nodes->len; id++) {
        const TtNode *node = tt_session_node(draft, id);
        const TtFunction *function = tt_session_function(draft, node->function);
        gboolean is_first = nodes[node->function] == TT_NO_ID;
        nodes[node->function] = is_first ? id : SEVERAL_NODES;
        if (!is_first || function->module == TT_NO_ID || !function->address)
            continue;
        TtPlace place = tt_place(modules[function->module], function->address);
        if (tt_module_registry_patched_function(joining->registry, place) == place)
            tt_builder_add_count(joining->builder, node->thread, TT_NO_ID, node->function, 0);
    }
    return nodes;
}

static void add_durations(Joining *joining) {
    const TtSession *timers = joining->timers;
    TtSession *draft = joining->draft;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < timers->durations->len; i++) {
        TtDurations row = g_array_index(timers->durations, TtDurations, i);
        const TtBucket *buckets = &g_array_index(timers->buckets, TtBucket, row.first_bucket);
        double slower = (double)tt_session_percentile(timers, row.function, SLOWER_CALLS);
        row.function = timed_function(joining, row.function);
        gint64 calls = tt_session_function(draft, row.function)->calls;
        if ((row.timed < calls / 2 &&
             slower < TT_UNDISTURBED_TIMERS * timers->info.call_overhead) ||
            !g_hash_table_add(seen, GUINT_TO_POINTER(row.function)))
            continue;
        row.first_bucket = draft->buckets->len;
        g_array_append_vals(draft->buckets, buckets, row.bucket_count);
        g_array_append_val(draft->durations, row);
    }
}

// The timers do not know a call's whole path, but the samples may show only one.
static void add_slow_calls(Joining *joining, const TtId *nodes) {
    for (guint i = 0; i < joining->timers->slow_calls->len; i++) {
        TtSlowCall call = g_array_index(joining->timers->slow_calls, TtSlowCall, i);
        call.function = timed_function(joining, call.function);
        call.thread = joining->threads[call.thread];
        call.node = nodes[call.function];
        if (call.node >= SEVERAL_NODES ||
            tt_session_node(joining->draft, call.node)->thread != call.thread)
            call.node = TT_NO_ID;
        g_array_append_val(joining->draft->slow_calls, call);
    }
}

// No stack shows a region, so its tree time is the timers', and its functions keep their own. No
// stack shows an inlined function either, unless there is debug information.
static void time_the_unsampled(Joining *joining, GHashTable *framed, const TtId *nodes) {
    TtSession *draft = joining->draft;
    gint64 total = 0, waiting = 0;
    for (TtId id = 0; id < draft->functions->len; id++) {
        TtFunction *function = tt_builder_edit_function(joining->builder, id);
        total = tt_figure_add(total, function->func);
        waiting = tt_figure_add(waiting, function->waiting_func);
        if (function->calls > 0 && nodes[id] == TT_NO_ID &&
            !g_hash_table_contains(framed, GUINT_TO_POINTER(id)))
            function->flags |= TT_FUNCTION_UNTIMED;
    }
    for (TtId id = 0; id < joining->timers->functions->len; id++) {
        const TtFunction *timed = tt_session_function(joining->timers, id);
        if (!(timed->flags & TT_FUNCTION_REGION))
            continue;
        TtFunction *region =
            tt_builder_edit_function(joining->builder, timed_function(joining, id));
        region->waiting_tree = MIN(timed->waiting_tree, waiting);
        region->tree =
            region->waiting_tree + MIN(timed->tree - timed->waiting_tree, total - waiting);
    }
}

void tt_sampled_profile_complete(TtBuilder *samples, const TtSession *timers,
                                 const TtAggregator *aggregator, TtModuleRegistry *registry,
                                 const TtCountHistory *history) {
    g_autoptr(GHashTable) functions = g_hash_table_new(NULL, NULL);
    g_autofree TtId *threads = tt_threads_match(samples, timers);
    Joining joining = {
        samples, tt_builder_session(samples), timers, aggregator, registry, functions, threads};
    g_autoptr(GHashTable) framed = add_counts(&joining);
    if (history)
        tt_count_history_write(history, joining.draft, map_count, &joining);
    for (guint i = 0; i < timers->durations->len; i++)
        timed_function(&joining, g_array_index(timers->durations, TtDurations, i).function);
    for (guint i = 0; i < timers->slow_calls->len; i++)
        timed_function(&joining, g_array_index(timers->slow_calls, TtSlowCall, i).function);
    for (TtId id = 0; id < timers->functions->len; id++)
        if (tt_session_function(timers, id)->flags & TT_FUNCTION_REGION)
            timed_function(&joining, id);
    g_autofree TtId *nodes = add_zero_counts(&joining);
    tt_builder_derive_from_nodes(samples);
    add_durations(&joining);
    add_slow_calls(&joining, nodes);
    time_the_unsampled(&joining, framed, nodes);
    for (TtId id = 0; id < joining.draft->functions->len; id++) {
        TtFunction *function = tt_builder_edit_function(samples, id);
        function->raw_tree = function->tree;
        function->raw_func = function->func;
    }
    joining.draft->info.lost = tt_figure_add(joining.draft->info.lost, timers->info.lost);
}
