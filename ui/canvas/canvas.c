#include "ui/canvas/canvas.h"

#include <adwaita.h>
#include <math.h>

enum { MOST_EXPOSED = 150, EXPOSE_DELAY_MS = 80, DRAG_THRESHOLD = 5, WHEEL_PIXELS = 48 };

static const TtPoint nowhere = {-1e6, -1e6};

// GTK 4.8 has no accessible objects but widgets, so an empty one lies over each drawn thing.
typedef struct {
    GtkWidget *widget;
    TtBox box;
    char *label;
} Proxy;

typedef struct {
    GArray *proxies;
    guint exposed, expose_source;
    int width, height;
    TtPoint pointer, dragged;
    gboolean dragging;
    GdkModifierType modifiers;
    double pinch;
} TtCanvasPrivate;

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE(TtCanvas, tt_canvas, GTK_TYPE_WIDGET)

static const TtCanvasBehaviour *behaviour_of(gpointer canvas) {
    return TT_CANVAS_GET_CLASS(canvas)->behaviour;
}

static void clear_proxy(gpointer data) {
    Proxy *proxy = data;
    gtk_widget_unparent(proxy->widget);
    g_free(proxy->label);
}

gboolean tt_canvas_expose(TtCanvas *canvas, TtBox box, const char *label) {
    TtCanvasPrivate *self = tt_canvas_get_instance_private(canvas);
    double left = fmax(box.x, 0), right = fmin(box.x + box.width, self->width);
    double top = fmax(box.y, 0), bottom = fmin(box.y + box.height, self->height);
    if (self->exposed == MOST_EXPOSED)
        return FALSE;
    if (right <= left || bottom <= top)
        return TRUE;
    if (self->exposed == self->proxies->len) {
        Proxy added = {.widget = g_object_new(ADW_TYPE_BIN, "accessible-role",
                                              GTK_ACCESSIBLE_ROLE_IMG, "can-target", FALSE, NULL)};
        gtk_widget_set_parent(added.widget, GTK_WIDGET(canvas));
        g_array_append_val(self->proxies, added);
    }
    Proxy *proxy = &g_array_index(self->proxies, Proxy, self->exposed++);
    proxy->box = (TtBox){left, top, right - left, bottom - top};
    if (g_strcmp0(proxy->label, label) != 0) {
        g_free(proxy->label);
        proxy->label = g_strdup(label);
        gtk_accessible_update_property(GTK_ACCESSIBLE(proxy->widget), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                       label, -1);
    }
    return TRUE;
}

static gboolean expose_now(gpointer canvas) {
    TtCanvasPrivate *self = tt_canvas_get_instance_private(canvas);
    self->expose_source = 0;
    self->exposed = 0;
    behaviour_of(canvas)->expose(canvas);
    g_array_set_size(self->proxies, self->exposed);
    gtk_widget_queue_allocate(canvas);
    return G_SOURCE_REMOVE;
}

void tt_canvas_changed(TtCanvas *canvas) {
    TtCanvasPrivate *self = tt_canvas_get_instance_private(canvas);
    gtk_widget_queue_draw(GTK_WIDGET(canvas));
    g_clear_handle_id(&self->expose_source, g_source_remove);
    if (self->proxies && behaviour_of(canvas)->expose)
        self->expose_source = g_timeout_add(EXPOSE_DELAY_MS, expose_now, canvas);
}

void tt_canvas_announce(TtCanvas *canvas, const char *text) {
    gtk_accessible_update_property(GTK_ACCESSIBLE(canvas), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION,
                                   text, -1);
}

GdkModifierType tt_canvas_modifiers(TtCanvas *canvas) {
    TtCanvasPrivate *self = tt_canvas_get_instance_private(canvas);
    return self->modifiers;
}

TtBox tt_canvas_bounds(TtCanvas *canvas) {
    TtCanvasPrivate *self = tt_canvas_get_instance_private(canvas);
    return (TtBox){0, 0, self->width, self->height};
}

GtkAdjustment *tt_canvas_new_adjustment(TtCanvas *canvas) {
    GtkAdjustment *adjustment = g_object_ref_sink(gtk_adjustment_new(0, 0, 0, 0, 0, 0));
    g_signal_connect_object(adjustment, "value-changed", G_CALLBACK(tt_canvas_changed), canvas,
                            G_CONNECT_SWAPPED);
    return adjustment;
}

TtPoint tt_canvas_arrow(guint key) {
    return (TtPoint){(key == GDK_KEY_Right) - (key == GDK_KEY_Left),
                     (key == GDK_KEY_Down) - (key == GDK_KEY_Up)};
}

void tt_canvas_zoom(TtCanvas *canvas, double factor) {
    behaviour_of(canvas)->zoom(canvas, tt_box_centre(tt_canvas_bounds(canvas)), factor);
}

static void allocate(GtkWidget *widget, int width, int height, int baseline) {
    TtCanvas *canvas = TT_CANVAS(widget);
    TtCanvasPrivate *self = tt_canvas_get_instance_private(canvas);
    if (width != self->width || height != self->height) {
        self->width = width;
        self->height = height;
        if (behaviour_of(canvas)->resized)
            behaviour_of(canvas)->resized(canvas);
        tt_canvas_changed(canvas);
    }
    for (guint i = 0; i < self->proxies->len; i++) {
        const Proxy *proxy = &g_array_index(self->proxies, Proxy, i);
        GtkAllocation place = {(int)proxy->box.x, (int)proxy->box.y, (int)ceil(proxy->box.width),
                               (int)ceil(proxy->box.height)};
        gtk_widget_measure(proxy->widget, GTK_ORIENTATION_HORIZONTAL, -1, NULL, NULL, NULL, NULL);
        gtk_widget_size_allocate(proxy->widget, &place, -1);
    }
}

static void snapshot(GtkWidget *widget, GtkSnapshot *target) {
    TtCanvas *canvas = TT_CANVAS(widget);
    TtBox bounds = tt_canvas_bounds(canvas);
    TtPalette palette = tt_palette_for_widget(widget);
    cairo_t *cr = gtk_snapshot_append_cairo(
        target, &GRAPHENE_RECT_INIT(0, 0, (float)bounds.width, (float)bounds.height));
    behaviour_of(canvas)->draw(canvas, cr, &palette);
    cairo_destroy(cr);
}

static gboolean query_tooltip(GtkWidget *widget, int x, int y, gboolean keyboard,
                              GtkTooltip *tooltip) {
    const TtCanvasBehaviour *behaviour = behaviour_of(widget);
    g_autofree char *text =
        behaviour->describe ? behaviour->describe(TT_CANVAS(widget), (TtPoint){x, y}) : NULL;
    if (!text)
        return FALSE;
    const char *rest = strchrnul(text, '\n');
    g_autofree char *heading = g_strndup(text, rest - text);
    g_autofree char *markup = g_markup_printf_escaped("<b>%s</b>%s", heading, rest);
    gtk_tooltip_set_markup(tooltip, markup);
    // A small area, since GTK places the tooltip by it and a box can be as wide as the window.
    gtk_tooltip_set_tip_area(tooltip, &(GdkRectangle){x - 8, y - 8, 16, 16});
    return TRUE;
}

static void on_motion(TtCanvas *canvas, double x, double y) {
    TtCanvasPrivate *self = tt_canvas_get_instance_private(canvas);
    self->pointer = (TtPoint){x, y};
    if (!self->dragging && behaviour_of(canvas)->hover)
        behaviour_of(canvas)->hover(canvas, self->pointer);
}

static void on_leave(TtCanvas *canvas) {
    on_motion(canvas, nowhere.x, nowhere.y);
}

static void on_pressed(TtCanvas *canvas, int presses, double x, double y,
                       GtkEventController *click) {
    TtCanvasPrivate *self = tt_canvas_get_instance_private(canvas);
    self->modifiers = gtk_event_controller_get_current_event_state(click);
    self->dragged = (TtPoint){0, 0};
    gtk_widget_grab_focus(GTK_WIDGET(canvas));
}

static void on_released(TtCanvas *canvas, int presses, double x, double y,
                        GtkGestureSingle *click) {
    TtCanvasPrivate *self = tt_canvas_get_instance_private(canvas);
    if (self->dragged.x == 0 && self->dragged.y == 0 && behaviour_of(canvas)->click)
        behaviour_of(canvas)->click(canvas, (TtPoint){x, y},
                                    gtk_gesture_single_get_current_button(click), presses);
}

static void on_drag_update(TtCanvas *canvas, double x, double y, GtkGestureDrag *drag) {
    TtCanvasPrivate *self = tt_canvas_get_instance_private(canvas);
    if (!behaviour_of(canvas)->drag || (!self->dragging && hypot(x, y) < DRAG_THRESHOLD))
        return;
    TtPoint start, step = {x - self->dragged.x, y - self->dragged.y};
    gtk_gesture_drag_get_start_point(drag, &start.x, &start.y);
    gtk_widget_set_cursor_from_name(GTK_WIDGET(canvas), "grabbing");
    self->dragging = TRUE;
    self->dragged = (TtPoint){x, y};
    behaviour_of(canvas)->drag(canvas, start, (TtPoint){start.x + x, start.y + y}, step);
}

static void on_drag_end(TtCanvas *canvas) {
    TtCanvasPrivate *self = tt_canvas_get_instance_private(canvas);
    if (self->dragging)
        gtk_widget_set_cursor(GTK_WIDGET(canvas), NULL);
    if (self->dragging)
        g_signal_emit_by_name(canvas, "dropped");
    self->dragging = FALSE;
}

static gboolean on_scroll(TtCanvas *canvas, double x, double y, GtkEventController *controller) {
    TtCanvasPrivate *self = tt_canvas_get_instance_private(canvas);
    const TtCanvasBehaviour *behaviour = behaviour_of(canvas);
    GdkModifierType modifiers = gtk_event_controller_get_current_event_state(controller);
    gboolean wheel = gtk_event_controller_scroll_get_unit(
                         GTK_EVENT_CONTROLLER_SCROLL(controller)) == GDK_SCROLL_UNIT_WHEEL;
    TtPoint pixels = {wheel ? x * WHEEL_PIXELS : x, wheel ? y * WHEEL_PIXELS : y};
    if (modifiers & GDK_CONTROL_MASK && behaviour->zoom) {
        behaviour->zoom(canvas, self->pointer, pow(TT_ZOOM_STEP, -pixels.y / WHEEL_PIXELS));
        return TRUE;
    }
    if (modifiers & GDK_SHIFT_MASK)
        pixels = (TtPoint){pixels.y, pixels.x};
    return behaviour->scroll && behaviour->scroll(canvas, pixels);
}

static void on_pinch_begin(TtCanvas *canvas) {
    TtCanvasPrivate *self = tt_canvas_get_instance_private(canvas);
    self->pinch = 1;
}

static void on_pinch(TtCanvas *canvas, double scale, GtkGesture *gesture) {
    TtCanvasPrivate *self = tt_canvas_get_instance_private(canvas);
    TtPoint about;
    if (behaviour_of(canvas)->zoom &&
        gtk_gesture_get_bounding_box_center(gesture, &about.x, &about.y))
        behaviour_of(canvas)->zoom(canvas, about, scale / self->pinch);
    self->pinch = scale;
}

static gboolean on_key(TtCanvas *canvas, guint key, guint code, GdkModifierType modifiers) {
    const TtCanvasBehaviour *behaviour = behaviour_of(canvas);
    gboolean in = key == GDK_KEY_plus || key == GDK_KEY_equal || key == GDK_KEY_KP_Add;
    gboolean out = key == GDK_KEY_minus || key == GDK_KEY_KP_Subtract;
    if (modifiers & GDK_ALT_MASK)
        return FALSE;
    if (behaviour->zoom && (in || out)) {
        tt_canvas_zoom(canvas, in ? TT_ZOOM_STEP : 1 / TT_ZOOM_STEP);
        return TRUE;
    }
    if (modifiers & GDK_CONTROL_MASK && key != GDK_KEY_0)
        return FALSE;
    if (key == GDK_KEY_F10 && modifiers & GDK_SHIFT_MASK)
        key = GDK_KEY_Menu;
    else if (key == GDK_KEY_KP_Enter)
        key = GDK_KEY_Return;
    return behaviour->key && behaviour->key(canvas, key, modifiers);
}

static void dispose(GObject *object) {
    TtCanvasPrivate *self = tt_canvas_get_instance_private(TT_CANVAS(object));
    g_clear_handle_id(&self->expose_source, g_source_remove);
    g_clear_pointer(&self->proxies, g_array_unref);
    G_OBJECT_CLASS(tt_canvas_parent_class)->dispose(object);
}

static void tt_canvas_class_init(TtCanvasClass *class) {
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->dispose = dispose;
    widget_class->size_allocate = allocate;
    widget_class->snapshot = snapshot;
    widget_class->query_tooltip = query_tooltip;
    gtk_widget_class_set_accessible_role(widget_class, GTK_ACCESSIBLE_ROLE_GROUP);
    g_signal_new("activated", TT_TYPE_CANVAS, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE,
                 1, G_TYPE_UINT);
    g_signal_new("dropped", TT_TYPE_CANVAS, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
    g_signal_new("menu", TT_TYPE_CANVAS, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 3,
                 G_TYPE_UINT, G_TYPE_DOUBLE, G_TYPE_DOUBLE);
}

// Adds a controller, and returns it for further signals.
static gpointer listen(TtCanvas *canvas, gpointer controller, const char *signal,
                       GCallback handler) {
    g_signal_connect_swapped(controller, signal, handler, canvas);
    gtk_widget_add_controller(GTK_WIDGET(canvas), controller);
    return controller;
}

static void tt_canvas_init(TtCanvas *canvas) {
    TtCanvasPrivate *self = tt_canvas_get_instance_private(canvas);
    self->pointer = nowhere;
    self->proxies = g_array_new(FALSE, TRUE, sizeof(Proxy));
    g_array_set_clear_func(self->proxies, clear_proxy);
    g_object_set(canvas, "focusable", TRUE, "has-tooltip", TRUE, "hexpand", TRUE, "vexpand", TRUE,
                 "overflow", GTK_OVERFLOW_HIDDEN, NULL);
    gtk_widget_add_css_class(GTK_WIDGET(canvas), "view");

    gpointer motion =
        listen(canvas, gtk_event_controller_motion_new(), "motion", G_CALLBACK(on_motion));
    g_signal_connect_swapped(motion, "enter", G_CALLBACK(on_motion), canvas);
    g_signal_connect_swapped(motion, "leave", G_CALLBACK(on_leave), canvas);
    gpointer click = listen(canvas, gtk_gesture_click_new(), "pressed", G_CALLBACK(on_pressed));
    gtk_gesture_single_set_button(click, 0);
    g_signal_connect_swapped(click, "released", G_CALLBACK(on_released), canvas);
    gpointer drag =
        listen(canvas, gtk_gesture_drag_new(), "drag-update", G_CALLBACK(on_drag_update));
    g_signal_connect_swapped(drag, "drag-end", G_CALLBACK(on_drag_end), canvas);
    gpointer pinch = listen(canvas, gtk_gesture_zoom_new(), "begin", G_CALLBACK(on_pinch_begin));
    g_signal_connect_swapped(pinch, "scale-changed", G_CALLBACK(on_pinch), canvas);
    listen(canvas, gtk_event_controller_scroll_new(GTK_EVENT_CONTROLLER_SCROLL_BOTH_AXES), "scroll",
           G_CALLBACK(on_scroll));
    listen(canvas, gtk_event_controller_key_new(), "key-pressed", G_CALLBACK(on_key));

    g_signal_connect(canvas, "notify::has-focus", G_CALLBACK(gtk_widget_queue_draw), NULL);
    g_signal_connect_object(adw_style_manager_get_default(), "notify",
                            G_CALLBACK(gtk_widget_queue_draw), canvas, G_CONNECT_SWAPPED);
}
