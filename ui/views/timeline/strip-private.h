// What the files of the strip's canvas share.
#pragma once

#include "ui/views/timeline/strip.h"

#include <math.h>

typedef enum { TT_ROW_PHASES, TT_ROW_GRAPH, TT_ROW_LANE, TT_ROW_BARS } TtStripRowKind;

typedef struct {
    TtStripRowKind kind;
    guint index;        // Of its graph or its lane.
    const GArray *bars; // TtBar
    double y, height;   // From the top of the first row.
} TtStripRow;

struct _TtStripCanvas {
    TtCanvas parent;
    TtState *state;
    TtStripModel *model; // NULL at first.
    gboolean detailed;
    GArray *rows;          // TtStripRow
    GHashTable *toggled;   // The groups that the user has opened or closed, by key_of().
    GtkAdjustment *across; // In nanoseconds.
    GtkAdjustment *down;   // In pixels.
    double line;           // The height of a row with text, and of the ruler.
    double gutter;         // The width of the labels.

    // What the state has chosen.
    TtId function;
    guint8 *marks;    // By node: `function` is on its path. NULL for none.
    guint8 *kept;     // By thread; NULL for all.
    TtInterval range; // Empty for the whole run. It is ahead of the state while it is being chosen.

    gint64 anchor; // The end of the range that stays while it is chosen; otherwise -1.
    gint64 moment; // Where the pointer or the keyboard is, or -1.
    guint row;     // The keyboard's.
    guint commit_timer;
};

enum { TT_STRIP_SIDE = 8, TT_STRIP_INDENT = 14 };

// strip.c
void tt_strip_lay_out(TtStripCanvas *self);
void tt_strip_show_span(TtStripCanvas *self, double start, double length);
gboolean tt_strip_is_open(TtStripCanvas *self, const TtLane *lane);
void tt_strip_toggle(TtStripCanvas *self, const TtLane *lane);
gboolean tt_strip_is_kept(TtStripCanvas *self, const TtLane *lane);
const TtStripRow *tt_strip_row_at(TtStripCanvas *self, double y); // Or NULL.

// strip-paint.c
void tt_strip_draw(TtCanvas *canvas, cairo_t *cr, const TtPalette *palette);

// strip-words.c
const TtBar *tt_strip_bar_at(TtStripCanvas *self, const TtStripRow *row, gint64 moment);
const TtPhase *tt_strip_phase_at(TtStripCanvas *self, gint64 moment);
char *tt_strip_describe_row(TtStripCanvas *self, const TtStripRow *row, gint64 moment);
char *tt_strip_describe(TtCanvas *canvas, TtPoint point);
void tt_strip_expose(TtCanvas *canvas);

// strip-input.c
void tt_strip_hover(TtCanvas *canvas, TtPoint point);
void tt_strip_click(TtCanvas *canvas, TtPoint point, guint button, int presses);
void tt_strip_drag(TtCanvas *canvas, TtPoint start, TtPoint point, TtPoint step);
void tt_strip_drop(TtCanvas *canvas);
void tt_strip_zoom(TtCanvas *canvas, TtPoint about, double factor);
gboolean tt_strip_scroll(TtCanvas *canvas, TtPoint pixels);
gboolean tt_strip_key(TtCanvas *canvas, guint key, GdkModifierType modifiers);

// Where time is drawn, below the ruler.
static inline TtBox tt_strip_plot(TtStripCanvas *self) {
    TtBox all = tt_canvas_bounds(TT_CANVAS(self));
    return (TtBox){self->gutter, self->line, MAX(all.width - self->gutter - TT_STRIP_SIDE, 1),
                   MAX(all.height - self->line, 0)};
}

static inline TtInterval tt_strip_view(TtStripCanvas *self) {
    double from = gtk_adjustment_get_value(self->across);
    return (TtInterval){(gint64)from, (gint64)(from + gtk_adjustment_get_page_size(self->across))};
}

static inline double tt_strip_time_per_pixel(TtStripCanvas *self) {
    return gtk_adjustment_get_page_size(self->across) / tt_strip_plot(self).width;
}

// Within the run.
static inline gint64 tt_strip_time_at(TtStripCanvas *self, double x) {
    double time =
        gtk_adjustment_get_value(self->across) + (x - self->gutter) * tt_strip_time_per_pixel(self);
    return (gint64)CLAMP(time, (double)self->model->extent.from, (double)self->model->extent.to);
}

// Near the plot, since cairo cannot hold the coordinates of a deep zoom.
static inline double tt_strip_x_of(TtStripCanvas *self, gint64 time) {
    double x =
        ((double)time - gtk_adjustment_get_value(self->across)) / tt_strip_time_per_pixel(self);
    return self->gutter + CLAMP(x, -TT_STRIP_SIDE, tt_strip_plot(self).width + TT_STRIP_SIDE);
}

static inline TtBox tt_strip_place(TtStripCanvas *self, const TtStripRow *row, TtInterval when) {
    double left = round(tt_strip_x_of(self, when.from)),
           right = round(tt_strip_x_of(self, when.to));
    return (TtBox){left, round(self->line + row->y - gtk_adjustment_get_value(self->down)),
                   MAX(right - left - 1, 1), row->height - 1};
}

static inline const TtStripRow *tt_strip_row(TtStripCanvas *self, guint index) {
    return &g_array_index(self->rows, TtStripRow, index);
}

static inline const TtLane *tt_strip_lane(TtStripCanvas *self, const TtStripRow *row) {
    return tt_lanes_at(self->model->lanes, row->index);
}

static inline gboolean tt_strip_is_in_sight(TtStripCanvas *self, const TtStripRow *row) {
    double top = row->y - gtk_adjustment_get_value(self->down);
    return top + row->height > 0 && top < tt_strip_plot(self).height;
}

// The next bar of a row that is not hidden behind the pixels of this one.
static inline guint tt_strip_next_bar(TtStripCanvas *self, const GArray *bars, guint index) {
    gint64 end = g_array_index(bars, TtBar, index).when.to;
    return MAX(index + 1, tt_bars_find(bars, end + (gint64)tt_strip_time_per_pixel(self)));
}
