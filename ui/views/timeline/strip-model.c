#include "ui/views/timeline/strip-model.h"

#include "data/presentation/labels.h"

enum { BRIEF_REGION_ROWS = 3, MOST_ROWS = 64, LONGEST_PATH = 1000 };

#define NEARLY_ALL 0.9

static TtBar *last_of(GArray *row) {
    return &g_array_index(row, TtBar, row->len - 1);
}

// A duration lacks the timers' overhead, and a caller's lacks that of all its callees. So a callee
// may seem to end, or even to begin, after its caller has ended.
static gboolean holds(const TtSession *session, const TtBar *caller, const TtBar *bar) {
    if (bar->when.from < caller->when.to)
        return TRUE;
    if (tt_session_function(session, caller->call.function)->calls != 1 ||
        bar->call.node == TT_NO_ID)
        return FALSE;
    TtId at = tt_session_node(session, bar->call.node)->parent;
    for (guint steps = 0; at != TT_NO_ID && steps < LONGEST_PATH; steps++) {
        if (tt_session_node(session, at)->function == caller->call.function)
            return TRUE;
        at = tt_session_node(session, at)->parent;
    }
    return FALSE;
}

// Calls of one thread nest. Those of threads or runs that were summed only need a free row.
static void add_rows(GPtrArray *rows, const TtSession *session, const GArray *bars, gboolean nest,
                     guint most_rows) {
    guint first = rows->len, open = 0;
    for (guint i = 0; i < bars->len; i++) {
        const TtBar *bar = &g_array_index(bars, TtBar, i);
        guint depth = 0, count = nest ? open : rows->len - first;
        for (; depth < count; depth++) {
            TtBar *above = last_of(rows->pdata[first + depth]);
            if (nest ? !holds(session, above, bar) : above->when.to <= bar->when.from)
                break;
            above->when.to = nest ? MAX(above->when.to, bar->when.to) : above->when.to;
        }
        if (depth == most_rows)
            continue;
        if (first + depth == rows->len)
            g_ptr_array_add(rows, g_array_new(FALSE, FALSE, sizeof(TtBar)));
        g_array_append_vals(rows->pdata[first + depth], bar, 1);
        open = depth + 1;
    }
}

// From the thread's first sample or call to the end of its last.
static TtInterval find_life(const TtSession *session, TtId thread, const GArray *bars) {
    TtSamples samples = tt_timeline_samples(session, thread);
    TtInterval life = {TT_TIMELINE_LIMIT, 0};
    for (guint i = 0; i < samples.count + bars->len; i++) {
        TtInterval when = i < samples.count ? tt_sample_interval(&samples.rows[i])
                                            : g_array_index(bars, TtBar, i - samples.count).when;
        life = (TtInterval){MIN(life.from, when.from), MAX(life.to, when.to)};
    }
    return life;
}

static GArray *list_bars(const TtSession *session, TtId thread) {
    g_autoptr(GArray) calls = tt_timeline_calls(session, thread);
    GArray *bars = g_array_new(FALSE, FALSE, sizeof(TtBar));
    for (guint i = 0; i < calls->len; i++) {
        TtSlowCall call = g_array_index(calls, TtSlowCall, i);
        gint64 start = CLAMP(call.start, 0, TT_TIMELINE_LIMIT);
        TtBar bar = {call, {start, start + CLAMP(call.duration, 1, TT_TIMELINE_LIMIT)}};
        g_array_append_val(bars, bar);
    }
    return bars;
}

static void arrange_bars(TtStripModel *model, TtId thread, gboolean detailed, GPtrArray *rows) {
    const TtSession *session = model->session;
    g_autoptr(GArray) bars = list_bars(session, thread);
    if (bars->len == 0)
        return;
    TtInterval life = find_life(session, thread, bars);
    if (!tt_timeline_exists(session))
        model->extent.to = MAX(model->extent.to, life.to);
    gboolean nest = session->info.runs == 1 && thread != TT_NO_ID &&
                    g_array_index(session->threads, TtThread, thread).count <= 1;
    if (detailed) {
        add_rows(rows, session, bars, nest, MOST_ROWS);
        return;
    }
    g_autoptr(GArray) regions = g_array_new(FALSE, FALSE, sizeof(TtBar));
    g_autoptr(GArray) calls = g_array_new(FALSE, FALSE, sizeof(TtBar));
    for (guint i = 0; i < bars->len; i++) {
        const TtBar *bar = &g_array_index(bars, TtBar, i);
        if (tt_session_function(session, bar->call.function)->flags & TT_FUNCTION_REGION)
            g_array_append_vals(regions, bar, 1);
        else if ((double)bar->call.duration < NEARLY_ALL * (double)tt_interval_length(life))
            g_array_append_vals(calls, bar, 1);
    }
    add_rows(rows, session, regions, nest, BRIEF_REGION_ROWS);
    add_rows(rows, session, calls, nest, 1);
}

static void clear_graph(gpointer graph) {
    g_array_unref(((TtGraph *)graph)->levels);
}

static GArray *read_graphs(const TtSession *session, gboolean detailed) {
    GArray *graphs = g_array_new(FALSE, FALSE, sizeof(TtGraph));
    g_array_set_clear_func(graphs, clear_graph);
    guint count;
    const TtTrack *tracks = tt_tracks_list(&count);
    for (const TtTrack *track = tracks; track < tracks + count; track++) {
        TtGraph graph = {track, g_array_new(FALSE, FALSE, sizeof(TtLevel)), 0, {0}};
        if (track->find_peak)
            graph.peak = track->find_peak(session);
        graph.most = graph.peak.value;
        if (detailed || !track->is_detail)
            track->read(session, graph.levels);
        for (guint i = 0; i < graph.levels->len; i++)
            graph.most = MAX(graph.most, g_array_index(graph.levels, TtLevel, i).value);
        if (graph.most > 0)
            g_array_append_val(graphs, graph);
        else
            clear_graph(&graph);
    }
    return graphs;
}

TtStripModel *tt_strip_model_new(const TtSession *session, gboolean detailed) {
    TtStripModel *model = g_new(TtStripModel, 1);
    TtLanes *lanes = tt_lanes_new(session);
    *model = (TtStripModel){lanes->session,
                            lanes,
                            g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref),
                            tt_phases_find(lanes),
                            read_graphs(lanes->session, detailed),
                            session->info.timeline.extent};
    for (guint i = 0; i < lanes->lanes->len; i++) {
        const TtLane *lane = tt_lanes_at(lanes, i);
        GPtrArray *rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
        if (lane->kind == TT_LANE_THREAD)
            arrange_bars(model, *tt_lanes_threads(lanes, lane).ids, detailed, rows);
        g_ptr_array_add(model->bars, rows);
    }
    tt_labels_of(model->session); // So that painting need not make them.
    model->extent.to = MAX(model->extent.to, model->extent.from + 1);
    return model;
}

void tt_strip_model_free(TtStripModel *model) {
    g_ptr_array_unref(model->bars);
    g_array_unref(model->phases);
    g_array_unref(model->graphs);
    tt_lanes_free(model->lanes);
    g_free(model);
}

guint tt_bars_find(const GArray *bars, gint64 time) {
    guint low = 0, high = bars->len;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (g_array_index(bars, TtBar, middle).when.to <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
