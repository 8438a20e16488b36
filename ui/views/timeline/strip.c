#include "ui/views/timeline/strip-private.h"

#include "data/analysis/filter/selection.h"
#include "data/model/search.h"

enum {
    SHORTEST_SPAN = 1000,
    THIN_ROW = 6,       // For bars without their names,
    ROOMY_LINES = 7,    // which they lose where there would be more rows than this.
    MANY_PROCESSES = 8, // With more, each starts closed.
    WIDEST_GUTTER = 220,
};

G_DEFINE_FINAL_TYPE(TtStripCanvas, tt_strip_canvas, TT_TYPE_CANVAS)

// It stays the same from one snapshot to the next.
static gpointer key_of(TtStripCanvas *self, const TtLane *lane) {
    const GArray *processes = self->model->session->processes;
    gsize pid = lane->process == TT_NO_ID
                    ? 0
                    : (guint32)g_array_index(processes, TtProcess, lane->process).pid;
    return GSIZE_TO_POINTER(2 * pid + (lane->kind == TT_LANE_IDLE));
}

gboolean tt_strip_is_open(TtStripCanvas *self, const TtLane *lane) {
    gboolean at_first =
        lane->kind == TT_LANE_PROCESS && self->model->session->processes->len <= MANY_PROCESSES;
    return at_first != g_hash_table_contains(self->toggled, key_of(self, lane));
}

gboolean tt_strip_is_kept(TtStripCanvas *self, const TtLane *lane) {
    TtIds threads = tt_lanes_threads(self->model->lanes, lane);
    for (guint i = 0; self->kept && i < threads.count; i++)
        if (threads.ids[i] != TT_NO_ID && self->kept[threads.ids[i]])
            return TRUE;
    return !self->kept;
}

static void add_row(TtStripCanvas *self, TtStripRowKind kind, guint index, const GArray *bars) {
    g_array_append_vals(self->rows, &(TtStripRow){kind, index, .bars = bars}, 1);
}

static void list_rows(TtStripCanvas *self) {
    const TtStripModel *model = self->model;
    if (model->phases->len > 1)
        add_row(self, TT_ROW_PHASES, 0, NULL);
    for (guint i = 0; i < model->graphs->len; i++)
        add_row(self, TT_ROW_GRAPH, i, NULL);
    for (guint i = 0, deepest = G_MAXUINT; i < model->lanes->lanes->len; i++) {
        const TtLane *lane = tt_lanes_at(model->lanes, i);
        const GPtrArray *bars = model->bars->pdata[i];
        if (lane->depth > deepest)
            continue;
        deepest =
            lane->kind == TT_LANE_THREAD || tt_strip_is_open(self, lane) ? G_MAXUINT : lane->depth;
        add_row(self, TT_ROW_LANE, i, NULL);
        for (guint depth = 0; depth < bars->len; depth++)
            add_row(self, TT_ROW_BARS, i, bars->pdata[depth]);
    }
}

int tt_strip_canvas_get_whole_height(TtStripCanvas *self) {
    const TtStripRow *last = self->rows->len ? tt_strip_row(self, self->rows->len - 1) : NULL;
    return (int)ceil(self->line + (last ? last->y + last->height : 0)) + TT_STRIP_SIDE / 2;
}

static void resized(TtCanvas *canvas) {
    TtStripCanvas *self = TT_STRIP_CANVAS(canvas);
    self->gutter = round(MIN(tt_canvas_bounds(canvas).width / 5, WIDEST_GUTTER));
    double page = MAX(tt_strip_plot(self).height, 1);
    gtk_adjustment_configure(self->down, gtk_adjustment_get_value(self->down), 0,
                             MAX(tt_strip_canvas_get_whole_height(self) - self->line, page),
                             self->line, page * 0.9, page);
}

void tt_strip_lay_out(TtStripCanvas *self) {
    g_autoptr(PangoLayout) layout = tt_paint_small_layout(GTK_WIDGET(self));
    self->line = tt_paint_measure(layout, "Ag").y + 4;
    g_array_set_size(self->rows, 0);
    list_rows(self);
    gboolean is_roomy = self->detailed || self->rows->len <= ROOMY_LINES;
    double y = 0;
    for (guint i = 0; i < self->rows->len; i++) {
        TtStripRow *row = &g_array_index(self->rows, TtStripRow, i);
        row->y = y;
        row->height = row->kind == TT_ROW_BARS && !is_roomy ? THIN_ROW : self->line;
        if (row->kind == TT_ROW_LANE && is_roomy && tt_strip_lane(self, row)->kind != TT_LANE_IDLE)
            row->height = round(self->line * 4 / 3);
        y += row->height;
    }
    self->row = MIN(self->row, MAX(self->rows->len, 1) - 1);
    resized(TT_CANVAS(self));
    tt_canvas_changed(TT_CANVAS(self));
    g_signal_emit_by_name(self, "rows-changed");
}

void tt_strip_toggle(TtStripCanvas *self, const TtLane *lane) {
    if (!g_hash_table_remove(self->toggled, key_of(self, lane)))
        g_hash_table_add(self->toggled, key_of(self, lane));
    tt_strip_lay_out(self);
}

const TtStripRow *tt_strip_row_at(TtStripCanvas *self, double y) {
    double within = y - self->line + gtk_adjustment_get_value(self->down);
    for (guint i = 0; y >= self->line && i < self->rows->len; i++)
        if (within < tt_strip_row(self, i)->y + tt_strip_row(self, i)->height)
            return tt_strip_row(self, i);
    return NULL;
}

void tt_strip_show_span(TtStripCanvas *self, double start, double length) {
    TtInterval extent = self->model->extent;
    double page = MIN(MAX(length, SHORTEST_SPAN), (double)tt_interval_length(extent));
    gtk_adjustment_configure(self->across, start, (double)extent.from, (double)extent.to, page / 10,
                             page * 0.9, page);
    tt_canvas_changed(TT_CANVAS(self));
}

void tt_strip_canvas_show(TtStripCanvas *self, TtInterval when, gint32 tid) {
    if (!self->model)
        return;
    double length = (double)when.to - (double)when.from;
    tt_strip_show_span(self, (double)when.from - length / 20, length * 1.1);
    for (guint i = 0; tid && i < self->rows->len; i++) {
        const TtStripRow *row = tt_strip_row(self, i);
        TtId thread = row->kind == TT_ROW_LANE
                          ? *tt_lanes_threads(self->model->lanes, tt_strip_lane(self, row)).ids
                          : TT_NO_ID;
        if (thread != TT_NO_ID &&
            g_array_index(self->model->session->threads, TtThread, thread).tid == tid)
            gtk_adjustment_set_value(self->down, row->y);
    }
}

void tt_strip_canvas_follow_state(TtStripCanvas *self) {
    if (!self->model)
        return;
    const TtSession *session = self->model->session;
    self->function = tt_state_find_selection(self->state, session);
    g_free(self->marks);
    self->marks =
        self->function == TT_NO_ID ? NULL : tt_lanes_mark_function(session, self->function);
    g_autoptr(TtFilter) scope = tt_filter_new();
    tt_filter_copy_scope(scope, tt_state_get_filter(self->state));
    scope->lenient = TRUE;
    g_autoptr(TtSelection) selection = tt_selection_new(session, scope, NULL, NULL);
    g_free(self->kept);
    self->kept = g_steal_pointer(&selection->threads);
    if (self->anchor < 0)
        self->range = tt_filter_has_range(scope) && tt_time_range_check(session, scope->range, NULL)
                          ? tt_timeline_snap(session, scope->range)
                          : (TtInterval){0};
    tt_canvas_changed(TT_CANVAS(self));
}

void tt_strip_canvas_set(TtStripCanvas *self, TtStripModel *model, gboolean detailed,
                         gboolean keep_place) {
    TtInterval view = tt_strip_view(self), before = self->model ? self->model->extent : view;
    gboolean is_at_end = view.to >= before.to - 1;
    if (!keep_place || !self->model || (is_at_end && view.from <= before.from))
        view = model->extent;
    else if (is_at_end)
        view = (TtInterval){model->extent.to - tt_interval_length(view), model->extent.to};
    g_clear_pointer(&self->model, tt_strip_model_free);
    self->model = model;
    self->detailed = detailed;
    tt_strip_show_span(self, (double)view.from, (double)tt_interval_length(view));
    tt_strip_lay_out(self);
    tt_strip_canvas_follow_state(self);
}

GtkAdjustment *tt_strip_canvas_get_adjustment(TtStripCanvas *self, GtkOrientation orientation) {
    return orientation == GTK_ORIENTATION_HORIZONTAL ? self->across : self->down;
}

TtStripCanvas *tt_strip_canvas_new(TtState *state) {
    TtStripCanvas *self = g_object_new(TT_TYPE_STRIP_CANVAS, NULL);
    self->state = state;
    return self;
}

static void dispose(GObject *object) {
    g_clear_handle_id(&TT_STRIP_CANVAS(object)->commit_timer, g_source_remove);
    G_OBJECT_CLASS(tt_strip_canvas_parent_class)->dispose(object);
}

static void finalize(GObject *object) {
    TtStripCanvas *self = TT_STRIP_CANVAS(object);
    g_clear_pointer(&self->model, tt_strip_model_free);
    g_array_unref(self->rows);
    g_hash_table_unref(self->toggled);
    g_object_unref(self->across);
    g_object_unref(self->down);
    g_free(self->marks);
    g_free(self->kept);
    G_OBJECT_CLASS(tt_strip_canvas_parent_class)->finalize(object);
}

static void tt_strip_canvas_class_init(TtStripCanvasClass *class) {
    static const TtCanvasBehaviour behaviour = {
        .draw = tt_strip_draw,
        .resized = resized,
        .expose = tt_strip_expose,
        .describe = tt_strip_describe,
        .hover = tt_strip_hover,
        .click = tt_strip_click,
        .drag = tt_strip_drag,
        .zoom = tt_strip_zoom,
        .scroll = tt_strip_scroll,
        .key = tt_strip_key,
    };
    TT_CANVAS_CLASS(class)->behaviour = &behaviour;
    G_OBJECT_CLASS(class)->dispose = dispose;
    G_OBJECT_CLASS(class)->finalize = finalize;
    g_signal_new("rows-changed", TT_TYPE_STRIP_CANVAS, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                 G_TYPE_NONE, 0);
}

static void tt_strip_canvas_init(TtStripCanvas *self) {
    self->rows = g_array_new(FALSE, FALSE, sizeof(TtStripRow));
    self->toggled = g_hash_table_new(NULL, NULL);
    self->across = tt_canvas_new_adjustment(TT_CANVAS(self));
    self->down = tt_canvas_new_adjustment(TT_CANVAS(self));
    self->function = TT_NO_ID;
    self->anchor = self->moment = -1;
    g_signal_connect(self, "dropped", G_CALLBACK(tt_strip_drop), NULL);
    g_signal_connect(self, "notify::has-focus", G_CALLBACK(gtk_widget_queue_draw), NULL);
}
