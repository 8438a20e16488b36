#include "data/analysis/merge/merge-private.h"

#include "data/model/command-line.h"
#include "data/model/heap-tables.h"
#include "data/presentation/units.h"
#include "data/util/error.h"
#include "data/util/hash.h"

#include <glib/gi18n.h>

// These hold for a sum only if they hold in every input.
#define UNANIMOUS_FLAGS (TT_FUNCTION_LIBRARY | TT_FUNCTION_ROOT | TT_FUNCTION_UNTIMED)

TtMerger *tt_merger_new(void) {
    return g_new0(TtMerger, 1);
}

static void clear(TtMerger *merger) {
    g_clear_pointer(&merger->builder, tt_builder_free);
    g_clear_pointer(&merger->build_ids, g_hash_table_unref);
    g_clear_pointer(&merger->processes, g_hash_table_unref);
    g_clear_pointer(&merger->threads, g_hash_table_unref);
    g_clear_pointer(&merger->skipped, g_hash_table_unref);
    g_clear_pointer(&merger->runs_with, g_array_unref);
    g_clear_pointer(&merger->histograms, g_ptr_array_unref);
    *merger = (TtMerger){0};
}

void tt_merger_free(TtMerger *merger) {
    clear(merger);
    g_free(merger);
}

// Begins a sum of no runs, which describes itself as `first` does.
static void start(TtMerger *merger, const TtInfo *first, double ticks_per_second) {
    TtBuilder *builder = tt_builder_new(first->unit);
    *merger = (TtMerger){
        .builder = builder,
        .build_ids = g_hash_table_new(tt_hash_text, g_str_equal),
        .processes = g_hash_table_new_full(tt_hash_text, g_str_equal, g_free, NULL),
        .threads = g_hash_table_new_full(tt_hash_text, g_str_equal, g_free, NULL),
        .skipped = g_hash_table_new_full(tt_hash_text, g_str_equal, g_free, NULL),
        .runs_with = g_array_new(FALSE, TRUE, sizeof(guint32)),
        .histograms = g_ptr_array_new_with_free_func(tt_merge_free_histogram),
    };
    tt_builder_session(builder)->info = (TtInfo){
        .unit = tt_builder_intern(builder, first->unit),
        .ticks_per_second = ticks_per_second,
        .title = tt_builder_intern(builder, first->title),
        .public_title = tt_builder_intern(builder, first->public_title),
        .format = tt_builder_intern(builder, first->format),
        .method = tt_builder_intern(builder, first->method),
        .clock = tt_builder_intern(builder, first->clock),
        .clock_frequency = first->clock_frequency,
        .host = tt_builder_intern(builder, first->host),
        .call_overhead = first->call_overhead,
        .every_call = TRUE,
        .has_waiting = TRUE,
        .default_event = first->default_event,
    };
}

gint64 tt_merge_scale(const TtMergeInput *input, gint64 time) {
    if (input->scale == 1 || time == TT_UNKNOWN)
        return time;
    long double scaled = roundl((long double)time * input->scale);
    return (gint64)CLAMP(scaled, -G_MAXINT64, G_MAXINT64);
}

static void forget_if_different(const char **ours, const char *theirs) {
    if (g_strcmp0(*ours, theirs) != 0)
        *ours = NULL;
}

// The first input's title alone would pass the sum off as a profile of that one command or file.
static void mark_other_titles(TtBuilder *builder, const char *theirs) {
    TtInfo *ours = &tt_builder_session(builder)->info;
    if (!ours->title || g_strcmp0(ours->title, theirs) == 0 || g_str_has_suffix(ours->title, ", …"))
        return;
    g_autofree char *first = tt_process_public_title(ours);
    g_autofree char *title = g_strconcat(ours->title, ", …", NULL);
    g_autofree char *public_title = g_strconcat(first, ", …", NULL);
    ours->title = tt_builder_intern(builder, title);
    ours->public_title = tt_builder_intern(builder, public_title);
}

// The sum's variance is that of its parts, and times from timers add none.
static void average_period(double *period, double *time, double more_period, double more_time) {
    if (*time + more_time > 0)
        *period = (*period * *time + more_period * more_time) / (*time + more_time);
    *time += more_time;
}

static void add_sampling(TtMerger *merger, const TtSession *session) {
    TtInfo *sum = &tt_builder_session(merger->builder)->info;
    const TtInfo *info = &session->info;
    const TtSampling *more = &info->sampling;
    double waiting = MAX((double)session->waiting, 0);
    average_period(&sum->sampling.running_period, &merger->running,
                   info->times_sampled ? more->running_period : 0,
                   MAX((double)session->total - waiting, 0));
    average_period(&sum->sampling.waiting_period, &merger->waiting,
                   info->times_sampled ? more->waiting_period : 0, waiting);
    if (!sum->sampling.source)
        sum->sampling.source = tt_builder_intern(merger->builder, more->source);
    sum->sampling.count = tt_figure_add(sum->sampling.count, more->count);
    sum->sampling.partial |= more->partial;
    sum->times_sampled |= info->times_sampled;
}

static gboolean is_cpu_time(const TtInfo *info) {
    return !info->has_waiting && g_strcmp0(info->clock, "cpu") == 0;
}

static void add_events(TtMerger *merger, const TtInfo *info) {
    TtInfo *sum = &tt_builder_session(merger->builder)->info;
    if (sum->runs > 0 && sum->clock && info->clock && is_cpu_time(sum) != is_cpu_time(info))
        tt_builder_warn(merger->builder,
                        _("Some of the merged runs measured CPU time and some elapsed time."));
    merger->drops_waiting |= sum->runs > 0 && sum->has_waiting != info->has_waiting;
    sum->has_waiting &= info->has_waiting;
    if (sum->default_event != info->default_event)
        sum->default_event = TT_EVENT_ELAPSED;
}

static void add_info(TtMerger *merger, const TtMergeInput *input) {
    TtInfo *sum = &tt_builder_session(merger->builder)->info;
    const TtInfo *info = &input->session->info;
    add_events(merger, info);
    add_sampling(merger, input->session);
    // Different methods leave the first one's name, since NULL would say "not a recording".
    if (!info->method)
        sum->method = NULL;
    mark_other_titles(merger->builder, info->title);
    forget_if_different(&sum->clock, info->clock);
    forget_if_different(&sum->host, info->host);
    if (!sum->started || (info->started && info->started < sum->started))
        sum->started = info->started;
    sum->elapsed = tt_figure_add(sum->elapsed, info->elapsed);
    sum->overhead = tt_figure_add(sum->overhead, tt_merge_scale(input, info->overhead));
    sum->stack_repairs = tt_figure_add(sum->stack_repairs, info->stack_repairs);
    sum->lost = tt_figure_add(sum->lost, info->lost);
    sum->path_cap = MAX(sum->path_cap, info->path_cap);
    sum->runs += info->runs;
    sum->heap.is_recorded |= info->heap.is_recorded;
    sum->heap.is_range |= info->heap.is_range;
    merger->lacks_heap |= !info->heap.is_recorded;
    sum->every_call = sum->every_call && info->every_call;
    sum->paths_estimated = sum->paths_estimated || info->paths_estimated;
    for (guint i = 0; i < input->session->warnings->len; i++)
        tt_builder_warn(merger->builder, "%s", (const char *)input->session->warnings->pdata[i]);
}

// One build is one module, wherever each machine keeps it.
static TtId find_module(TtMerger *merger, const TtModule *module) {
    gpointer id;
    if (module->build_id &&
        g_hash_table_lookup_extended(merger->build_ids, module->build_id, NULL, &id))
        return GPOINTER_TO_UINT(id);
    return tt_builder_module(merger->builder, module->path);
}

static void add_modules(TtMerger *merger, const TtMergeInput *input) {
    TtBuilder *builder = merger->builder;
    GArray *modules = input->session->modules;
    // All are looked up first, so that two copies of a library in one input stay two.
    for (TtId id = 0; id < modules->len; id++)
        input->modules[id] = find_module(merger, &g_array_index(modules, TtModule, id));
    for (TtId id = 0; id < modules->len; id++) {
        const TtModule *module = &g_array_index(modules, TtModule, id);
        TtModule *sum =
            &g_array_index(tt_builder_session(builder)->modules, TtModule, input->modules[id]);
        if (sum->build_id && module->build_id && !g_str_equal(sum->build_id, module->build_id))
            tt_builder_warn(builder,
                            _("The merged runs used different builds of “%s”. Addresses and "
                              "lines are those of the first."),
                            sum->path);
        if (!sum->build_id && module->build_id) {
            sum->build_id = tt_builder_intern(builder, module->build_id);
            g_hash_table_insert(merger->build_ids, (gpointer)sum->build_id,
                                GUINT_TO_POINTER(input->modules[id]));
        }
        sum->method = sum->method ? sum->method : tt_builder_intern(builder, module->method);
        sum->note = sum->note ? sum->note : tt_builder_intern(builder, module->note);
        sum->modified = sum->modified ? sum->modified : module->modified;
        sum->stripped |= module->stripped;
        sum->functions_found = MAX(sum->functions_found, module->functions_found);
        sum->functions_covered = MAX(sum->functions_covered, module->functions_covered);
    }
}

static TtId add_function(TtMerger *merger, const TtMergeInput *input, const TtFunction *function) {
    TtBuilder *builder = merger->builder;
    guint known = tt_builder_session(builder)->functions->len;
    TtId id =
        tt_builder_function_like(builder, function, tt_merge_map(input->modules, function->module));
    TtFunction *sum = tt_builder_edit_function(builder, id);
    if (id == known) {
        sum->name = g_str_equal(function->name, function->symbol)
                        ? sum->symbol
                        : tt_builder_intern(builder, function->name);
        sum->flags |= UNANIMOUS_FLAGS;
        sum->raw_tree = sum->raw_func = 0;
    }
    sum->flags |= function->flags & ~(UNANIMOUS_FLAGS | TT_FUNCTION_LOCAL);
    sum->flags &= function->flags | ~UNANIMOUS_FLAGS;
    sum->file = sum->file ? sum->file : tt_builder_intern(builder, function->file);
    sum->line = sum->line ? sum->line : function->line;
    sum->address = sum->address ? sum->address : function->address;
    sum->size = sum->size ? sum->size : function->size;
    sum->calls = tt_figure_add(sum->calls, function->calls);
    sum->tree = tt_figure_add(sum->tree, tt_merge_scale(input, function->tree));
    sum->func = tt_figure_add(sum->func, tt_merge_scale(input, function->func));
    sum->waiting_tree = tt_figure_add(sum->waiting_tree, function->waiting_tree);
    sum->waiting_func = tt_figure_add(sum->waiting_func, function->waiting_func);
    sum->raw_tree = tt_figure_add(sum->raw_tree, tt_merge_scale(input, function->raw_tree));
    sum->raw_func = tt_figure_add(sum->raw_func, tt_merge_scale(input, function->raw_func));
    return id;
}

static void add_calls(TtMerger *merger, const TtMergeInput *input) {
    const TtSession *session = input->session;
    for (TtId id = 0; id < session->edges->len; id++) {
        const TtEdge *edge = tt_session_edge(session, id);
        TtId target = tt_builder_add_edge(merger->builder, input->functions[edge->caller],
                                          input->functions[edge->callee], edge->calls,
                                          tt_merge_scale(input, edge->time));
        TtEdge *sum = &g_array_index(tt_builder_session(merger->builder)->edges, TtEdge, target);
        sum->waiting = tt_figure_add(sum->waiting, edge->waiting);
    }
    for (TtId id = 0; id < session->sites->len; id++) {
        TtSite site = g_array_index(session->sites, TtSite, id);
        site.caller = input->functions[site.caller];
        site.callee = input->functions[site.callee];
        site.time = tt_merge_scale(input, site.time);
        tt_builder_add_site(merger->builder, &site);
    }
}

static void add_skipped(TtMerger *merger, const TtMergeInput *input) {
    for (guint i = 0; i < input->session->skipped->len; i++) {
        TtSkipped row = g_array_index(input->session->skipped, TtSkipped, i);
        row.module = tt_merge_map(input->modules, row.module);
        row.symbol = tt_builder_intern(merger->builder, row.symbol);
        row.reason = tt_builder_intern(merger->builder, row.reason);
        if (g_hash_table_add(merger->skipped, g_strdup_printf("%u:%p", row.module, row.symbol)))
            g_array_append_val(tt_builder_session(merger->builder)->skipped, row);
    }
}

static gboolean has_frequency(const TtInfo *info) {
    return g_str_equal(info->unit, TT_UNIT_TICKS) || g_str_equal(info->unit, TT_UNIT_SAMPLES);
}

static void add(TtMerger *merger, const TtSession *session) {
    double from = session->info.ticks_per_second;
    double to = tt_builder_session(merger->builder)->info.ticks_per_second;
    g_autofree TtId *modules = g_new(TtId, session->modules->len + 1);
    g_autofree TtId *functions = g_new(TtId, session->functions->len + 1);
    gboolean converts = has_frequency(&session->info) && from != to;
    TtMergeInput input = {session, converts ? to / from : 1, modules, functions};
    if (converts && g_str_equal(session->info.unit, TT_UNIT_SAMPLES))
        tt_builder_warn(merger->builder, _("The merged profiles were sampled at different rates. "
                                           "Their ticks were converted to the highest, so the "
                                           "sampling error is larger than shown."));
    else if (converts)
        tt_builder_warn(merger->builder, _("The merged profiles have timers of different "
                                           "frequencies; their ticks were converted to the "
                                           "highest."));
    add_modules(merger, &input);
    for (TtId id = 0; id < session->functions->len; id++)
        functions[id] = add_function(merger, &input, tt_session_function(session, id));
    add_calls(merger, &input);
    add_skipped(merger, &input);
    tt_merge_add_paths(merger, &input);
    tt_merge_add_ranges(merger, &input);
    add_info(merger, &input);
}

gboolean tt_merge_check_units(const TtInfo *a, const TtInfo *b, GError **error) {
    if (!g_str_equal(a->unit, b->unit)) {
        g_set_error(error, TT_ERROR, TT_ERROR_MIXED_UNITS,
                    _("The units differ: one profile is in “%s” and the other in “%s”. Use "
                      "profiles that were measured in the same way."),
                    a->unit, b->unit);
        return FALSE;
    }
    if (g_str_equal(a->unit, TT_UNIT_TICKS) &&
        (a->ticks_per_second > 0) != (b->ticks_per_second > 0)) {
        g_set_error(error, TT_ERROR, TT_ERROR_MIXED_UNITS,
                    _("The units differ: the timer’s frequency is known in one profile and unknown "
                      "in the other. If it was the same timer, name it with --ticks-per-second."));
        return FALSE;
    }
    if (g_str_equal(a->unit, TT_UNIT_SAMPLES) &&
        (a->ticks_per_second > 0) != (b->ticks_per_second > 0)) {
        g_autofree char *rate_a = tt_units_frequency(a->ticks_per_second);
        g_autofree char *rate_b = tt_units_frequency(b->ticks_per_second);
        g_set_error(error, TT_ERROR, TT_ERROR_MIXED_UNITS,
                    _("The units differ: the sampling rates are %s and %s. Record at one rate."),
                    rate_a, rate_b);
        return FALSE;
    }
    return TRUE;
}

gboolean tt_merger_add(TtMerger *merger, const TtSession *session, GError **error) {
    session = tt_session_origin(session);
    double frequency = session->info.ticks_per_second;
    if (!merger->builder)
        start(merger, &session->info, frequency);
    const TtInfo *sum = &tt_builder_session(merger->builder)->info;
    if (!tt_merge_check_units(sum, &session->info, error))
        return FALSE;
    if (session->info.runs > G_MAXUINT32 - sum->runs) {
        g_set_error(error, TT_ERROR, TT_ERROR_LIMIT, _("A profile can sum at most %u runs."),
                    G_MAXUINT32);
        return FALSE;
    }
    if (has_frequency(sum) && frequency > sum->ticks_per_second) {
        g_autoptr(TtSession) so_far = tt_merger_take(merger);
        start(merger, &so_far->info, frequency);
        add(merger, so_far);
    }
    add(merger, session);
    return TRUE;
}

TtSession *tt_merger_take(TtMerger *merger) {
    if (!merger->builder)
        return NULL;
    if (merger->drops_waiting)
        tt_builder_warn(merger->builder, _("Running and waiting are added together, because not "
                                           "all merged profiles tell them apart."));
    if (merger->lacks_heap && tt_builder_session(merger->builder)->info.heap.is_recorded) {
        tt_builder_warn(merger->builder, _("Allocations were left out, because not all merged "
                                           "profiles have them."));
        tt_heap_clear(tt_builder_session(merger->builder));
    }
    tt_merge_finish_paths(merger);
    tt_merge_finish_ranges(merger);
    TtSession *sum = tt_builder_finish(g_steal_pointer(&merger->builder));
    clear(merger);
    return sum;
}

TtBuilder *tt_merger_builder(TtMerger *merger) {
    return merger->builder;
}
