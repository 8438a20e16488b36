// Paints the strip. In a lane, running rises from the bottom, and waiting is pale above it.
#include "ui/views/timeline/strip-private.h"

#include "data/presentation/units.h"

#include <glib/gi18n.h>

enum { TICK_SPACING = 90, ARROW = 4 };

typedef struct {
    TtStripCanvas *self;
    cairo_t *cr;
    const TtPalette *palette;
    PangoLayout *layout;
    TtBox plot;
    TtInterval view;
    guint columns; // One for each pixel of the plot.
} Painter;

static GdkRGBA with_alpha(GdkRGBA colour, double alpha) {
    colour.alpha = (float)alpha;
    return colour;
}

static void draw_ruler(const Painter *painter) {
    TtStripCanvas *self = painter->self;
    gint64 step = tt_time_range_round_step((gint64)(tt_strip_time_per_pixel(self) * TICK_SPACING));
    for (gint64 time = (painter->view.from + step - 1) / step * step; time < painter->view.to;
         time += step) {
        double x = round(tt_strip_x_of(self, time));
        g_autofree char *text = tt_time_range_moment(time, step);
        tt_paint_fill(painter->cr, (TtBox){x, 3, 1, self->line + painter->plot.height}, 0,
                      painter->palette->grid);
        tt_paint_colour(painter->cr, painter->palette->dim);
        if (x + 4 + tt_paint_measure(painter->layout, text).x <
            painter->plot.x + painter->plot.width)
            tt_paint_text(painter->cr, painter->layout, text, (TtPoint){x + 4, self->line / 2}, 0);
    }
}

// Fills each column of the row up to its share of the height. Any share above 0 gets a pixel.
static void fill_columns(const Painter *painter, const TtStripRow *row, const double *shares,
                         GdkRGBA colour) {
    TtBox box = tt_strip_place(painter->self, row, painter->view);
    double room = box.height - 1;
    cairo_new_path(painter->cr);
    for (guint first = 0, end = 0; first < painter->columns; first = end) {
        double height = ceil(MIN(shares[first], 1) * room - 1e-3);
        while (end < painter->columns && ceil(MIN(shares[end], 1) * room - 1e-3) == height)
            end++;
        end = MAX(end, first + 1);
        if (height > 0)
            cairo_rectangle(painter->cr, painter->plot.x + first, box.y + box.height - height,
                            end - first, height);
    }
    tt_paint_colour(painter->cr, colour);
    cairo_fill(painter->cr);
}

// One thread fills the height by itself, and a group by as many as ever ran, or waited, at once.
static TtActivity find_scale(const Painter *painter, const TtLane *lane,
                             const TtActivity *columns) {
    const TtSession *session = painter->self->model->session;
    TtId first = *tt_lanes_threads(painter->self->model->lanes, lane).ids;
    gboolean is_one = lane->count == 1 && first != TT_NO_ID &&
                      g_array_index(session->threads, TtThread, first).count <= 1;
    TtActivity most = {1, 1};
    for (guint i = 0; !is_one && i < painter->columns; i++)
        most = (TtActivity){MAX(most.running, columns[i].running),
                            MAX(most.waiting, columns[i].waiting)};
    return most;
}

static void fill_activity(const Painter *painter, const TtStripRow *row, const TtActivity *columns,
                          TtActivity scale, GdkRGBA running, GdkRGBA waiting) {
    g_autofree double *shares = g_new0(double, painter->columns);
    for (guint i = 0; i < painter->columns; i++)
        shares[i] = columns[i].running / scale.running + columns[i].waiting / scale.waiting;
    fill_columns(painter, row, shares, waiting);
    for (guint i = 0; i < painter->columns; i++)
        shares[i] = columns[i].running / scale.running;
    fill_columns(painter, row, shares, running);
}

static void draw_lane(const Painter *painter, const TtStripRow *row) {
    TtStripCanvas *self = painter->self;
    const TtPalette *palette = painter->palette;
    const TtLane *lane = tt_strip_lane(self, row);
    g_autofree TtActivity *columns = g_new0(TtActivity, painter->columns);
    tt_lanes_measure(self->model->lanes, lane, painter->view, NULL, columns, painter->columns);
    TtActivity scale = find_scale(painter, lane, columns);
    fill_activity(painter, row, columns, scale, tt_palette_running(palette), palette->grid);
    if (!self->marks)
        return;
    tt_lanes_measure(self->model->lanes, lane, painter->view, self->marks, columns,
                     painter->columns);
    fill_activity(painter, row, columns, scale, palette->accent,
                  tt_palette_mix(palette->background, palette->accent, 0.35));
}

// A column shows the highest level within it.
// The label stands on the side that has more room, on a ground of its own.
static void draw_peak(const Painter *painter, const TtStripRow *row, const TtGraph *graph) {
    TtBox box = tt_strip_place(painter->self, row, painter->view);
    double x = MIN(round(tt_strip_x_of(painter->self, graph->peak.time)), box.x + box.width - 2);
    g_autofree char *value = graph->track->describe(graph->peak.value);
    g_autofree char *text = g_strdup_printf(_("Peak %s"), value);
    double width = tt_paint_measure(painter->layout, text).x + 8;
    TtBox label = {x < box.x + box.width / 2 ? x + 2 : x - width, box.y, width,
                   painter->self->line};
    tt_paint_fill(painter->cr, (TtBox){x, box.y, 2, box.height}, 0, painter->palette->text);
    tt_paint_fill(painter->cr, label, 0, with_alpha(painter->palette->background, 0.8));
    tt_paint_colour(painter->cr, painter->palette->text);
    tt_paint_text(painter->cr, painter->layout, text,
                  (TtPoint){label.x + 4, label.y + label.height / 2}, 0);
}

static void draw_graph(const Painter *painter, const TtStripRow *row) {
    TtStripCanvas *self = painter->self;
    const TtGraph *graph = &g_array_index(self->model->graphs, TtGraph, row->index);
    g_autofree double *shares = g_new0(double, painter->columns);
    for (guint i = 0; i < graph->levels->len; i++) {
        const TtLevel *level = &g_array_index(graph->levels, TtLevel, i);
        gint64 end = i + 1 < graph->levels->len ? level[1].time : self->model->extent.to;
        double right = MIN(tt_strip_x_of(self, end) - self->gutter, painter->columns);
        for (guint x = (guint)MAX(tt_strip_x_of(self, level->time) - self->gutter, 0); x < right;
             x++)
            shares[x] = MAX(shares[x], level->value / graph->most);
    }
    fill_columns(painter, row, shares, painter->palette->line);
    if (graph->peak.value > 0 && graph->peak.time >= painter->view.from &&
        graph->peak.time <= painter->view.to)
        draw_peak(painter, row, graph);
}

static gboolean has_room(const Painter *painter, TtBox *box) {
    double left = MAX(box->x, painter->plot.x);
    double right = MIN(box->x + box->width, painter->plot.x + painter->plot.width);
    *box = (TtBox){left, box->y, right - left, box->height};
    tt_paint_colour(painter->cr, painter->palette->text);
    return box->width >= TT_PAINT_NARROWEST_LABELLED && box->height >= painter->self->line - 1;
}

static void draw_bars(const Painter *painter, const TtStripRow *row) {
    TtStripCanvas *self = painter->self;
    const TtSession *session = self->model->session;
    for (guint i = tt_bars_find(row->bars, painter->view.from);
         i < row->bars->len && g_array_index(row->bars, TtBar, i).when.from < painter->view.to;
         i = tt_strip_next_bar(self, row->bars, i)) {
        const TtBar *bar = &g_array_index(row->bars, TtBar, i);
        const TtFunction *function = tt_session_function(session, bar->call.function);
        TtBox box = tt_strip_place(self, row, bar->when);
        GdkRGBA fill = function->flags & TT_FUNCTION_REGION
                           ? tt_palette_match(painter->palette)
                           : tt_palette_named(painter->palette, function->symbol);
        tt_paint_block(painter->cr, box, painter->palette,
                       tt_palette_mix(fill, painter->palette->background, 0.35),
                       bar->call.function == self->function);
        if (!has_room(painter, &box))
            continue;
        g_autofree char *name =
            tt_paint_fit_label(painter->layout, box, tt_labels_of(session), bar->call.function);
        g_autofree char *time = tt_units_time(&session->info, (double)bar->call.duration);
        tt_paint_block_label(painter->cr, painter->layout, box, name, time);
    }
}

static void draw_phases(const Painter *painter, const TtStripRow *row) {
    const TtPalette *palette = painter->palette;
    const GArray *phases = painter->self->model->phases;
    for (guint i = 0; i < phases->len; i++) {
        const TtPhase *phase = &g_array_index(phases, TtPhase, i);
        TtBox box = tt_strip_place(painter->self, row, phase->when);
        if (phase->hottest == TT_NO_ID)
            continue;
        tt_paint_fill(painter->cr, box, 3, palette->background);
        tt_paint_outline(painter->cr, box, 3, 1, tt_palette_mix(palette->grid, palette->line, 0.4));
        if (!has_room(painter, &box))
            continue;
        g_autofree char *name =
            tt_paint_fit_label(painter->layout, box, tt_labels_of(painter->self->model->session),
                               tt_phase_namesake(phase));
        tt_paint_block_label(painter->cr, painter->layout, box, name, "");
    }
}

static void draw_arrow(cairo_t *cr, TtPoint at, gboolean is_open) {
    cairo_save(cr);
    cairo_translate(cr, at.x, at.y);
    cairo_rotate(cr, is_open ? G_PI_2 : 0);
    cairo_move_to(cr, -ARROW / 2.0, -ARROW);
    cairo_line_to(cr, ARROW, 0);
    cairo_line_to(cr, -ARROW / 2.0, ARROW);
    cairo_fill(cr);
    cairo_restore(cr);
}

static void draw_label(const Painter *painter, const TtStripRow *row) {
    TtStripCanvas *self = painter->self;
    const TtPalette *palette = painter->palette;
    const TtLane *lane = row->kind == TT_ROW_LANE ? tt_strip_lane(self, row) : NULL;
    TtBox box = tt_strip_place(self, row, painter->view);
    TtPoint at = {TT_STRIP_SIDE + (lane ? lane->depth * TT_STRIP_INDENT : 0), tt_box_centre(box).y};
    if (lane && self->kept && tt_strip_is_kept(self, lane))
        tt_paint_fill(painter->cr, (TtBox){2, box.y, self->gutter - 4, box.height}, 3,
                      with_alpha(palette->accent, 0.2));
    tt_paint_colour(painter->cr, lane && lane->kind != TT_LANE_IDLE ? palette->text : palette->dim);
    if (lane && lane->kind != TT_LANE_THREAD) {
        draw_arrow(painter->cr, (TtPoint){at.x + ARROW, at.y}, tt_strip_is_open(self, lane));
        at.x += TT_STRIP_INDENT;
    }
    const char *label =
        lane ? lane->label
        : row->kind == TT_ROW_PHASES
            ? _("Phases")
            : _(g_array_index(self->model->graphs, TtGraph, row->index).track->label);
    pango_layout_set_ellipsize(painter->layout, PANGO_ELLIPSIZE_MIDDLE);
    pango_layout_set_width(painter->layout, (int)MAX(self->gutter - at.x - 4, 1) * PANGO_SCALE);
    tt_paint_text(painter->cr, painter->layout, label, at, 0);
    pango_layout_set_width(painter->layout, -1);
    pango_layout_set_ellipsize(painter->layout, PANGO_ELLIPSIZE_NONE);
}

static void draw_row(const Painter *painter, const TtStripRow *row) {
    static void (*const draw[])(const Painter *,
                                const TtStripRow *) = {[TT_ROW_PHASES] = draw_phases,
                                                       [TT_ROW_GRAPH] = draw_graph,
                                                       [TT_ROW_LANE] = draw_lane,
                                                       [TT_ROW_BARS] = draw_bars};
    TtStripCanvas *self = painter->self;
    TtBox plot = painter->plot, box = tt_strip_place(self, row, painter->view);
    if (row->kind != TT_ROW_BARS)
        draw_label(painter, row);
    cairo_save(painter->cr);
    cairo_rectangle(painter->cr, plot.x, plot.y, plot.width, plot.height);
    cairo_clip(painter->cr);
    draw[row->kind](painter, row);
    if (row->kind >= TT_ROW_LANE && !tt_strip_is_kept(self, tt_strip_lane(self, row)))
        tt_paint_fill(painter->cr, (TtBox){plot.x, box.y, plot.width, row->height}, 0,
                      with_alpha(painter->palette->background, 0.65));
    cairo_restore(painter->cr);
    if (row == tt_strip_row(self, self->row) && gtk_widget_has_visible_focus(GTK_WIDGET(self)))
        tt_paint_outline(painter->cr, (TtBox){1, box.y, plot.x + plot.width, row->height}, 3, 1,
                         painter->palette->accent);
}

static void draw_range(const Painter *painter, TtInterval range, GdkRGBA colour,
                       const char *label) {
    TtStripCanvas *self = painter->self;
    double left = round(tt_strip_x_of(self, range.from)),
           right = round(tt_strip_x_of(self, range.to));
    double height = self->line + painter->plot.height;
    tt_paint_fill(painter->cr, (TtBox){left, 0, right - left, self->line}, 0,
                  tt_palette_mix(painter->palette->background, colour, 0.25));
    tt_paint_fill(painter->cr, (TtBox){left, 0, 1, height}, 0, colour);
    tt_paint_fill(painter->cr, (TtBox){right - 1, 0, 1, height}, 0, colour);
    TtBox box = {left, 0, right - left, self->line};
    if (has_room(painter, &box) && tt_paint_measure(painter->layout, label).x + 6 < box.width)
        tt_paint_text(painter->cr, painter->layout, label, tt_box_centre(box), 0.5);
}

static void draw_ranges(const Painter *painter) {
    TtStripCanvas *self = painter->self;
    TtBox plot = painter->plot;
    TtInterval baseline = tt_state_get_baseline_range(self->state);
    cairo_rectangle(painter->cr, plot.x, 0, plot.width, self->line + plot.height);
    cairo_clip(painter->cr);
    if (tt_interval_length(self->range) > 0) {
        GdkRGBA veil = with_alpha(painter->palette->background, 0.6);
        double left = round(tt_strip_x_of(self, self->range.from)),
               right = round(tt_strip_x_of(self, self->range.to));
        tt_paint_fill(painter->cr, (TtBox){0, plot.y, left, plot.height}, 0, veil);
        tt_paint_fill(painter->cr, (TtBox){right, plot.y, plot.x + plot.width, plot.height}, 0,
                      veil);
        g_autofree char *length = tt_units_nanoseconds((double)tt_interval_length(self->range));
        draw_range(painter, self->range, painter->palette->accent, length);
    }
    if (tt_interval_length(baseline) > 0)
        draw_range(painter, baseline, painter->palette->line, _("Baseline"));
    if (self->moment >= 0)
        tt_paint_fill(painter->cr,
                      (TtBox){floor(tt_strip_x_of(self, self->moment)), plot.y, 1, plot.height}, 0,
                      painter->palette->dim);
}

void tt_strip_draw(TtCanvas *canvas, cairo_t *cr, const TtPalette *palette) {
    TtStripCanvas *self = TT_STRIP_CANVAS(canvas);
    if (!self->model)
        return;
    g_autoptr(PangoLayout) layout = tt_paint_small_layout(GTK_WIDGET(self));
    TtBox plot = tt_strip_plot(self);
    Painter painter = {self, cr, palette, layout, plot, tt_strip_view(self), (guint)plot.width};
    draw_ruler(&painter);
    cairo_save(cr);
    cairo_rectangle(cr, 0, plot.y, tt_canvas_bounds(canvas).width, plot.height);
    cairo_clip(cr);
    for (guint i = 0; i < self->rows->len; i++)
        if (tt_strip_is_in_sight(self, tt_strip_row(self, i)))
            draw_row(&painter, tt_strip_row(self, i));
    cairo_restore(cr);
    draw_ranges(&painter);
}
