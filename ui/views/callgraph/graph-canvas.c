#include "ui/views/callgraph/graph-canvas.h"

#include "ui/views/callgraph/graph-paint.h"

#include <adwaita.h>
#include <math.h>

enum { MAP_SIDE = 130, MAP_INSET = 16, PAN_STEP = 80, GLIDE_MS = 220, MOST_GLIDING = 120 };

#define MOST_SCALE 4.0
// A little less than a graph is made for, as the window may have changed since.
#define READABLE_SCALE (TT_GRAPH_READABLE_SCALE * 0.9)

struct _TtGraphCanvas {
    TtCanvas parent;
    TtGraphModel *model;
    guint selected, cursor, hovered;
    double scale;
    TtPoint origin;    // Of the model, in the widget.
    gboolean zoomed;   // The user chose the scale.
    gboolean moved;    // The user chose the scale or the place, so resizing must not.
    gboolean keyboard; // The cursor is shown.
    AdwAnimation *glide;
    TtPoint *shifts; // From each node's place to where it was on screen before.
};

G_DEFINE_FINAL_TYPE(TtGraphCanvas, tt_graph_canvas, TT_TYPE_CANVAS)

static TtBox bounds(TtGraphCanvas *self) {
    return tt_canvas_bounds(TT_CANVAS(self));
}

static TtPoint to_model(TtGraphCanvas *self, TtPoint point) {
    return (TtPoint){(point.x - self->origin.x) / self->scale,
                     (point.y - self->origin.y) / self->scale};
}

static TtBox to_widget(TtGraphCanvas *self, TtBox box) {
    return (TtBox){self->origin.x + box.x * self->scale, self->origin.y + box.y * self->scale,
                   box.width * self->scale, box.height * self->scale};
}

static TtBox node_on_screen(TtGraphCanvas *self, guint node) {
    return to_widget(self, tt_graph_model_node(self->model, node)->box);
}

static TtBox model_on_screen(TtGraphCanvas *self) {
    return to_widget(self, (TtBox){0, 0, self->model->size.x, self->model->size.y});
}

// Some of the graph always stays in sight.
static void move_to(TtGraphCanvas *self, TtPoint origin) {
    TtBox view = bounds(self), whole = model_on_screen(self);
    double x = fmin(view.width, whole.width) / 3, y = fmin(view.height, whole.height) / 3;
    self->origin.x = fmax(x - whole.width, fmin(origin.x, view.width - x));
    self->origin.y = fmax(y - whole.height, fmin(origin.y, view.height - y));
    tt_canvas_changed(TT_CANVAS(self));
}

static void pan(TtGraphCanvas *self, double x, double y) {
    self->moved = TRUE;
    move_to(self, (TtPoint){self->origin.x + x, self->origin.y + y});
}

static double fitting_scale(TtGraphCanvas *self) {
    return tt_graph_model_fitting_scale(self->model,
                                        (TtPoint){bounds(self).width, bounds(self).height});
}

// Along one axis: the origin that puts `focus` nearest the middle with no room wasted.
static double place(double view, double whole, double focus) {
    if (whole + 2 * TT_GRAPH_MARGIN <= view + 1)
        return (view - whole) / 2;
    return fmax(view - whole - TT_GRAPH_MARGIN, fmin(view / 2 - focus, TT_GRAPH_MARGIN));
}

// Midway between the selected function and its heaviest callee.
static TtPoint focus_of(TtGraphCanvas *self) {
    guint node = self->selected != TT_NO_ID ? self->selected : 0;
    TtPoint way = self->model->sideways ? (TtPoint){1, 0} : (TtPoint){0, 1};
    guint next = tt_graph_model_walk(self->model, node, way);
    TtPoint a = tt_box_centre(tt_graph_model_node(self->model, node)->box);
    TtPoint b =
        tt_box_centre(tt_graph_model_node(self->model, next != TT_NO_ID ? next : node)->box);
    return (TtPoint){(a.x + b.x) / 2, (a.y + b.y) / 2};
}

static void frame(TtGraphCanvas *self) {
    if (!self->zoomed)
        self->scale =
            fitting_scale(self) >= READABLE_SCALE ? fitting_scale(self) : TT_GRAPH_READABLE_SCALE;
    TtPoint focus = focus_of(self);
    TtBox view = bounds(self), whole = model_on_screen(self);
    self->moved = FALSE;
    move_to(self, (TtPoint){place(view.width, whole.width, focus.x * self->scale),
                            place(view.height, whole.height, focus.y * self->scale)});
}

void tt_graph_canvas_fit(TtGraphCanvas *self) {
    if (!self->model)
        return;
    self->scale = fitting_scale(self);
    self->zoomed = TRUE;
    frame(self);
    self->zoomed = FALSE;
    self->moved = self->scale < READABLE_SCALE;
}

static void reveal_node(TtGraphCanvas *self, guint node) {
    TtBox box = tt_box_grow(node_on_screen(self, node), TT_GRAPH_MARGIN - 1), view = bounds(self);
    double x = fmax(-box.x, fmin(0, view.width - box.x - box.width));
    double y = fmax(-box.y, fmin(0, view.height - box.y - box.height));
    if (x != 0 || y != 0)
        pan(self, x, y);
}

static void zoom(TtCanvas *canvas, TtPoint about, double factor) {
    TtGraphCanvas *self = TT_GRAPH_CANVAS(canvas);
    if (!self->model)
        return;
    TtPoint fixed = to_model(self, about);
    self->scale = fmax(fitting_scale(self) / 2, fmin(self->scale * factor, MOST_SCALE));
    self->zoomed = self->moved = TRUE;
    move_to(self, (TtPoint){about.x - fixed.x * self->scale, about.y - fixed.y * self->scale});
}

// Where the minimap draws the model; empty when all of the graph is in sight.
static TtBox map_box(TtGraphCanvas *self) {
    TtBox view = bounds(self), whole = model_on_screen(self);
    if (whole.x > -1 && whole.y > -1 && whole.x + whole.width < view.width + 1 &&
        whole.y + whole.height < view.height + 1)
        return (TtBox){0};
    double side = fmin(MAP_SIDE, fmin(view.width, view.height) / 5);
    double scale = side / fmax(whole.width / 1.3, whole.height);
    double width = whole.width * scale, height = whole.height * scale;
    return (TtBox){view.width - MAP_INSET - width, view.height - MAP_INSET - height, width, height};
}

static TtBox map_frame(TtBox map) {
    return tt_box_grow(map, 6);
}

static gboolean on_map(TtGraphCanvas *self, TtPoint point) {
    TtBox map = map_box(self);
    return map.width > 0 && tt_box_contains(map_frame(map), point.x, point.y);
}

static void follow_map(TtGraphCanvas *self, TtPoint point) {
    TtBox map = map_box(self), whole = model_on_screen(self), view = bounds(self);
    self->moved = TRUE;
    move_to(
        self,
        (TtPoint){place(view.width, whole.width, (point.x - map.x) / map.width * whole.width),
                  place(view.height, whole.height, (point.y - map.y) / map.height * whole.height)});
}

static void draw_map(TtGraphCanvas *self, cairo_t *cr, const TtPalette *palette) {
    TtBox map = map_box(self), view = bounds(self);
    if (map.width <= 0)
        return;
    double scale = map.width / self->model->size.x, ratio = scale / self->scale;
    tt_paint_fill(cr, map_frame(map), 8, tt_palette_mix(palette->background, palette->text, 0.03));
    tt_paint_outline(cr, map_frame(map), 8, 1, tt_palette_mix(palette->grid, palette->line, 0.4));
    tt_paint_rounded(cr, map_frame(map), 8);
    cairo_clip(cr);
    cairo_save(cr);
    cairo_translate(cr, map.x, map.y);
    cairo_scale(cr, scale, scale);
    tt_graph_model_sketch(self->model, cr, palette, self->selected);
    cairo_restore(cr);
    TtBox seen = {map.x - self->origin.x * ratio, map.y - self->origin.y * ratio,
                  view.width * ratio, view.height * ratio};
    GdkRGBA tint = palette->accent;
    tint.alpha = 0.12F;
    tt_paint_fill(cr, seen, 3, tint);
    tt_paint_outline(cr, seen, 3, 1.5, palette->accent);
}

static void draw(TtCanvas *canvas, cairo_t *cr, const TtPalette *palette) {
    TtGraphCanvas *self = TT_GRAPH_CANVAS(canvas);
    if (!self->model)
        return;
    gboolean cursor = self->keyboard && gtk_widget_is_focus(GTK_WIDGET(self));
    TtGraphHighlights marks = {.selected = self->selected,
                               .cursor = cursor ? self->cursor : TT_NO_ID,
                               .hovered = self->hovered};
    g_autofree TtPoint *shifts = NULL;
    if (self->shifts) {
        marks.fade = adw_animation_get_value(self->glide);
        marks.shifts = shifts = g_new(TtPoint, self->model->nodes->len);
        for (guint i = 0; i < self->model->nodes->len; i++)
            shifts[i] = (TtPoint){self->shifts[i].x * marks.fade, self->shifts[i].y * marks.fade};
    }
    cairo_save(cr);
    cairo_translate(cr, round(self->origin.x), round(self->origin.y));
    cairo_scale(cr, self->scale, self->scale);
    tt_graph_model_paint(self->model, cr, palette, &marks);
    cairo_restore(cr);
    draw_map(self, cr, palette);
}

static guint node_at(TtGraphCanvas *self, TtPoint point) {
    if (!self->model || on_map(self, point))
        return TT_NO_ID;
    return tt_graph_model_node_at(self->model, to_model(self, point));
}

static char *describe(TtCanvas *canvas, TtPoint point) {
    TtGraphCanvas *self = TT_GRAPH_CANVAS(canvas);
    guint node = node_at(self, point);
    if (node != TT_NO_ID)
        return g_strdup(tt_graph_model_node(self->model, node)->details);
    guint edge =
        self->model ? tt_graph_model_label_at(self->model, to_model(self, point)) : TT_NO_ID;
    return edge != TT_NO_ID ? g_strdup(tt_graph_model_edge(self->model, edge)->details) : NULL;
}

static void expose(TtCanvas *canvas) {
    TtGraphCanvas *self = TT_GRAPH_CANVAS(canvas);
    if (!self->model)
        return;
    for (guint i = 0; i < self->model->nodes->len; i++)
        tt_canvas_expose(canvas, node_on_screen(self, i),
                         tt_graph_model_node(self->model, i)->details);
    for (guint i = 0; i < self->model->edges->len; i++) {
        const TtGraphEdge *edge = tt_graph_model_edge(self->model, i);
        if (edge->label)
            tt_canvas_expose(canvas, to_widget(self, edge->label_box), edge->details);
    }
}

static void hover(TtCanvas *canvas, TtPoint point) {
    TtGraphCanvas *self = TT_GRAPH_CANVAS(canvas);
    guint node = node_at(self, point);
    if (node == self->hovered)
        return;
    self->hovered = node;
    gtk_widget_set_cursor_from_name(GTK_WIDGET(self), node != TT_NO_ID ? "pointer" : NULL);
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

static void click(TtCanvas *canvas, TtPoint point, guint button, int presses) {
    TtGraphCanvas *self = TT_GRAPH_CANVAS(canvas);
    guint node = node_at(self, point);
    self->keyboard = FALSE;
    if (self->model && on_map(self, point))
        follow_map(self, point);
    // By the second press of a double click, another node may lie under the pointer.
    if (node == TT_NO_ID || presses > 1)
        return;
    self->cursor = node;
    if (button == GDK_BUTTON_PRIMARY)
        g_signal_emit_by_name(self, "activated", node);
    else if (button == GDK_BUTTON_SECONDARY)
        g_signal_emit_by_name(self, "menu", node, point.x, point.y);
}

static void drag(TtCanvas *canvas, TtPoint start, TtPoint point, TtPoint step) {
    TtGraphCanvas *self = TT_GRAPH_CANVAS(canvas);
    if (self->model && on_map(self, start))
        follow_map(self, point);
    else if (self->model)
        pan(self, step.x, step.y);
}

static gboolean scroll(TtCanvas *canvas, TtPoint pixels) {
    TtGraphCanvas *self = TT_GRAPH_CANVAS(canvas);
    if (self->model)
        pan(self, -pixels.x, -pixels.y);
    return TRUE;
}

static void move_cursor(TtGraphCanvas *self, guint node) {
    self->keyboard = TRUE;
    if (node != TT_NO_ID)
        self->cursor = node;
    reveal_node(self, self->cursor);
    tt_canvas_announce(TT_CANVAS(self), tt_graph_model_node(self->model, self->cursor)->details);
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

static gboolean key(TtCanvas *canvas, guint pressed, GdkModifierType modifiers) {
    TtGraphCanvas *self = TT_GRAPH_CANVAS(canvas);
    TtPoint way = tt_canvas_arrow(pressed);
    if (!self->model)
        return FALSE;
    TtPoint at = tt_box_centre(node_on_screen(self, self->cursor));
    if ((way.x != 0 || way.y != 0) && modifiers & GDK_SHIFT_MASK)
        pan(self, -way.x * PAN_STEP, -way.y * PAN_STEP);
    else if (way.x != 0 || way.y != 0)
        move_cursor(self, tt_graph_model_walk(self->model, self->cursor, way));
    else if (pressed == GDK_KEY_Home)
        move_cursor(self, self->selected);
    else if (pressed == GDK_KEY_Return || pressed == GDK_KEY_space)
        g_signal_emit_by_name(self, "activated", self->cursor);
    else if (pressed == GDK_KEY_Menu)
        g_signal_emit_by_name(self, "menu", self->cursor, at.x, at.y);
    else if (pressed == GDK_KEY_0)
        tt_graph_canvas_fit(self);
    else
        return FALSE;
    return TRUE;
}

static void resized(TtCanvas *canvas) {
    TtGraphCanvas *self = TT_GRAPH_CANVAS(canvas);
    if (self->model && self->moved)
        move_to(self, self->origin);
    else if (self->model)
        frame(self);
}

// The node in `to` that stands for a node of `from`, or TT_NO_ID.
static guint counterpart(const TtGraphModel *from, guint node, const TtGraphModel *to) {
    return from && node != TT_NO_ID ? tt_graph_model_find(to, tt_graph_model_node(from, node)->key)
                                    : TT_NO_ID;
}

// Pans so that the cursor's function, or else the selected one, is where it was in `old`.
static void hold(TtGraphCanvas *self, const TtGraphModel *old, guint anchor) {
    guint node = counterpart(old, anchor, self->model);
    if (node == TT_NO_ID && anchor != TT_NO_ID)
        node =
            tt_graph_model_find_function(self->model, tt_graph_model_node(old, anchor)->function);
    if (node == TT_NO_ID)
        node = self->selected != TT_NO_ID ? self->selected : 0;
    anchor = counterpart(self->model, node, old);
    if (anchor == TT_NO_ID) {
        frame(self);
        return;
    }
    TtPoint was = tt_box_centre(node_on_screen(self, node));
    TtPoint wanted = tt_box_centre(to_widget(self, tt_graph_model_node(old, anchor)->box));
    self->cursor = node;
    self->origin.x += wanted.x - was.x;
    self->origin.y += wanted.y - was.y;
    tt_canvas_changed(TT_CANVAS(self));
}

// Nodes that stay glide to their new places, so that the eye can follow them.
static void start_glide(TtGraphCanvas *self, const TtGraphModel *old, TtPoint origin,
                        double scale) {
    self->shifts = g_new0(TtPoint, self->model->nodes->len);
    for (guint i = 0; i < self->model->nodes->len; i++) {
        guint before = counterpart(self->model, i, old);
        if (before == TT_NO_ID)
            continue;
        TtPoint was = tt_box_centre(tt_graph_model_node(old, before)->box);
        TtPoint from =
            to_model(self, (TtPoint){origin.x + was.x * scale, origin.y + was.y * scale});
        TtPoint to = tt_box_centre(tt_graph_model_node(self->model, i)->box);
        self->shifts[i] = (TtPoint){from.x - to.x, from.y - to.y};
    }
    adw_animation_play(self->glide);
}

void tt_graph_canvas_set_model(TtGraphCanvas *self, const TtGraphModel *model, TtFraming framing) {
    g_autoptr(TtGraphModel) old = g_steal_pointer(&self->model);
    TtPoint origin = self->origin;
    double scale = self->scale;
    guint anchor = self->cursor;
    g_clear_pointer(&self->shifts, g_free);
    self->model = tt_graph_model_ref(model);
    self->hovered = model->plan ? counterpart(old, self->hovered, model) : TT_NO_ID;
    self->selected = model->centre;
    self->cursor = model->centre != TT_NO_ID ? model->centre : 0;
    if (framing == TT_FRAMING_AFRESH)
        self->zoomed = FALSE;
    if (old && framing == TT_FRAMING_HOLD &&
        (self->moved || model->plan || fitting_scale(self) < READABLE_SCALE))
        hold(self, old, anchor);
    else
        frame(self);
    if (old && framing != TT_FRAMING_AFRESH && !model->plan && model->nodes->len <= MOST_GLIDING)
        start_glide(self, old, origin, scale);
    if (framing != TT_FRAMING_HOLD)
        tt_canvas_announce(TT_CANVAS(self), tt_graph_model_node(model, self->cursor)->details);
}

const TtGraphModel *tt_graph_canvas_get_model(TtGraphCanvas *self) {
    return self->model;
}

void tt_graph_canvas_select(TtGraphCanvas *self, guint node) {
    self->selected = node;
    if (node != TT_NO_ID) {
        self->cursor = node;
        reveal_node(self, node);
    }
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

static void on_glide(double value, gpointer widget) {
    gtk_widget_queue_draw(widget);
}

static void dispose(GObject *object) {
    TtGraphCanvas *self = TT_GRAPH_CANVAS(object);
    g_clear_object(&self->glide);
    g_clear_pointer(&self->model, tt_graph_model_unref);
    g_clear_pointer(&self->shifts, g_free);
    G_OBJECT_CLASS(tt_graph_canvas_parent_class)->dispose(object);
}

static void tt_graph_canvas_class_init(TtGraphCanvasClass *class) {
    static const TtCanvasBehaviour behaviour = {draw,  resized, expose, describe, hover,
                                                click, drag,    zoom,   scroll,   key};
    TT_CANVAS_CLASS(class)->behaviour = &behaviour;
    G_OBJECT_CLASS(class)->dispose = dispose;
}

static void tt_graph_canvas_init(TtGraphCanvas *self) {
    self->scale = 1;
    self->selected = self->cursor = self->hovered = TT_NO_ID;
    self->glide = adw_timed_animation_new(GTK_WIDGET(self), 1, 0, GLIDE_MS,
                                          adw_callback_animation_target_new(on_glide, self, NULL));
}
