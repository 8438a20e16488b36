#include "data/analysis/filter/time-range.h"

#include "data/analysis/filter/edge-index.h"
#include "data/analysis/filter/heap-range.h"
#include "data/model/command-line.h"
#include "data/model/copy.h"
#include "data/model/count-log.h"
#include "data/model/events.h"
#include "data/model/locations.h"
#include "data/model/timeline.h"
#include "data/model/wait-writer.h"
#include "data/util/error.h"

#include <glib/gi18n.h>

typedef struct {
    const TtSession *session;
    TtInterval range;
    TtBuilder *builder;
    TtSession *draft;
    TtId *functions, *nodes; // The new id of each, or TT_NO_ID.
} Cut;

char *tt_time_range_moment(gint64 moment, gint64 spacing) {
    int digits = 0;
    for (gint64 unit = 1000000000; unit > spacing && digits < 9; unit /= 10)
        digits++;
    return g_strdup_printf(_("%.*f s"), digits, (double)moment / 1e9);
}

char *tt_time_range_describe(TtInterval range) {
    gint64 spacing = MIN(tt_interval_length(range) / 20, 10000000);
    g_autofree char *from = tt_time_range_moment(range.from, spacing);
    g_autofree char *to = tt_time_range_moment(range.to, spacing);
    // Translators: a range of time, as in "1.20 s to 3.45 s".
    return g_strdup_printf(_("%s to %s"), from, to);
}

gint64 tt_time_range_round_step(gint64 least) {
    gint64 power = 1;
    while (5 * power < MIN(least, TT_TIMELINE_LIMIT))
        power *= 10;
    return power * (least <= power ? 1 : least <= 2 * power ? 2 : 5);
}

static gboolean overlaps(const Cut *cut, TtInterval interval) {
    return tt_interval_length(tt_interval_overlap(interval, cut->range)) > 0;
}

static TtId keep_function(Cut *cut, TtId id) {
    if (id == TT_NO_ID || cut->functions[id] != TT_NO_ID)
        return id == TT_NO_ID ? id : cut->functions[id];
    TtFunction function = *tt_session_function(cut->session, id);
    function.calls = function.tree = function.func = 0;
    function.waiting_tree = function.waiting_func = 0;
    function.raw_tree = function.raw_func = TT_UNKNOWN;
    function.flags &= ~(guint32)TT_FUNCTION_ROOT;
    return cut->functions[id] = tt_copy_function(cut->builder, &function);
}

static TtId keep_for_heap(gpointer cut, TtId id) {
    return keep_function(cut, id);
}

static void cut_paths(Cut *cut) {
    const TtSession *session = cut->session;
    g_autofree guint8 *used = g_new0(guint8, (gsize)session->nodes->len + 1);
    for (guint i = 0; i < session->samples->len; i++) {
        const TtSample *sample = &g_array_index(session->samples, TtSample, i);
        if (!overlaps(cut, tt_sample_interval(sample)))
            continue;
        TtSample part = tt_sample_clip(sample, cut->range);
        if (part.time == 0)
            continue;
        g_array_append_val(cut->draft->samples, part);
        for (TtId at = part.node; at != TT_NO_ID && !used[at];
             at = tt_session_node(session, at)->parent)
            used[at] = TRUE;
    }
    for (TtId id = 0; id < session->nodes->len; id++) {
        const TtNode *node = tt_session_node(session, id);
        if (used[id])
            cut->nodes[id] = tt_builder_add_node(
                cut->builder, node->parent == TT_NO_ID ? TT_NO_ID : cut->nodes[node->parent],
                keep_function(cut, node->function), node->thread, TT_UNKNOWN, 0);
    }
    for (guint i = 0; i < cut->draft->samples->len; i++) {
        TtSample *sample = &g_array_index(cut->draft->samples, TtSample, i);
        sample->node = cut->nodes[sample->node];
        TtNode *node = &g_array_index(cut->draft->nodes, TtNode, sample->node);
        node->func = tt_figure_add(node->func, sample->time);
        tt_builder_add_waiting(cut->builder, sample->node, sample->waiting);
    }
    for (guint i = 0; i < session->links->len; i++) {
        const TtLink *link = &g_array_index(session->links, TtLink, i);
        if (used[link->caller] && used[link->callee])
            tt_builder_add_link(cut->builder, cut->nodes[link->caller], cut->nodes[link->callee],
                                TT_UNKNOWN);
    }
}

// The calls of each counter within the range.
static gint64 *sum_increments(const Cut *cut) {
    const TtSession *session = cut->session;
    gint64 *calls = g_new0(gint64, (gsize)session->counters->len + 1);
    for (guint i = 0, first = 0; i < session->readings->len; i++) {
        const TtReading *reading = &g_array_index(session->readings, TtReading, i);
        gboolean inside = reading->time > cut->range.from && reading->time <= cut->range.to;
        for (guint at = first; inside && at < first + reading->increments; at++) {
            const TtIncrement *row = &g_array_index(session->increments, TtIncrement, at);
            calls[row->counter] += row->calls;
        }
        first += reading->increments;
    }
    return calls;
}

// Once the nodes are cut, and all functions kept.
static void cut_frames(Cut *cut) {
    const TtSession *session = cut->session;
    guint count = session->frames->len;
    g_autofree guint8 *used = g_new0(guint8, (gsize)count + 1);
    TtSample *samples = (TtSample *)cut->draft->samples->data;
    gboolean any = FALSE;
    for (guint i = 0; i < cut->draft->samples->len; i++)
        for (TtId at = samples[i].frame; at != TT_NO_ID && !used[at];
             at = tt_session_frame(session, at)->parent)
            any = used[at] = TRUE;
    if (!any && count > 0 && !session->info.times_sampled)
        tt_builder_warn(cut->builder, "%s",
                        _("This profile knows the times of lines only for the whole run, so a "
                          "range of it has none."));
    g_autofree TtId *locations = tt_copy_locations(cut->builder, session, cut->functions, NULL);
    g_autofree TtId *ids = tt_ids_new_absent(count);
    g_autofree gint64 *calls = sum_increments(cut);
    g_autofree TtId *counted_at = tt_counters_locate(session);
    for (TtId id = 0; id < session->counters->len; id++) {
        const TtCounter *counter = &g_array_index(session->counters, TtCounter, id);
        if (calls[id] > 0 && counted_at[id] != TT_NO_ID)
            tt_builder_add_location_count(
                cut->builder, &(TtLocationCount){counter->thread, locations[counted_at[id]],
                                                 cut->functions[counter->callee], calls[id]});
    }
    for (TtId id = 0; id < count; id++) {
        const TtFrame *old = tt_session_frame(session, id);
        if (!used[id])
            continue;
        TtFrame frame = {.parent = ids[MIN(old->parent, count)],
                         .node = cut->nodes[old->node],
                         .location = locations[old->location]};
        // Folded recursion may have passed through a node that the range lacks.
        if (frame.node == TT_NO_ID && frame.parent != TT_NO_ID)
            frame.node = tt_session_find_ancestor(
                cut->draft, tt_session_frame(cut->draft, frame.parent)->node,
                cut->functions[tt_session_node(session, old->node)->function]);
        ids[id] =
            frame.node == TT_NO_ID ? frame.parent : tt_builder_add_frame(cut->builder, &frame);
    }
    for (guint i = 0; i < cut->draft->samples->len; i++) {
        samples[i].frame = ids[MIN(samples[i].frame, count)];
        if (samples[i].frame != TT_NO_ID)
            tt_frame_add_figures(
                &g_array_index(cut->draft->frames, TtFrame, samples[i].frame),
                &(TtFrame){.func = samples[i].time, .waiting = samples[i].waiting});
    }
}

static void cut_counts(Cut *cut) {
    const TtSession *session = cut->session;
    g_autofree gint64 *calls = sum_increments(cut);
    g_autofree TtId *counters = tt_ids_new_absent(session->counters->len);
    for (TtId id = 0; id < session->counters->len; id++) {
        if (calls[id] == 0)
            continue;
        TtCounter counter = g_array_index(session->counters, TtCounter, id);
        counter.caller = keep_function(cut, counter.caller);
        counter.callee = keep_function(cut, counter.callee);
        counters[id] = cut->draft->counters->len;
        tt_copy_rows(cut->builder, cut->draft->counters, &counter, 1);
        tt_builder_add_count(cut->builder, counter.thread, counter.caller, counter.callee,
                             calls[id]);
        if (counter.caller != TT_NO_ID)
            tt_builder_add_site(cut->builder,
                                &(TtSite){counter.caller, counter.callee, counter.file,
                                          counter.line, .calls = calls[id]});
    }
    tt_readings_copy(cut->draft, session, cut->range, counters);
}

// A function that is counted, and was entered before the range, has no calls in it.
static void add_zero_counts(Cut *cut) {
    for (TtId id = 0; cut->session->readings->len > 0 && id < cut->session->functions->len; id++)
        if (cut->functions[id] != TT_NO_ID &&
            tt_session_function(cut->session, id)->calls != TT_UNKNOWN)
            tt_builder_add_count(cut->builder, TT_NO_ID, TT_NO_ID, cut->functions[id], 0);
}

static void cut_slow_calls(Cut *cut) {
    for (guint i = 0; i < cut->session->slow_calls->len; i++) {
        TtSlowCall call = g_array_index(cut->session->slow_calls, TtSlowCall, i);
        if (call.start < 0 || call.duration < 0 ||
            !overlaps(cut, (TtInterval){call.start, tt_figure_add(call.start, call.duration)}))
            continue;
        call.function = keep_function(cut, call.function);
        call.node = call.node == TT_NO_ID ? TT_NO_ID : cut->nodes[call.node];
        g_array_append_val(cut->draft->slow_calls, call);
    }
}

// The new edge for a pair of old functions, or NULL.
static TtEdge *find_edge(const Cut *cut, GHashTable *edges, TtId caller, TtId callee) {
    return g_hash_table_lookup(
        edges, &(TtEdge){.caller = cut->functions[caller], .callee = cut->functions[callee]});
}

// Samples over time have no call sites, so a site has a time only if it is its edge's only one.
static void settle_edges(Cut *cut) {
    const TtSession *session = cut->session;
    TtEdge *rows = (TtEdge *)cut->draft->edges->data;
    g_autofree guint *sites = g_new0(guint, (gsize)cut->draft->edges->len + 1);
    g_autoptr(GHashTable) edges = tt_filter_index_edges(cut->draft);
    for (TtId id = 0; session->readings->len > 0 && id < session->edges->len; id++) {
        const TtEdge *old = tt_session_edge(session, id);
        TtEdge *edge = find_edge(cut, edges, old->caller, old->callee);
        if (edge && edge->calls == TT_UNKNOWN && old->calls != TT_UNKNOWN)
            edge->calls = 0;
    }
    for (guint i = 0; i < session->sites->len; i++) {
        const TtSite *old = &g_array_index(session->sites, TtSite, i);
        const TtEdge *edge = find_edge(cut, edges, old->caller, old->callee);
        if (edge)
            sites[edge - rows]++;
    }
    for (guint i = 0; i < session->sites->len; i++) {
        const TtSite *old = &g_array_index(session->sites, TtSite, i);
        const TtEdge *edge = find_edge(cut, edges, old->caller, old->callee);
        if (!edge)
            continue;
        gboolean is_counted = edge->calls != TT_UNKNOWN && old->calls != TT_UNKNOWN;
        gboolean is_timed = sites[edge - rows] == 1 || edge->time == 0;
        tt_builder_add_site(cut->builder, &(TtSite){edge->caller, edge->callee, old->file,
                                                    old->line, .calls = is_counted ? 0 : TT_UNKNOWN,
                                                    .time = is_timed ? edge->time : TT_UNKNOWN,
                                                    .waiting = is_timed ? edge->waiting : 0});
    }
}

// No sample shows a region, so it has a time only if each of its calls is among the slow ones.
static void settle_regions(Cut *cut) {
    const TtSession *session = cut->session;
    g_autofree gint64 *kept = g_new0(gint64, (gsize)session->functions->len + 1);
    g_autofree gint64 *times = g_new0(gint64, (gsize)session->functions->len + 1);
    for (guint i = 0; i < session->slow_calls->len; i++) {
        const TtSlowCall *call = &g_array_index(session->slow_calls, TtSlowCall, i);
        TtInterval when = {MAX(call->start, 0), MAX(tt_figure_add(call->start, call->duration), 0)};
        kept[call->function]++;
        times[call->function] =
            tt_figure_add(times[call->function],
                          MAX(tt_interval_length(tt_interval_overlap(when, cut->range)), 0));
    }
    for (TtId id = 0; session->info.times_sampled && id < session->functions->len; id++) {
        const TtFunction *old = tt_session_function(session, id);
        if (!(old->flags & TT_FUNCTION_REGION) || cut->functions[id] == TT_NO_ID)
            continue;
        TtFunction *region = tt_builder_edit_function(cut->builder, cut->functions[id]);
        if (kept[id] != old->calls || old->tree <= 0) {
            region->flags |= TT_FUNCTION_UNTIMED;
            continue;
        }
        region->tree = MIN(times[id], old->tree);
        region->waiting_tree = (gint64)((double)region->tree / (double)old->tree *
                                        (double)CLAMP(old->waiting_tree, 0, TT_TIMELINE_LIMIT));
    }
}

// Durations are for the whole run, so they last only if all the calls began within the range.
static void cut_durations(Cut *cut) {
    const TtSession *session = cut->session;
    for (TtId id = 0; id < session->functions->len; id++) {
        if (cut->functions[id] == TT_NO_ID)
            continue;
        const TtFunction *old = tt_session_function(session, id);
        const TtFunction *function = tt_session_function(cut->draft, cut->functions[id]);
        const TtDurations *durations = tt_session_durations(session, id);
        if (!durations || function->calls != old->calls || old->calls == TT_UNKNOWN)
            continue;
        TtDurations row = *durations;
        row.function = cut->functions[id];
        row.first_bucket = cut->draft->buckets->len;
        g_array_append_vals(cut->draft->buckets,
                            &g_array_index(session->buckets, TtBucket, durations->first_bucket),
                            row.bucket_count);
        g_array_append_val(cut->draft->durations, row);
    }
}

static gint64 scale(gint64 figure, double share) {
    return figure == TT_UNKNOWN ? TT_UNKNOWN : (gint64)((double)figure * MIN(share, 1));
}

static double running_time(const TtSession *session, TtId thread) {
    TtSamples samples = tt_timeline_samples(session, thread);
    double running = 0;
    for (guint i = 0; i < samples.count; i++)
        running += (double)(samples.rows[i].time - samples.rows[i].waiting);
    return running;
}

// CPU time is the running time, divided between user and system as in the whole run.
static void settle_threads(Cut *cut) {
    for (TtId id = 0; id < cut->draft->threads->len; id++) {
        TtThread *thread = &g_array_index(cut->draft->threads, TtThread, id);
        double share = running_time(cut->draft, id) / MAX(running_time(cut->session, id), 1);
        thread->user = scale(thread->user, share);
        thread->system = scale(thread->system, share);
    }
}

static const char *extend(const Cut *cut, const char *title) {
    g_autofree char *range = tt_time_range_describe(cut->range);
    g_autofree char *both = g_strconcat(title ? title : "", title ? " · " : "", range, NULL);
    return tt_builder_intern(cut->builder, both);
}

static void settle_info(Cut *cut) {
    TtInfo *info = &cut->draft->info;
    double total = 0;
    for (guint i = 0; i < cut->draft->samples->len; i++)
        total += (double)g_array_index(cut->draft->samples, TtSample, i).time;
    g_autofree char *public_title = tt_process_public_title(info);
    info->title = extend(cut, info->title);
    info->public_title = extend(cut, public_title);
    info->timeline.extent = cut->range;
    info->elapsed = tt_interval_length(cut->range);
    info->overhead = info->stack_repairs = TT_UNKNOWN;
    info->sampling.count = scale(info->sampling.count, total / MAX((double)cut->session->total, 1));
    info->sampling.running_period = MAX(info->sampling.running_period, info->timeline.period);
    info->sampling.waiting_period = MAX(info->sampling.waiting_period, info->timeline.period);
    if (cut->session->readings->len == 0 && tt_session_has_counts(cut->session))
        tt_builder_warn(cut->builder, "%s",
                        _("The profile does not say when its calls were made, so a range of it "
                          "has no counts."));
}

gboolean tt_time_range_check(const TtSession *session, TtInterval wanted, GError **error) {
    TtInterval extent = session->info.timeline.extent;
    if (!tt_timeline_exists(session)) {
        g_set_error_literal(
            error, TT_ERROR, TT_ERROR_USAGE,
            session->info.runs > 1
                ? _("This profile is a sum of runs, so it has no timeline and no range of time can "
                    "be chosen. Choose the range from the single runs.")
                : _("This profile does not say when things happened, so it has no timeline and no "
                    "range of time can be chosen. New recordings and the output of “perf script” "
                    "do."));
        return FALSE;
    }
    if (tt_interval_length(tt_interval_overlap(wanted, extent)) > 0)
        return TRUE;
    g_autofree char *known = tt_time_range_describe(extent);
    g_set_error(error, TT_ERROR, TT_ERROR_USAGE,
                _("That range is outside the run, which lasts from %s."), known);
    return FALSE;
}

TtSession *tt_time_range_cut(const TtSession *session, TtInterval wanted, GError **error) {
    if (!tt_time_range_check(session, wanted, error))
        return NULL;
    TtInterval range = tt_timeline_snap(session, wanted);
    if (tt_interval_equal(range, session->info.timeline.extent))
        return tt_session_ref(session);
    const TtSession *origin = tt_session_origin(session);
    TtBuilder *builder = tt_copy_begin(origin);
    g_free(tt_copy_threads(builder, origin, NULL));
    g_autofree TtId *functions = tt_ids_new_absent(origin->functions->len);
    g_autofree TtId *nodes = tt_ids_new_absent(origin->nodes->len);
    Cut cut = {origin, range, builder, tt_builder_session(builder), functions, nodes};
    cut_paths(&cut);
    cut_counts(&cut);
    cut_slow_calls(&cut);
    tt_heap_range_cut(builder, origin, range, functions, keep_for_heap, &cut);
    cut_frames(&cut);
    add_zero_counts(&cut);
    tt_builder_derive_from_nodes(builder);
    tt_builder_keep_paths(builder);
    settle_edges(&cut);
    settle_regions(&cut);
    cut_durations(&cut);
    settle_threads(&cut);
    settle_info(&cut);
    tt_waits_copy(builder, origin,
                  &(TtWaitCopy){.functions = functions, .from = range.from, .to = range.to});
    g_autoptr(TtSession) part = tt_builder_finish(builder);
    return tt_event_select(part, session->info.event);
}
