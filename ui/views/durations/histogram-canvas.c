#include "ui/views/durations/histogram-canvas.h"

#include "data/presentation/units.h"
#include "ui/presentation/describe.h"

#include <glib/gi18n.h>

enum { SIDE = 14, LEAST_SLOTS = 16, TICK_SPACING = 80, LEAST_BAR = 2, DECADES = 18 };

struct _TtHistogramCanvas {
    TtCanvas parent;
    TtSession *session;
    const TtDurations *durations;
    const TtBucket *buckets;
    gboolean by_time;
    guint first, slots;    // The run of bucket indexes along the axis.
    double calls, time;    // Of all buckets.
    double tallest;        // As a share of one of those.
    guint hovered, cursor; // In `buckets`, or TT_NO_ID.
};

G_DEFINE_FINAL_TYPE(TtHistogramCanvas, tt_histogram_canvas, TT_TYPE_CANVAS)

static double bucket_time(TtHistogramCanvas *self, const TtBucket *bucket) {
    double low = fmax((double)tt_histogram_floor(bucket->index), (double)self->durations->min);
    double high = fmin((double)tt_histogram_floor(bucket->index + 1), (double)self->durations->max);
    return (double)bucket->calls * (low + high) / 2;
}

static double bucket_share(TtHistogramCanvas *self, const TtBucket *bucket) {
    return self->by_time ? bucket_time(self, bucket) / fmax(self->time, 1)
                         : (double)bucket->calls / fmax(self->calls, 1);
}

static double line_height(TtHistogramCanvas *self) {
    g_autoptr(PangoLayout) layout = tt_paint_small_layout(GTK_WIDGET(self));
    return tt_paint_measure(layout, "0").y + 6;
}

static TtBox plot(TtHistogramCanvas *self) {
    TtBox all = tt_canvas_bounds(TT_CANVAS(self));
    double line = line_height(self), left = 2.4 * line;
    return (TtBox){left, line + 2, fmax(all.width - left - SIDE, 1),
                   fmax(all.height - 2 * line - 6, 1)};
}

static double place(TtHistogramCanvas *self, TtBox area, gint64 value) {
    guint index = tt_histogram_index(value);
    double low = (double)tt_histogram_floor(index), high = (double)tt_histogram_floor(index + 1);
    double slot = (double)index - self->first + ((double)value - low) / (high - low);
    return area.x + slot / self->slots * area.width;
}

// The whole column of a bucket, which is easier to point at than a low bar.
static TtBox column(TtHistogramCanvas *self, TtBox area, guint bucket) {
    double width = area.width / self->slots, slot = self->buckets[bucket].index - self->first;
    double left = round(area.x + slot * width);
    return (TtBox){left, area.y, round(area.x + (slot + 1) * width) - left, area.height};
}

static void draw_shares(TtHistogramCanvas *self, cairo_t *cr, const TtPalette *palette,
                        PangoLayout *layout, TtBox area) {
    double step = tt_paint_round_step(self->tallest * fmin(32 / area.height, 0.5));
    for (int i = 0; i * step <= self->tallest; i++) {
        double y = round(area.y + area.height * (1 - i * step / self->tallest));
        g_autofree char *text = tt_units_percent(i * step);
        tt_paint_fill(cr, (TtBox){area.x, y, area.width, 1}, 0, i ? palette->grid : palette->line);
        tt_paint_colour(cr, palette->dim);
        tt_paint_text(cr, layout, text, (TtPoint){area.x - 6, y}, 1);
    }
}

static void draw_ticks(TtHistogramCanvas *self, cairo_t *cr, const TtPalette *palette,
                       PangoLayout *layout, TtBox area) {
    double decade = area.width / self->slots * 4 * log2(10), last = -INFINITY;
    double per_second = tt_units_per_second(&self->session->info);
    // Ticks are round in the unit that is shown.
    double unit = per_second > 0 ? per_second / 1e9 : 1, base = area.y + area.height;
    static const int leading[] = {1, 2, 5};
    int stride = decade > 2.6 * TICK_SPACING ? 1 : 3;
    for (int i = 0; i < 3 * DECADES; i += stride) {
        int power = i / 3;
        double value = leading[i % 3] * pow(10, power) * unit;
        double x = value < 9e18 ? round(place(self, area, (gint64)value)) : INFINITY;
        if (x < area.x || x > area.x + area.width - SIDE || x - last < TICK_SPACING * 0.7)
            continue;
        g_autofree char *text = tt_units_time(&self->session->info, value);
        tt_paint_fill(cr, (TtBox){x, base, 1, 5}, 0, palette->line);
        tt_paint_colour(cr, palette->dim);
        tt_paint_text(cr, layout, text, (TtPoint){x, base + 4 + area.y / 2}, 0.5);
        last = x;
    }
}

static void draw_percentiles(TtHistogramCanvas *self, cairo_t *cr, const TtPalette *palette,
                             PangoLayout *layout, TtBox area) {
    const struct {
        double fraction;
        const char *label;
    } marks[] = {{0.5, _("Median")}, {0.9, "p90"}, {0.99, "p99"}};
    double free_from = 0;
    for (gsize i = 0; i < G_N_ELEMENTS(marks); i++) {
        double x =
            round(place(self, area, tt_histogram_canvas_percentile(self, marks[i].fraction)));
        double width = tt_paint_measure(layout, marks[i].label).x;
        double left = fmax(x - (i ? width / 2 : width - 4), free_from);
        tt_paint_colour(cr, palette->text);
        tt_paint_text(cr, layout, marks[i].label, (TtPoint){left, area.y / 2}, 0);
        free_from = left + width + 6;
        cairo_set_dash(cr, (double[]){3, 3}, 2, 0);
        cairo_set_line_width(cr, 1);
        cairo_move_to(cr, x + 0.5, area.y - 2);
        cairo_line_to(cr, x + 0.5, area.y + area.height);
        cairo_stroke(cr);
        cairo_set_dash(cr, NULL, 0, 0);
    }
}

static void draw(TtCanvas *canvas, cairo_t *cr, const TtPalette *palette) {
    TtHistogramCanvas *self = TT_HISTOGRAM_CANVAS(canvas);
    if (!self->session)
        return;
    g_autoptr(PangoLayout) layout = tt_paint_small_layout(GTK_WIDGET(self));
    TtBox area = plot(self);
    draw_shares(self, cr, palette, layout, area);
    draw_ticks(self, cr, palette, layout, area);
    for (guint i = 0; i < self->durations->bucket_count; i++) {
        TtBox bar = column(self, area, i);
        if (i == self->hovered || (i == self->cursor && gtk_widget_is_focus(GTK_WIDGET(self))))
            tt_paint_fill(cr, bar, 2, palette->grid);
        // A single call among millions still shows.
        bar.height =
            fmax(bucket_share(self, &self->buckets[i]) / self->tallest * area.height, LEAST_BAR);
        bar.y += area.height - bar.height;
        bar.width -= bar.width > 3;
        if (self->buckets[i].calls > 0)
            tt_paint_fill(cr, bar, bar.height > 6 ? 2 : 0, palette->accent);
    }
    draw_percentiles(self, cr, palette, layout, area);
}

static char *describe_bucket(TtHistogramCanvas *self, guint index) {
    const TtBucket *bucket = &self->buckets[index];
    const TtInfo *info = &self->session->info;
    g_autofree char *low = tt_units_time(info, (double)tt_histogram_floor(bucket->index));
    g_autofree char *high = tt_units_time(info, (double)tt_histogram_floor(bucket->index + 1));
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s – %s", low, high);
    tt_describe_add(text, _("Calls"), tt_units_count((double)bucket->calls));
    tt_describe_add(text, _("Share of calls"),
                    tt_units_percent((double)bucket->calls / self->calls));
    tt_describe_add(text, _("Approximate share of time"),
                    tt_units_percent(bucket_time(self, bucket) / self->time));
    return g_string_free(text, FALSE);
}

static guint bucket_at(TtHistogramCanvas *self, TtPoint point) {
    TtBox area = plot(self);
    for (guint i = 0; self->session && i < self->durations->bucket_count; i++)
        if (tt_box_contains(column(self, area, i), point.x, point.y))
            return i;
    return TT_NO_ID;
}

static char *describe(TtCanvas *canvas, TtPoint point) {
    guint bucket = bucket_at(TT_HISTOGRAM_CANVAS(canvas), point);
    return bucket != TT_NO_ID ? describe_bucket(TT_HISTOGRAM_CANVAS(canvas), bucket) : NULL;
}

static void expose(TtCanvas *canvas) {
    TtHistogramCanvas *self = TT_HISTOGRAM_CANVAS(canvas);
    TtBox area = plot(self);
    for (guint i = 0; self->session && i < self->durations->bucket_count; i++) {
        g_autofree char *text = describe_bucket(self, i);
        tt_canvas_expose(canvas, column(self, area, i), text);
    }
}

static void hover(TtCanvas *canvas, TtPoint point) {
    TtHistogramCanvas *self = TT_HISTOGRAM_CANVAS(canvas);
    guint bucket = bucket_at(self, point);
    if (bucket != self->hovered)
        gtk_widget_queue_draw(GTK_WIDGET(self));
    self->hovered = bucket;
}

static gboolean key(TtCanvas *canvas, guint pressed, GdkModifierType modifiers) {
    TtHistogramCanvas *self = TT_HISTOGRAM_CANVAS(canvas);
    int way = (int)tt_canvas_arrow(pressed).x;
    if (!self->session || way == 0)
        return FALSE;
    int next = self->cursor == TT_NO_ID ? 0 : (int)self->cursor + way;
    self->cursor = CLAMP(next, 0, (int)self->durations->bucket_count - 1);
    g_autofree char *text = describe_bucket(self, self->cursor);
    tt_canvas_announce(canvas, text);
    gtk_widget_queue_draw(GTK_WIDGET(self));
    return TRUE;
}

gint64 tt_histogram_canvas_percentile(TtHistogramCanvas *self, double fraction) {
    return tt_histogram_percentile(self->buckets, self->durations->bucket_count, fraction,
                                   self->durations->min, self->durations->max);
}

void tt_histogram_canvas_set(TtHistogramCanvas *self, const TtSession *session,
                             const TtDurations *durations, gboolean by_time) {
    g_autoptr(TtSession) old = self->session;
    guint count = durations->bucket_count;
    self->session = tt_session_ref(session);
    self->durations = durations;
    self->buckets = &g_array_index(session->buckets, TtBucket, durations->first_bucket);
    self->by_time = by_time;
    guint used = self->buckets[count - 1].index - self->buckets[0].index + 1;
    self->slots = MAX(used + 4, LEAST_SLOTS);
    self->first = self->buckets[0].index - MIN(self->buckets[0].index, (self->slots - used) / 2);
    self->calls = self->time = 0;
    for (guint i = 0; i < count; i++) {
        self->calls += (double)self->buckets[i].calls;
        self->time += bucket_time(self, &self->buckets[i]);
    }
    self->tallest = 0.01;
    for (guint i = 0; i < count; i++)
        self->tallest = fmax(self->tallest, bucket_share(self, &self->buckets[i]));
    if (self->cursor >= count)
        self->cursor = TT_NO_ID;
    tt_canvas_changed(TT_CANVAS(self));
}

static void dispose(GObject *object) {
    g_clear_pointer(&TT_HISTOGRAM_CANVAS(object)->session, tt_session_unref);
    G_OBJECT_CLASS(tt_histogram_canvas_parent_class)->dispose(object);
}

static void tt_histogram_canvas_class_init(TtHistogramCanvasClass *class) {
    static const TtCanvasBehaviour behaviour = {
        .draw = draw, .expose = expose, .describe = describe, .hover = hover, .key = key};
    TT_CANVAS_CLASS(class)->behaviour = &behaviour;
    G_OBJECT_CLASS(class)->dispose = dispose;
}

static void tt_histogram_canvas_init(TtHistogramCanvas *self) {
    self->hovered = self->cursor = TT_NO_ID;
}
