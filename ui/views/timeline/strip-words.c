// What the strip has at a place, in words: for tooltips and for screen readers.
#include "ui/views/timeline/strip-private.h"

#include "data/presentation/units.h"
#include "ui/presentation/describe.h"
#include "ui/views/timeline/slow-calls.h"

#include <glib/gi18n.h>

enum { REACH = 2, MOST_FRAMES = 14 };

// A stack is said to be all there was at a moment if it has this share of the time.
#define NEARLY_ALL 0.9

const TtBar *tt_strip_bar_at(TtStripCanvas *self, const TtStripRow *row, gint64 moment) {
    if (!row || row->kind != TT_ROW_BARS)
        return NULL;
    gint64 reach = (gint64)(REACH * tt_strip_time_per_pixel(self));
    for (gint64 slack = 0;; slack = reach) {
        guint index = tt_bars_find(row->bars, moment - slack);
        if (index < row->bars->len &&
            g_array_index(row->bars, TtBar, index).when.from <= moment + slack)
            return &g_array_index(row->bars, TtBar, index);
        if (slack == reach)
            return NULL;
    }
}

const TtPhase *tt_strip_phase_at(TtStripCanvas *self, gint64 moment) {
    const TtPhase *phase = (const TtPhase *)self->model->phases->data;
    for (guint i = 1; i < self->model->phases->len && phase->when.to <= moment; i++)
        phase++;
    return phase;
}

static char *describe_phase(TtStripCanvas *self, const TtPhase *phase) {
    if (phase->hottest == TT_NO_ID)
        return NULL;
    g_autofree char *name = tt_describe_name(self->model->session, tt_phase_namesake(phase));
    GString *text = g_string_new(name);
    tt_describe_add(text, _("Phase"), tt_time_range_describe(phase->when));
    tt_describe_add(text, _("Mostly in"), tt_describe_name(self->model->session, phase->hottest));
    tt_describe_add(text, _("Busy threads"), g_strdup_printf("%.1f", phase->activity.running));
    return g_string_free(text, FALSE);
}

static char *describe_graph(const TtGraph *graph, gint64 moment, const char *when) {
    double value = 0;
    for (guint i = 0;
         i < graph->levels->len && g_array_index(graph->levels, TtLevel, i).time <= moment; i++)
        value = g_array_index(graph->levels, TtLevel, i).value;
    g_autofree char *text = graph->track->describe(value);
    return g_strdup_printf("%s\n%s", when, text);
}

static void add_stack(GString *text, const TtSession *session, TtId node) {
    for (guint i = 0; node != TT_NO_ID && i < MOST_FRAMES; i++) {
        g_autofree char *name = tt_describe_name(session, tt_session_node(session, node)->function);
        g_string_append_printf(text, "\n%s%s", i ? "← " : "", name);
        node = tt_session_node(session, node)->parent;
    }
    if (node != TT_NO_ID)
        g_string_append(text, "\n← …");
}

static char *describe_lane(TtStripCanvas *self, const TtLane *lane, gint64 moment,
                           const char *when) {
    const TtSession *session = self->model->session;
    gint64 half = (gint64)(tt_strip_time_per_pixel(self) / 2) + 1;
    double share;
    const TtSample *sample = tt_lanes_find_sample(
        self->model->lanes, lane, (TtInterval){moment - half, moment + half}, &share);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s · %s", when, lane->label);
    if (!sample)
        return g_string_free(text, FALSE);
    gboolean waits = sample->waiting > sample->time / 2;
    g_autofree char *percent = tt_units_percent(share);
    g_string_append_c(text, '\n');
    if (share >= NEARLY_ALL)
        g_string_append(text, waits ? _("Waiting in") : _("Running in"));
    else
        g_string_append_printf(text,
                               waits ? _("For %s of the time here, waiting in")
                                     : _("For %s of the time here, running in"),
                               percent);
    add_stack(text, session, sample->node);
    return g_string_free(text, FALSE);
}

char *tt_strip_describe_row(TtStripCanvas *self, const TtStripRow *row, gint64 moment) {
    g_autofree char *when = tt_time_range_moment(moment, (gint64)tt_strip_time_per_pixel(self));
    const TtBar *bar = tt_strip_bar_at(self, row, moment);
    switch (row->kind) {
    case TT_ROW_PHASES:
        return describe_phase(self, tt_strip_phase_at(self, moment));
    case TT_ROW_GRAPH:
        return describe_graph(&g_array_index(self->model->graphs, TtGraph, row->index), moment,
                              when);
    case TT_ROW_LANE:
        return describe_lane(self, tt_strip_lane(self, row), moment, when);
    default:
        return bar ? tt_slow_calls_describe(self->model->session, &bar->call) : NULL;
    }
}

static char *describe_label(TtStripCanvas *self, const TtLane *lane) {
    const TtSession *session = self->model->session;
    GString *text = g_string_new(lane->label);
    TtActivity all;
    double length = (double)tt_interval_length(self->model->extent);
    tt_lanes_measure(self->model->lanes, lane, self->model->extent, NULL, &all, 1);
    if (lane->kind == TT_LANE_THREAD)
        tt_describe_add(
            text, _("Thread"),
            tt_slow_calls_thread(session, *tt_lanes_threads(self->model->lanes, lane).ids));
    if (tt_timeline_exists(session))
        tt_describe_add(text, _("Running"), tt_units_nanoseconds(all.running * length));
    if (tt_timeline_exists(session) && session->info.has_waiting)
        tt_describe_add(text, _("Waiting"), tt_units_nanoseconds(all.waiting * length));
    return g_string_free(text, FALSE);
}

char *tt_strip_describe(TtCanvas *canvas, TtPoint point) {
    TtStripCanvas *self = TT_STRIP_CANVAS(canvas);
    const TtStripRow *row = self->anchor < 0 ? tt_strip_row_at(self, point.y) : NULL;
    if (row && point.x >= self->gutter)
        return tt_strip_describe_row(self, row, tt_strip_time_at(self, point.x));
    return row && row->kind == TT_ROW_LANE ? describe_label(self, tt_strip_lane(self, row)) : NULL;
}

// Takes `text`, which may be NULL.
static gboolean expose(TtStripCanvas *self, const TtStripRow *row, TtInterval when, char *text) {
    g_autofree char *label = text;
    TtInterval seen = tt_interval_overlap(when, tt_strip_view(self));
    return !label || tt_interval_length(seen) <= 0 ||
           tt_canvas_expose(TT_CANVAS(self), tt_strip_place(self, row, seen), label);
}

static void expose_row(TtStripCanvas *self, const TtStripRow *row) {
    TtInterval view = tt_strip_view(self);
    if (row->kind == TT_ROW_LANE)
        expose(self, row, view, describe_label(self, tt_strip_lane(self, row)));
    if (row->kind == TT_ROW_GRAPH)
        expose(self, row, view,
               g_strdup(_(g_array_index(self->model->graphs, TtGraph, row->index).track->label)));
    for (guint i = 0; row->kind == TT_ROW_PHASES && i < self->model->phases->len; i++) {
        const TtPhase *phase = &g_array_index(self->model->phases, TtPhase, i);
        expose(self, row, phase->when, describe_phase(self, phase));
    }
    for (guint i = row->bars ? tt_bars_find(row->bars, view.from) : 0;
         row->bars && i < row->bars->len; i = tt_strip_next_bar(self, row->bars, i)) {
        const TtBar *bar = &g_array_index(row->bars, TtBar, i);
        if (bar->when.from >= view.to ||
            !expose(self, row, bar->when, tt_slow_calls_describe(self->model->session, &bar->call)))
            return;
    }
}

// Bars come last, as there may be too many of them.
void tt_strip_expose(TtCanvas *canvas) {
    TtStripCanvas *self = TT_STRIP_CANVAS(canvas);
    for (int bars = 0; bars <= 1; bars++)
        for (guint i = 0; i < self->rows->len; i++)
            if ((tt_strip_row(self, i)->kind == TT_ROW_BARS) == bars &&
                tt_strip_is_in_sight(self, tt_strip_row(self, i)))
                expose_row(self, tt_strip_row(self, i));
}
