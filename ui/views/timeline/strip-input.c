// What the pointer and the keys do in the strip.
#include "ui/views/timeline/strip-private.h"

#include "ui/widgets/view.h"

// A range that keys are choosing takes effect once they rest.
enum { EDGE_REACH = 5, KEY_PIXELS = 12, COMMIT_DELAY_MS = 300 };

static void set_range(TtStripCanvas *self, TtInterval range) {
    const TtSession *session = self->model->session;
    if (!tt_timeline_exists(session))
        return;
    TtFilter *filter = tt_filter_copy(tt_state_get_filter(self->state));
    filter->range = tt_timeline_snap(session, range);
    if (tt_interval_equal(filter->range, session->info.timeline.extent))
        filter->range = TT_WHOLE_RUN;
    tt_state_set_filter(self->state, filter);
    tt_strip_canvas_follow_state(self);
}

static void stretch_range(TtStripCanvas *self, gint64 moment) {
    self->range = tt_timeline_snap(
        self->model->session, (TtInterval){MIN(self->anchor, moment), MAX(self->anchor, moment)});
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

void tt_strip_drop(TtCanvas *canvas) {
    TtStripCanvas *self = TT_STRIP_CANVAS(canvas);
    g_clear_handle_id(&self->commit_timer, g_source_remove);
    if (self->anchor < 0)
        return;
    self->anchor = -1;
    set_range(self, self->range);
}

static gboolean is_exactly(TtStripCanvas *self, const guint8 *threads) {
    return self->kept && memcmp(self->kept, threads, self->model->session->threads->len) == 0;
}

// Keeps the lane's threads alone, or all again if they were. With `also`, it adds or removes them.
static void keep_lane(TtStripCanvas *self, const TtLane *lane, gboolean also) {
    const TtSession *session = self->model->session;
    guint count = session->threads->len;
    TtIds threads = tt_lanes_threads(self->model->lanes, lane);
    g_autofree guint8 *kept =
        also && self->kept ? g_memdup2(self->kept, count + 1) : g_new0(guint8, count + 1);
    gboolean adds = !also || !self->kept || !tt_strip_is_kept(self, lane);
    for (guint i = 0; i < threads.count; i++)
        kept[MIN(threads.ids[i], count)] = (guint8)adds;
    g_autoptr(TtFilter) scope = tt_filter_new();
    scope->range = tt_state_get_filter(self->state)->range;
    gboolean is_undone = !also && is_exactly(self, kept);
    if (!is_undone && !also && lane->kind == TT_LANE_PROCESS)
        tt_filter_add_id(scope, TT_FILTER_BY_PROCESS, session, lane->process);
    else
        for (TtId id = 0; !is_undone && id < count; id++)
            if (kept[id])
                tt_filter_add_id(scope, TT_FILTER_BY_THREAD, session, id);
    TtFilter *filter = tt_filter_copy(tt_state_get_filter(self->state));
    tt_filter_copy_scope(filter, scope);
    tt_state_set_filter(self->state, filter);
    tt_strip_canvas_follow_state(self);
}

static TtId function_at(TtStripCanvas *self, const TtStripRow *row, gint64 moment) {
    const TtSession *session = self->model->session;
    const TtBar *bar = tt_strip_bar_at(self, row, moment);
    gint64 half = (gint64)(tt_strip_time_per_pixel(self) / 2) + 1;
    const TtSample *sample =
        row->kind != TT_ROW_LANE
            ? NULL
            : tt_lanes_find_sample(self->model->lanes, tt_strip_lane(self, row),
                                   (TtInterval){moment - half, moment + half}, &(double){0});
    TtId function = bar      ? bar->call.function
                    : sample ? tt_session_node(session, sample->node)->function
                             : TT_NO_ID;
    return tt_state_follow(self->state, session, function);
}

static void activate(TtStripCanvas *self, const TtStripRow *row, gint64 moment, gboolean also,
                     gboolean again) {
    const TtBar *bar = tt_strip_bar_at(self, row, moment);
    if (row->kind == TT_ROW_PHASES)
        set_range(self, tt_strip_phase_at(self, moment)->when);
    else if (bar && again)
        set_range(self, bar->when);
    else if (bar)
        tt_state_select(self->state, function_at(self, row, moment));
    else if (row->kind == TT_ROW_LANE && tt_strip_lane(self, row)->kind == TT_LANE_IDLE)
        tt_strip_toggle(self, tt_strip_lane(self, row));
    else if (row->kind == TT_ROW_LANE && !again)
        keep_lane(self, tt_strip_lane(self, row), also);
}

static void show_menu(TtStripCanvas *self, const TtStripRow *row, gint64 moment, TtPoint at) {
    TtId function = function_at(self, row, moment);
    if (function != TT_NO_ID)
        tt_view_popup_function_menu(GTK_WIDGET(self), self->state, function, at.x, at.y, NULL);
}

void tt_strip_click(TtCanvas *canvas, TtPoint point, guint button, int presses) {
    TtStripCanvas *self = TT_STRIP_CANVAS(canvas);
    const TtStripRow *row = tt_strip_row_at(self, point.y);
    gboolean on_label = point.x < self->gutter;
    if (!row || (on_label && row->kind != TT_ROW_LANE))
        return;
    self->row = (guint)(row - tt_strip_row(self, 0));
    gint64 moment = tt_strip_time_at(self, point.x);
    gboolean on_arrow = on_label && point.x < TT_STRIP_SIDE + TT_STRIP_INDENT &&
                        tt_strip_lane(self, row)->kind == TT_LANE_PROCESS;
    if (button == GDK_BUTTON_SECONDARY && !on_label)
        show_menu(self, row, moment, point);
    else if (button == GDK_BUTTON_PRIMARY && on_arrow)
        tt_strip_toggle(self, tt_strip_lane(self, row));
    else if (button == GDK_BUTTON_PRIMARY)
        activate(self, row, moment, (tt_canvas_modifiers(canvas) & GDK_CONTROL_MASK) != 0,
                 presses == 2);
}

// The other end of the range, if `x` is at one of them; or -1.
static gint64 opposite_end(TtStripCanvas *self, double x) {
    if (tt_interval_length(self->range) <= 0)
        return -1;
    if (fabs(x - tt_strip_x_of(self, self->range.to)) <= EDGE_REACH)
        return self->range.from;
    return fabs(x - tt_strip_x_of(self, self->range.from)) <= EDGE_REACH ? self->range.to : -1;
}

void tt_strip_hover(TtCanvas *canvas, TtPoint point) {
    TtStripCanvas *self = TT_STRIP_CANVAS(canvas);
    if (!self->model)
        return;
    self->moment = point.x >= self->gutter ? tt_strip_time_at(self, point.x) : -1;
    gtk_widget_set_cursor_from_name(
        GTK_WIDGET(self),
        self->moment >= 0 && opposite_end(self, point.x) >= 0 ? "col-resize" : NULL);
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

gboolean tt_strip_scroll(TtCanvas *canvas, TtPoint pixels) {
    TtStripCanvas *self = TT_STRIP_CANVAS(canvas);
    gtk_adjustment_set_value(self->across, gtk_adjustment_get_value(self->across) +
                                               pixels.x * tt_strip_time_per_pixel(self));
    gtk_adjustment_set_value(self->down, gtk_adjustment_get_value(self->down) + pixels.y);
    return TRUE;
}

// A drag with Shift, or on the labels, pans.
void tt_strip_drag(TtCanvas *canvas, TtPoint start, TtPoint point, TtPoint step) {
    TtStripCanvas *self = TT_STRIP_CANVAS(canvas);
    if (!self->model)
        return;
    if (tt_canvas_modifiers(canvas) & GDK_SHIFT_MASK || start.x < self->gutter - EDGE_REACH ||
        !tt_timeline_exists(self->model->session)) {
        tt_strip_scroll(canvas, (TtPoint){-step.x, -step.y});
        return;
    }
    if (self->anchor < 0)
        self->anchor = opposite_end(self, start.x);
    if (self->anchor < 0)
        self->anchor = tt_strip_time_at(self, start.x);
    self->moment = -1;
    gtk_widget_set_cursor_from_name(GTK_WIDGET(self), "col-resize");
    stretch_range(self, tt_strip_time_at(self, point.x));
}

// Keys and buttons zoom about the middle of the widget, which stands for the keyboard's moment.
void tt_strip_zoom(TtCanvas *canvas, TtPoint about, double factor) {
    TtStripCanvas *self = TT_STRIP_CANVAS(canvas);
    if (!self->model)
        return;
    TtInterval view = tt_strip_view(self), range = self->range;
    gint64 fixed = tt_strip_time_at(self, MAX(about.x, self->gutter));
    gint64 chosen = self->moment >= 0               ? self->moment
                    : tt_interval_length(range) > 0 ? (range.from + range.to) / 2
                                                    : -1;
    if (about.x == tt_box_centre(tt_canvas_bounds(canvas)).x && chosen >= view.from &&
        chosen <= view.to)
        fixed = chosen;
    tt_strip_show_span(self, (double)fixed - (double)(fixed - view.from) / factor,
                       gtk_adjustment_get_page_size(self->across) / factor);
}

static gboolean commit(gpointer data) {
    TtStripCanvas *self = data;
    self->commit_timer = 0;
    tt_strip_drop(data);
    return G_SOURCE_REMOVE;
}

// In a row of bars it goes from one to the next.
static gint64 step_from(TtStripCanvas *self, const TtStripRow *row, int way) {
    if (row->kind != TT_ROW_BARS)
        return self->moment + way * MAX((gint64)(KEY_PIXELS * tt_strip_time_per_pixel(self)), 1);
    guint index = tt_bars_find(row->bars, self->moment);
    gboolean is_on =
        index < row->bars->len && g_array_index(row->bars, TtBar, index).when.from <= self->moment;
    gint64 next = way < 0 ? (gint64)index - 1 : index + (is_on ? 1 : 0);
    return next < 0 || next >= row->bars->len ? self->moment
                                              : g_array_index(row->bars, TtBar, next).when.from;
}

static void move(TtStripCanvas *self, TtPoint way, gboolean stretches) {
    TtInterval extent = self->model->extent;
    gint64 from = self->moment;
    self->row = (guint)CLAMP(self->row + way.y, 0, self->rows->len - 1);
    const TtStripRow *row = tt_strip_row(self, self->row);
    if (way.x != 0)
        self->moment = CLAMP(step_from(self, row, (int)way.x), extent.from, extent.to);
    if (stretches && way.x != 0 && tt_timeline_exists(self->model->session)) {
        if (self->anchor < 0)
            self->anchor = opposite_end(self, tt_strip_x_of(self, from));
        self->anchor = self->anchor < 0 ? from : self->anchor;
        stretch_range(self, self->moment);
        g_clear_handle_id(&self->commit_timer, g_source_remove);
        self->commit_timer = g_timeout_add(COMMIT_DELAY_MS, commit, self);
    }
    gtk_adjustment_clamp_page(self->across, (double)self->moment, (double)self->moment);
    gtk_adjustment_clamp_page(self->down, row->y, row->y + row->height);
    g_autofree char *text = tt_strip_describe_row(self, row, self->moment);
    tt_canvas_announce(TT_CANVAS(self), text ? text : "");
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

static gboolean show_everything(TtStripCanvas *self) {
    g_autoptr(TtFilter) none = tt_filter_new();
    if (tt_filter_has_same_scope(tt_state_get_filter(self->state), none))
        return FALSE;
    TtFilter *filter = tt_filter_copy(tt_state_get_filter(self->state));
    tt_filter_copy_scope(filter, none);
    tt_state_set_filter(self->state, filter);
    return TRUE;
}

gboolean tt_strip_key(TtCanvas *canvas, guint key, GdkModifierType modifiers) {
    TtStripCanvas *self = TT_STRIP_CANVAS(canvas);
    if (self->rows->len == 0)
        return FALSE;
    const TtStripRow *row = tt_strip_row(self, self->row);
    TtInterval view = tt_strip_view(self);
    TtPoint way = tt_canvas_arrow(key);
    gboolean shifted = (modifiers & GDK_SHIFT_MASK) != 0;
    if (self->moment < view.from || self->moment > view.to)
        self->moment = view.from;
    if (way.x != 0 || way.y != 0)
        move(self, way, shifted);
    else if (key == GDK_KEY_Page_Up || key == GDK_KEY_Page_Down)
        tt_strip_scroll(
            canvas,
            (TtPoint){(key == GDK_KEY_Page_Up ? -0.9 : 0.9) * tt_strip_plot(self).width, 0});
    else if (key == GDK_KEY_Home || key == GDK_KEY_0)
        tt_strip_canvas_show(self, self->model->extent, 0);
    else if (key == GDK_KEY_Return && shifted && row->kind == TT_ROW_LANE &&
             tt_strip_lane(self, row)->kind == TT_LANE_PROCESS)
        tt_strip_toggle(self, tt_strip_lane(self, row));
    else if (key == GDK_KEY_Return || key == GDK_KEY_space)
        activate(self, row, self->moment, key == GDK_KEY_space, shifted);
    else if (key == GDK_KEY_Menu)
        show_menu(
            self, row, self->moment,
            tt_box_centre(tt_strip_place(self, row, (TtInterval){self->moment, self->moment})));
    else
        return key == GDK_KEY_Escape && show_everything(self);
    return TRUE;
}
