#include "collector/host/snapshot/aggregator.h"

#include "collector/host/process/process-table.h"
#include "collector/host/snapshot/call-counts.h"
#include "collector/host/snapshot/call-times.h"
#include "collector/host/snapshot/page-sums.h"
#include "data/model/command-line.h"
#include "data/model/copy.h"

#include <math.h>

enum { OWN_ROWS = 64 };

// Time outside all counted functions gets a row if it is this long, and this share of its thread's.
static const double NOTABLE_NS = 1e6, NOTABLE_SHARE = 0.05;

// Until the end, the builder's functions hold in `tree` only what their nodes do not show: time
// beyond the cap on paths.
struct TtAggregator {
    TtModuleRegistry *registry;
    TtBuilder *builder;
    GHashTable *functions; // Ids by TtPlace.
    GArray *places;        // And a place for each id; 0 for the time outside all functions.
    GHashTable *counts;
    TtPageSums *pages; // Not yet in `counts`.
    gboolean shows_uncounted, skips_sites;
    TtCallTimes *times;
    TtProcessTable *process_table;
};

typedef struct {
    TtId node, function; // TT_NO_ID if the context is left out.
    gboolean used;
    gboolean bare, framed;   // Some of its calls were only counted; some were not.
    double overflow_time;    // In it and below it.
    double inclusive, calls; // Over the arcs that lead to it from outside its function.
} Notes;

// One thread on its way into the aggregator.
typedef struct {
    TtAggregator *aggregator;
    TtThreadCopy *copy;
    const TtContextCopy *contexts;
    TtId row;
    double end;
    Notes *of; // By context.
} Adding;

TtAggregator *tt_aggregator_new(TtModuleRegistry *registry, gboolean shows_uncounted) {
    TtAggregator *aggregator = g_new(TtAggregator, 1);
    *aggregator = (TtAggregator){
        .registry = registry,
        .builder = tt_builder_new(TT_UNIT_NS),
        .functions = g_hash_table_new(NULL, NULL),
        .places = g_array_new(FALSE, TRUE, sizeof(TtPlace)),
        .counts = tt_call_counts_new(),
        .pages = tt_page_sums_new(registry),
        .shows_uncounted = shows_uncounted,
        .times = tt_call_times_new(),
        .process_table = tt_process_table_new(OWN_ROWS),
    };
    TtInfo *info = &tt_builder_session(aggregator->builder)->info;
    info->overhead = info->stack_repairs = 0;
    return aggregator;
}

static void copy_entry(gpointer key, gpointer value, gpointer into) {
    g_hash_table_insert(into, key, value);
}

TtAggregator *tt_aggregator_copy(const TtAggregator *aggregator) {
    TtAggregator *copy = g_new(TtAggregator, 1);
    *copy = (TtAggregator){
        .registry = aggregator->registry,
        .builder = tt_copy_builder(aggregator->builder),
        .functions = g_hash_table_new(NULL, NULL),
        .places = g_array_copy(aggregator->places),
        .counts = tt_call_counts_copy(aggregator->counts),
        .pages = tt_page_sums_new(aggregator->registry),
        .shows_uncounted = aggregator->shows_uncounted,
        .skips_sites = aggregator->skips_sites,
        .times = tt_call_times_copy(aggregator->times),
        .process_table = tt_process_table_copy(aggregator->process_table),
    };
    g_hash_table_foreach(aggregator->functions, copy_entry, copy->functions);
    tt_page_sums_add_all(copy->pages, aggregator->pages);
    return copy;
}

void tt_aggregator_free(TtAggregator *aggregator) {
    g_clear_pointer(&aggregator->builder, tt_builder_free);
    g_hash_table_unref(aggregator->functions);
    g_array_unref(aggregator->places);
    g_hash_table_unref(aggregator->counts);
    tt_page_sums_free(aggregator->pages);
    tt_call_times_free(aggregator->times);
    tt_process_table_free(aggregator->process_table);
    g_free(aggregator);
}

void tt_aggregator_skip_sites(TtAggregator *aggregator) {
    aggregator->skips_sites = TRUE;
}

static TtId function_at(TtAggregator *aggregator, TtPlace place) {
    gpointer known;
    if (g_hash_table_lookup_extended(aggregator->functions, GSIZE_TO_POINTER(place), NULL, &known))
        return GPOINTER_TO_UINT(known);
    TtId id = tt_module_registry_add_function(aggregator->registry, aggregator->builder, place);
    g_hash_table_insert(aggregator->functions, GSIZE_TO_POINTER(place), GUINT_TO_POINTER(id));
    g_array_set_size(aggregator->places, tt_builder_session(aggregator->builder)->functions->len);
    g_array_index(aggregator->places, TtPlace, id) = place;
    TtFunction *function = tt_builder_edit_function(aggregator->builder, id);
    if (function->raw_tree == TT_UNKNOWN) {
        function->raw_tree = function->raw_func = 0;
        function->flags |= TT_FUNCTION_UNTIMED; // Until one of its contexts shows otherwise.
    }
    return id;
}

static void add_time(gint64 *figure, double time) {
    *figure = tt_figure_add(*figure, llround(CLAMP(time, 0, 0x1p60)));
}

static gboolean is_outermost(const TtArcCopy *arc) {
    return !(arc->flags & (TT_ARC_RECURSIVE | TT_ARC_EXCLUDED));
}

// Contexts with nothing in them, as after a reset or in a pause, are left out. Returns whether
// any remains.
static gboolean scan(Adding *adding) {
    for (guint i = 0; i < adding->copy->arcs->len; i++) {
        const TtArcCopy *arc = &g_array_index(adding->copy->arcs, TtArcCopy, i);
        adding->of[arc->from].used |= arc->calls > 0 && !(arc->flags & TT_ARC_EXCLUDED);
        adding->of[arc->to].bare |= (arc->flags & (TT_ARC_BARE | TT_ARC_EXCLUDED)) == TT_ARC_BARE;
        adding->of[arc->to].framed |= !(arc->flags & (TT_ARC_BARE | TT_ARC_EXCLUDED));
        if (is_outermost(arc)) {
            adding->of[arc->to].inclusive += arc->inclusive;
            adding->of[arc->to].calls += (double)arc->calls;
        }
    }
    gboolean any = adding->copy->counters->len > 0 || adding->copy->pages->len > 0;
    for (TtId id = adding->copy->contexts->len; id-- > 1;) {
        const TtContextCopy *context = &adding->contexts[id];
        adding->of[id].used |= context->calls > 0 || context->tree > 0;
        adding->of[id].overflow_time += context->overflow_time;
        if (context->parent != TT_NO_ID) {
            adding->of[context->parent].used |= adding->of[id].used;
            adding->of[context->parent].overflow_time += adding->of[id].overflow_time;
        }
        any |= adding->of[id].used;
    }
    return any;
}

// The time of a context's outermost calls. A flat one has no subtree to tell it.
static double tree_of(const Adding *adding, TtId id) {
    const TtContextCopy *context = &adding->contexts[id];
    if (!context->flat)
        return context->tree;
    return adding->of[id].inclusive + context->open;
}

static gboolean continues(const Adding *adding, TtId from, TtId to) {
    return from != TT_NO_ID && tt_module_registry_continues(adding->aggregator->registry,
                                                            adding->contexts[from].function,
                                                            adding->contexts[to].function);
}

static void add_context(Adding *adding, TtId id) {
    const TtContextCopy *context = &adding->contexts[id];
    TtBuilder *builder = adding->aggregator->builder;
    TtId function_id = adding->of[id].function = function_at(adding->aggregator, context->function);
    TtId parent = context->parent == TT_NO_ID ? TT_NO_ID : adding->of[context->parent].node;
    gint64 func = 0;
    add_time(&func, context->func);
    // A function's own piece adds time to its node, and no calls.
    gboolean is_piece = parent != TT_NO_ID && continues(adding, context->parent, id);
    if (is_piece)
        parent = tt_session_node(tt_builder_session(builder), parent)->parent;
    adding->of[id].node = tt_builder_add_node(builder, parent, function_id, adding->row,
                                              is_piece ? 0 : context->calls, func);
    tt_thread_copy_context(adding->copy, id)->node = adding->of[id].node;
    TtFunction *function = tt_builder_edit_function(builder, function_id);
    tt_builder_add_waiting(builder, adding->of[id].node,
                           llround(MIN(context->waiting, (double)func)));
    if (adding->of[id].framed || !adding->of[id].bare)
        function->flags &= ~(guint32)TT_FUNCTION_UNTIMED;
    add_time(&function->raw_func, context->func + context->overhead);
    add_time(&tt_builder_session(builder)->info.overhead, context->overhead);
    if (context->flat) {
        function->tree =
            tt_figure_add(function->tree, llround(MIN(tree_of(adding, id), 0x1p60)) - func);
        add_time(&function->raw_tree, tree_of(adding, id) + context->overhead);
    } else if (!context->recursive && !is_piece) {
        add_time(&function->tree, adding->of[id].overflow_time);
        add_time(&function->raw_tree, context->raw_tree);
    }
}

static void add_arc(const Adding *adding, TtArcCopy *arc) {
    TtBuilder *builder = adding->aggregator->builder;
    TtId from = adding->of[arc->from].node, to = adding->of[arc->to].node;
    arc->counter = (TtCounter){.thread = adding->row,
                               .caller = adding->of[arc->from].function,
                               .callee = adding->of[arc->to].function};
    if (continues(adding, arc->from, arc->to)) {
        arc->counter.callee = TT_NO_ID;
        return;
    }
    if (from == TT_NO_ID || to == TT_NO_ID || (arc->flags & TT_ARC_EXCLUDED))
        return;
    TtSite site = {adding->of[arc->from].function, adding->of[arc->to].function,
                   .calls = arc->calls};
    if (is_outermost(arc) && adding->of[arc->to].inclusive > 0)
        add_time(&site.time,
                 tree_of(adding, arc->to) * arc->inclusive / adding->of[arc->to].inclusive);
    else if (is_outermost(arc) && adding->of[arc->to].calls > 0)
        add_time(&site.time,
                 tree_of(adding, arc->to) * (double)arc->calls / adding->of[arc->to].calls);
    const TtContextCopy *callee = &adding->contexts[arc->to];
    if (callee->tree > 0)
        add_time(&site.waiting, (double)site.time * callee->waiting_tree / callee->tree);
    if (arc->calls == 0 && site.time == 0)
        return;
    if (adding->contexts[arc->to].parent != arc->from)
        tt_builder_add_link(builder, from, to, arc->calls);
    if (adding->contexts[arc->to].flat)
        tt_builder_add_edge(builder, site.caller, site.callee, 0, site.time);
    gboolean inlined = (arc->flags & TT_ARC_INLINED) != 0;
    if (inlined ||
        (!(arc->flags & TT_ARC_TAIL) &&
         tt_place_module(arc->site) == tt_place_module(adding->contexts[arc->from].function))) {
        tt_module_registry_find_line(adding->aggregator->registry, arc->site, inlined, &site);
        if (!inlined)
            tt_module_registry_count_location(adding->aggregator->registry, builder, arc->site,
                                              adding->row, &site);
    }
    tt_builder_add_site(builder, &site);
    arc->counter.file = tt_builder_intern(builder, site.file);
    arc->counter.line = site.line;
}

static void add_call(const Adding *adding, const TtCallCopy *call, gboolean is_longest,
                     gboolean unfinished) {
    if (call->context == TT_NO_ID || adding->of[call->context].node == TT_NO_ID ||
        call->start <= 0 ||
        continues(adding, adding->contexts[call->context].parent, call->context))
        return;
    const TtContextCopy *context = &adding->contexts[call->context];
    TtSlowCall row = {adding->of[call->context].function,
                      adding->row,
                      adding->of[call->context].node,
                      llround(call->start),
                      0,
                      unfinished};
    add_time(&row.duration, call->duration);
    if (unfinished && !context->flat)
        row.duration = MIN(row.duration, llround(MIN(context->tree, 0x1p60)));
    if (!is_longest && tt_place_module(context->function) == TT_MODULE_NAMED)
        tt_call_times_add_region(adding->aggregator->times, &row);
    else
        tt_call_times_add_call(adding->aggregator->times, &row, is_longest);
}

static void add_durations(const Adding *adding) {
    const TtThreadCopy *copy = adding->copy;
    for (guint i = 0; i < copy->times->len; i++) {
        const TtTimesCopy *times = &g_array_index(copy->times, TtTimesCopy, i);
        gpointer function;
        TtId longest = times->longest.context;
        if ((longest != TT_NO_ID && continues(adding, adding->contexts[longest].parent, longest)) ||
            !g_hash_table_lookup_extended(adding->aggregator->functions,
                                          GSIZE_TO_POINTER(times->function), NULL, &function))
            continue;
        tt_call_times_add_histogram(adding->aggregator->times, GPOINTER_TO_UINT(function),
                                    times->timed, times->min, times->longest.duration,
                                    &g_array_index(copy->buckets, TtBucket, times->first_bucket),
                                    times->bucket_count);
        add_call(adding, &times->longest, TRUE, FALSE);
    }
    for (guint i = 0; i < copy->slowest->len; i++)
        add_call(adding, &g_array_index(copy->slowest, TtCallCopy, i), FALSE, FALSE);
    for (TtId id = 1; id < copy->contexts->len; id++) {
        double entered = adding->contexts[id].entered;
        add_call(adding, &(TtCallCopy){id, entered, adding->end - entered}, FALSE, TRUE);
    }
}

static void add_uncounted(const Adding *adding) {
    TtBuilder *builder = adding->aggregator->builder;
    const TtContextCopy *root = adding->contexts;
    if (!adding->aggregator->shows_uncounted || adding->copy->outer ||
        adding->copy->contexts->len == 0 ||
        root->func < MAX(NOTABLE_NS, NOTABLE_SHARE * root->tree))
        return;
    gint64 func = 0;
    add_time(&func, root->func);
    TtId function = tt_builder_function(builder, "[uncounted code]", TT_NO_ID, NULL);
    tt_builder_edit_function(builder, function)->flags |= TT_FUNCTION_SYNTHETIC;
    TtId node = tt_builder_add_node(builder, TT_NO_ID, function, adding->row, TT_UNKNOWN, func);
    tt_builder_add_waiting(builder, node, llround(MIN(root->waiting, (double)func)));
    tt_thread_copy_context(adding->copy, 0)->node = node;
}

static void add_thread(Adding *adding) {
    const TtThreadCopy *copy = adding->copy;
    for (TtId id = 0; id < copy->contexts->len; id++) {
        adding->of[id].node = adding->of[id].function = TT_NO_ID;
        if (id > 0 && adding->of[id].used)
            add_context(adding, id);
    }
    for (guint i = 0; i < copy->arcs->len && !adding->aggregator->skips_sites; i++)
        add_arc(adding, &g_array_index(copy->arcs, TtArcCopy, i));
    add_durations(adding);
    add_uncounted(adding);
    tt_call_counts_add_thread(adding->aggregator->counts, adding->aggregator->registry, copy,
                              adding->row);
    for (guint i = 0; i < copy->pages->len; i++)
        tt_page_sums_add(adding->aggregator->pages, adding->row,
                         &g_array_index(copy->pages, TtPageCopy, i));
}

static TtId add_process(TtAggregator *aggregator, const TtImage *image, gboolean ended) {
    g_autofree char *program = tt_process_first_word(image->command);
    TtProcessEntry row = {MAX(image->pid, 0), image->parent_pid, image->serial,
                          image->command,     program,           image->is_repeat};
    return tt_process_table_add_process(aggregator->process_table, &row, ended);
}

void tt_aggregator_add_image(TtAggregator *aggregator, const TtImage *image,
                             const GPtrArray *threads, double end, gboolean ended) {
    TtInfo *info = &tt_builder_session(aggregator->builder)->info;
    g_autoptr(GHashTable) rows = g_hash_table_new(NULL, NULL);
    TtId process = TT_NO_ID;
    for (guint i = 0; i < threads->len; i++) {
        TtThreadCopy *copy = threads->pdata[i];
        info->stack_repairs = tt_figure_add(info->stack_repairs, copy->repairs);
        info->lost = tt_figure_add(info->lost, copy->lost);
        g_autofree Notes *notes = g_new0(Notes, copy->contexts->len);
        Adding adding = {aggregator, copy, (const TtContextCopy *)copy->contexts->data,
                         TT_NO_ID,   end,  notes};
        if (!scan(&adding))
            continue;
        if (process == TT_NO_ID)
            process = add_process(aggregator, image, ended);
        TtThread row = {copy->name, process, copy->tid, copy->count, copy->user, copy->system};
        // Signal handlers that interrupted a hook belong to the thread that they interrupted.
        gpointer outer;
        if (g_hash_table_lookup_extended(rows, copy->outer, NULL, &outer))
            adding.row = GPOINTER_TO_UINT(outer);
        else
            adding.row = tt_process_table_add_thread(aggregator->process_table, &row, FALSE);
        g_hash_table_insert(rows, (gpointer)copy->address, GUINT_TO_POINTER(adding.row));
        copy->row = adding.row;
        add_thread(&adding);
    }
}

TtBuilder *tt_aggregator_finish(TtAggregator *aggregator, double shortest) {
    TtBuilder *builder = g_steal_pointer(&aggregator->builder);
    TtSession *draft = tt_builder_session(builder);
    g_autoptr(GArray) paged = g_array_new(FALSE, FALSE, sizeof(TtCallCount));
    tt_page_sums_drain(aggregator->pages, paged);
    for (guint i = 0; i < paged->len; i++)
        tt_call_counts_add(aggregator->counts, &g_array_index(paged, TtCallCount, i));
    tt_builder_derive_from_nodes(builder);
    tt_call_times_write(aggregator->times, builder);
    tt_process_table_build(aggregator->process_table, builder);
    draft->info.stack_repairs = MAX(draft->info.stack_repairs, 0);
    gint64 total = 0;
    for (TtId id = 0; id < draft->functions->len; id++)
        total = tt_figure_add(total, tt_session_function(draft, id)->func);
    for (TtId id = 0; id < draft->functions->len; id++) {
        TtFunction *function = tt_builder_edit_function(builder, id);
        function->tree = CLAMP(function->tree, function->func, total);
        function->raw_func = MAX(function->raw_func, function->func);
        function->raw_tree = MAX(function->raw_tree, MAX(function->tree, function->raw_func));
        if (!(function->flags & TT_FUNCTION_UNTIMED) &&
            (double)function->tree < shortest * (double)function->calls)
            function->flags |= TT_FUNCTION_TOO_SHORT;
    }
    draft->info.has_waiting = TRUE;
    return builder;
}

GHashTable *tt_aggregator_counts(const TtAggregator *aggregator) {
    return aggregator->counts;
}

TtPlace tt_aggregator_place(const TtAggregator *aggregator, TtId function) {
    return function < aggregator->places->len ? g_array_index(aggregator->places, TtPlace, function)
                                              : 0;
}
