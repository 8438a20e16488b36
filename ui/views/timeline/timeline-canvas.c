#include "ui/views/timeline/timeline-canvas.h"

#include "data/presentation/units.h"
#include "ui/presentation/describe.h"
#include "ui/views/timeline/slow-calls.h"

#include <glib/gi18n.h>

enum { SIDE = 12, TICK_SPACING = 100, REACH = 3, SHORTEST_SPAN = 100 };

struct _TtTimelineCanvas {
    TtCanvas parent;
    TtCallLanes *timeline;
    GtkAdjustment *across; // In the session's unit of time.
    GtkAdjustment *down;   // In pixels.
    guint cursor, hovered; // Bars.
    TtId selected;         // A function.
    double row_height;     // Also that of the ruler above the rows.
};

G_DEFINE_FINAL_TYPE(TtTimelineCanvas, tt_timeline_canvas, TT_TYPE_CANVAS)

static const TtSlowCall *call_of(TtTimelineCanvas *self, guint bar) {
    return tt_slow_call(self->timeline->session, tt_timeline_bar(self->timeline, bar)->call);
}

static double span(TtTimelineCanvas *self) {
    return gtk_adjustment_get_page_size(self->across);
}

static double time_per_pixel(TtTimelineCanvas *self) {
    return span(self) / fmax(tt_canvas_bounds(TT_CANVAS(self)).width - 2 * SIDE, 1);
}

static double time_at(TtTimelineCanvas *self, double x) {
    return gtk_adjustment_get_value(self->across) + (x - SIDE) * time_per_pixel(self);
}

static double x_of(TtTimelineCanvas *self, double time) {
    return SIDE + (time - gtk_adjustment_get_value(self->across)) / time_per_pixel(self);
}

static double y_of(TtTimelineCanvas *self, guint row) {
    return round((row + 1.0) * self->row_height - gtk_adjustment_get_value(self->down));
}

static guint row_at(TtTimelineCanvas *self, double y) {
    double row = (y + gtk_adjustment_get_value(self->down)) / self->row_height - 1;
    return (guint)fmin(fmax(row, 0), self->timeline->rows->len);
}

// Cut to the widget, since cairo cannot hold the coordinates of a deep zoom.
static TtBox place(TtTimelineCanvas *self, guint index) {
    const TtTimelineBar *bar = tt_timeline_bar(self->timeline, index);
    double limit = tt_canvas_bounds(TT_CANVAS(self)).width + SIDE;
    double left = round(fmin(fmax(x_of(self, bar->start), -SIDE), limit));
    double right = round(fmin(fmax(x_of(self, bar->end), -SIDE), limit));
    return (TtBox){left, y_of(self, bar->row), fmax(right - left - 1, 1), self->row_height - 1};
}

static void show_span(TtTimelineCanvas *self, double start, double length) {
    double end = self->timeline->end, page = fmin(fmax(length, SHORTEST_SPAN), end);
    gtk_adjustment_configure(self->across, start, 0, end, page / 10, page * 0.9, page);
    tt_canvas_changed(TT_CANVAS(self));
}

static void resized(TtCanvas *canvas) {
    TtTimelineCanvas *self = TT_TIMELINE_CANVAS(canvas);
    g_autoptr(PangoLayout) layout = tt_paint_small_layout(GTK_WIDGET(self));
    self->row_height = tt_paint_measure(layout, "Ag").y + 6;
    double page = fmax(tt_canvas_bounds(canvas).height - self->row_height, 1);
    double whole = (self->timeline ? self->timeline->rows->len : 0) * self->row_height + SIDE;
    gtk_adjustment_configure(self->down, gtk_adjustment_get_value(self->down), 0, fmax(whole, page),
                             self->row_height, page * 0.9, page);
}

// Far into a run, three digits would not tell ticks apart; then they count from the left edge.
static void draw_ruler(TtTimelineCanvas *self, cairo_t *cr, const TtPalette *palette,
                       PangoLayout *layout) {
    TtBox all = tt_canvas_bounds(TT_CANVAS(self));
    double step = tt_paint_round_step(time_per_pixel(self) * TICK_SPACING);
    double first = ceil(gtk_adjustment_get_value(self->across) / step) * step;
    gboolean relative = first / step > 50;
    for (int i = 0; x_of(self, first + i * step) < all.width; i++) {
        double x = round(x_of(self, first + i * step));
        g_autofree char *time = tt_units_time(&self->timeline->session->info,
                                              i * step + (relative && i > 0 ? 0 : first));
        g_autofree char *text = g_strconcat(relative && i > 0 ? "+" : "", time, NULL);
        tt_paint_fill(cr, (TtBox){x, 4, 1, all.height}, 0, palette->grid);
        tt_paint_colour(cr, palette->dim);
        tt_paint_text(cr, layout, text, (TtPoint){x + 5, self->row_height / 2}, 0);
    }
    tt_paint_fill(cr, (TtBox){0, self->row_height - 1, all.width, 1}, 0, palette->grid);
}

// The next bar of the row that is not hidden behind the pixels of this one.
static guint next_bar(TtTimelineCanvas *self, guint index) {
    const TtTimelineBar *bar = tt_timeline_bar(self->timeline, index);
    return MAX(index + 1,
               tt_timeline_find(self->timeline, bar->row, bar->end + time_per_pixel(self)));
}

static gboolean in_sight(TtTimelineCanvas *self, guint row, guint bar) {
    return bar < tt_timeline_row_end(self->timeline, row) &&
           x_of(self, tt_timeline_bar(self->timeline, bar)->start) <
               tt_canvas_bounds(TT_CANVAS(self)).width;
}

static guint end_of_sight(TtTimelineCanvas *self) {
    return MIN(row_at(self, tt_canvas_bounds(TT_CANVAS(self)).height) + 1,
               self->timeline->rows->len);
}

static void draw_bar(TtTimelineCanvas *self, cairo_t *cr, const TtPalette *palette,
                     PangoLayout *layout, guint index) {
    const TtSession *session = self->timeline->session;
    TtId function = call_of(self, index)->function;
    TtBox box = place(self, index);
    GdkRGBA fill = tt_palette_named(palette, tt_session_function(session, function)->symbol);
    if (index == self->hovered)
        fill = tt_palette_mix(fill, palette->text, 0.12);
    tt_paint_block(cr, box, palette, fill, function == self->selected);
    if (box.width < TT_PAINT_NARROWEST_LABELLED)
        return;
    g_autofree char *time = tt_units_time(&session->info, (double)call_of(self, index)->duration);
    double left = fmax(box.x, 0);
    double right = fmin(box.x + box.width, tt_canvas_bounds(TT_CANVAS(self)).width - SIDE);
    tt_paint_colour(cr, palette->text);
    TtBox seen = {left, box.y, right - left, box.height};
    g_autofree char *name = tt_paint_fit_label(layout, seen, tt_labels_of(session), function);
    tt_paint_block_label(cr, layout, seen, name, time);
}

static void draw(TtCanvas *canvas, cairo_t *cr, const TtPalette *palette) {
    TtTimelineCanvas *self = TT_TIMELINE_CANVAS(canvas);
    if (!self->timeline)
        return;
    g_autoptr(PangoLayout) layout = tt_paint_small_layout(GTK_WIDGET(self));
    TtBox all = tt_canvas_bounds(canvas);
    draw_ruler(self, cr, palette, layout);
    cairo_rectangle(cr, 0, self->row_height, all.width, all.height);
    cairo_clip(cr);
    for (guint row = row_at(self, self->row_height); row < end_of_sight(self); row++) {
        if (tt_timeline_row(self->timeline, row)->title) {
            TtBox band = {0, y_of(self, row), all.width, self->row_height - 2};
            g_autofree char *name = tt_slow_calls_thread(
                self->timeline->session, tt_timeline_row(self->timeline, row)->thread);
            tt_paint_fill(cr, band, 0, tt_palette_mix(palette->background, palette->text, 0.06));
            tt_paint_colour(cr, palette->text);
            tt_paint_text(cr, layout, name, (TtPoint){SIDE, tt_box_centre(band).y}, 0);
        }
        for (guint bar = tt_timeline_find(self->timeline, row, time_at(self, 0));
             in_sight(self, row, bar); bar = next_bar(self, bar))
            draw_bar(self, cr, palette, layout, bar);
    }
    if (self->cursor != TT_NO_ID)
        tt_paint_outline(cr, tt_box_grow(place(self, self->cursor), 2), 5, 2, palette->text);
}

static guint bar_at(TtTimelineCanvas *self, TtPoint point) {
    if (!self->timeline || point.y < self->row_height ||
        row_at(self, point.y) >= self->timeline->rows->len)
        return TT_NO_ID;
    guint bar = tt_timeline_nearest(self->timeline, row_at(self, point.y), time_at(self, point.x));
    return bar != TT_NO_ID &&
                   tt_box_contains(tt_box_grow(place(self, bar), REACH), point.x, point.y)
               ? bar
               : TT_NO_ID;
}

static char *describe_bar(TtTimelineCanvas *self, guint bar) {
    return tt_slow_calls_describe(self->timeline->session, call_of(self, bar));
}

static char *describe(TtCanvas *canvas, TtPoint point) {
    guint bar = bar_at(TT_TIMELINE_CANVAS(canvas), point);
    return bar != TT_NO_ID ? describe_bar(TT_TIMELINE_CANVAS(canvas), bar) : NULL;
}

static void expose(TtCanvas *canvas) {
    TtTimelineCanvas *self = TT_TIMELINE_CANVAS(canvas);
    if (!self->timeline)
        return;
    for (guint row = row_at(self, self->row_height); row < end_of_sight(self); row++)
        for (guint bar = tt_timeline_find(self->timeline, row, time_at(self, 0));
             in_sight(self, row, bar); bar = next_bar(self, bar)) {
            g_autofree char *text = describe_bar(self, bar);
            if (!tt_canvas_expose(canvas, place(self, bar), text))
                return;
        }
}

static void hover(TtCanvas *canvas, TtPoint point) {
    TtTimelineCanvas *self = TT_TIMELINE_CANVAS(canvas);
    guint bar = bar_at(self, point);
    if (bar != self->hovered)
        gtk_widget_queue_draw(GTK_WIDGET(self));
    self->hovered = bar;
}

void tt_timeline_canvas_show_call(TtTimelineCanvas *self, TtId call, gboolean fill) {
    self->cursor = self->timeline->bar_of_call[call];
    if (self->cursor == TT_NO_ID)
        return;
    const TtTimelineBar *bar = tt_timeline_bar(self->timeline, self->cursor);
    double length = bar->end - bar->start, start = gtk_adjustment_get_value(self->across);
    if (fill)
        show_span(self, bar->start - length / 20, length * 1.1);
    else if (bar->end < start || bar->start > start + span(self))
        show_span(self, bar->start - span(self) / 4, span(self));
    gtk_adjustment_clamp_page(self->down, (bar->row - 1.0) * self->row_height,
                              (bar->row + 1.0) * self->row_height + SIDE);
    g_autofree char *text = describe_bar(self, self->cursor);
    tt_canvas_announce(TT_CANVAS(self), text);
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

static void activate(TtTimelineCanvas *self, guint bar, gboolean fill) {
    TtId call = tt_timeline_bar(self->timeline, bar)->call;
    tt_timeline_canvas_show_call(self, call, fill);
    g_signal_emit_by_name(self, "activated", call);
}

static void click(TtCanvas *canvas, TtPoint point, guint button, int presses) {
    TtTimelineCanvas *self = TT_TIMELINE_CANVAS(canvas);
    guint bar = bar_at(self, point);
    if (bar != TT_NO_ID && button == GDK_BUTTON_PRIMARY)
        activate(self, bar, presses == 2);
    else if (bar != TT_NO_ID && button == GDK_BUTTON_SECONDARY)
        g_signal_emit_by_name(self, "menu", tt_timeline_bar(self->timeline, bar)->call, point.x,
                              point.y);
}

static void zoom(TtCanvas *canvas, TtPoint about, double factor) {
    TtTimelineCanvas *self = TT_TIMELINE_CANVAS(canvas);
    if (!self->timeline)
        return;
    double fixed = time_at(self, about.x), length = fmax(span(self) / factor, SHORTEST_SPAN);
    double before = (fixed - gtk_adjustment_get_value(self->across)) / span(self);
    show_span(self, fixed - before * length, length);
}

static gboolean scroll(TtCanvas *canvas, TtPoint pixels) {
    TtTimelineCanvas *self = TT_TIMELINE_CANVAS(canvas);
    gtk_adjustment_set_value(self->across, time_at(self, SIDE + pixels.x));
    gtk_adjustment_set_value(self->down, gtk_adjustment_get_value(self->down) + pixels.y);
    return TRUE;
}

static void drag(TtCanvas *canvas, TtPoint start, TtPoint point, TtPoint step) {
    scroll(canvas, (TtPoint){-step.x, -step.y});
}

static guint walk(TtTimelineCanvas *self, TtPoint way) {
    const TtCallLanes *timeline = self->timeline;
    if (self->cursor == TT_NO_ID)
        return 0;
    const TtTimelineBar *bar = tt_timeline_bar(timeline, self->cursor);
    if (way.x != 0) {
        guint beside = self->cursor + (int)way.x;
        return beside < timeline->bars->len && tt_timeline_bar(timeline, beside)->row == bar->row
                   ? beside
                   : self->cursor;
    }
    guint row = bar->row + (int)way.y;
    if (row < timeline->rows->len && tt_timeline_row(timeline, row)->title)
        row += (int)way.y;
    return row < timeline->rows->len
               ? tt_timeline_nearest(timeline, row, (bar->start + bar->end) / 2)
               : self->cursor;
}

static TtId call_at_cursor(TtTimelineCanvas *self) {
    return self->cursor != TT_NO_ID ? tt_timeline_bar(self->timeline, self->cursor)->call
                                    : TT_NO_ID;
}

static gboolean key(TtCanvas *canvas, guint pressed, GdkModifierType modifiers) {
    TtTimelineCanvas *self = TT_TIMELINE_CANVAS(canvas);
    TtPoint way = tt_canvas_arrow(pressed);
    if (!self->timeline || self->timeline->bars->len == 0)
        return FALSE;
    TtId call = call_at_cursor(self);
    if (way.x != 0 || way.y != 0) {
        tt_timeline_canvas_show_call(self, tt_timeline_bar(self->timeline, walk(self, way))->call,
                                     FALSE);
    } else if (pressed == GDK_KEY_0) {
        tt_timeline_canvas_fit(self);
    } else if (call != TT_NO_ID && (pressed == GDK_KEY_Return || pressed == GDK_KEY_space)) {
        activate(self, self->cursor, pressed == GDK_KEY_Return);
    } else if (call != TT_NO_ID && pressed == GDK_KEY_Menu) {
        TtPoint at = tt_box_centre(place(self, self->cursor));
        g_signal_emit_by_name(self, "menu", call, at.x, at.y);
    } else {
        return FALSE;
    }
    return TRUE;
}

void tt_timeline_canvas_fit(TtTimelineCanvas *self) {
    if (self->timeline)
        show_span(self, 0, self->timeline->end);
}

void tt_timeline_canvas_set(TtTimelineCanvas *self, TtCallLanes *timeline, gboolean keep_place) {
    TtCallLanes *old = self->timeline;
    gboolean zoomed = keep_place && old && span(self) < old->end;
    TtId call = keep_place && old && self->cursor != TT_NO_ID
                    ? tt_slow_calls_follow(old->session, call_at_cursor(self), timeline->session)
                    : TT_NO_ID;
    self->timeline = timeline;
    self->cursor = call != TT_NO_ID ? timeline->bar_of_call[call] : TT_NO_ID;
    self->hovered = TT_NO_ID;
    g_clear_pointer(&old, tt_timeline_free);
    if (!keep_place)
        gtk_adjustment_set_value(self->down, 0);
    resized(TT_CANVAS(self));
    if (zoomed)
        show_span(self, gtk_adjustment_get_value(self->across), span(self));
    else
        tt_timeline_canvas_fit(self);
}

const TtSession *tt_timeline_canvas_get_session(TtTimelineCanvas *self) {
    return self->timeline ? self->timeline->session : NULL;
}

void tt_timeline_canvas_select(TtTimelineCanvas *self, TtId function) {
    self->selected = function;
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

GtkAdjustment *tt_timeline_canvas_get_adjustment(TtTimelineCanvas *self,
                                                 GtkOrientation orientation) {
    return orientation == GTK_ORIENTATION_HORIZONTAL ? self->across : self->down;
}

static void dispose(GObject *object) {
    TtTimelineCanvas *self = TT_TIMELINE_CANVAS(object);
    g_clear_pointer(&self->timeline, tt_timeline_free);
    g_clear_object(&self->across);
    g_clear_object(&self->down);
    G_OBJECT_CLASS(tt_timeline_canvas_parent_class)->dispose(object);
}

static void tt_timeline_canvas_class_init(TtTimelineCanvasClass *class) {
    static const TtCanvasBehaviour behaviour = {draw,  resized, expose, describe, hover,
                                                click, drag,    zoom,   scroll,   key};
    TT_CANVAS_CLASS(class)->behaviour = &behaviour;
    G_OBJECT_CLASS(class)->dispose = dispose;
}

static void tt_timeline_canvas_init(TtTimelineCanvas *self) {
    self->cursor = self->hovered = self->selected = TT_NO_ID;
    self->across = tt_canvas_new_adjustment(TT_CANVAS(self));
    self->down = tt_canvas_new_adjustment(TT_CANVAS(self));
}
