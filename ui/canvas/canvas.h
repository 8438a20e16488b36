// The base of the drawn widgets: painting, pointer, keys, tooltips and accessibility.
//
// Signals for subclasses to emit: "activated" (guint item) and "menu" (guint item, double x, y).
// The canvas itself emits "dropped" when a drag is over.
#pragma once

#include "ui/canvas/paint.h"
#include "ui/canvas/palette.h"

#define TT_TYPE_CANVAS (tt_canvas_get_type())
G_DECLARE_DERIVABLE_TYPE(TtCanvas, tt_canvas, TT, CANVAS, GtkWidget)

// Only `draw` is required. Points are in the widget's pixels.
typedef struct {
    void (*draw)(TtCanvas *canvas, cairo_t *cr, const TtPalette *palette);
    void (*resized)(TtCanvas *canvas);

    // Calls tt_canvas_expose() for each thing on view.
    void (*expose)(TtCanvas *canvas);

    // Plain text about the thing at `point`, or NULL. The first line is a heading.
    char *(*describe)(TtCanvas *canvas, TtPoint point);

    // `point` is far outside the widget once the pointer has left.
    void (*hover)(TtCanvas *canvas, TtPoint point);

    // A press and release that was no drag.
    void (*click)(TtCanvas *canvas, TtPoint point, guint button, int presses);
    void (*drag)(TtCanvas *canvas, TtPoint start, TtPoint point, TtPoint step);
    void (*zoom)(TtCanvas *canvas, TtPoint about, double factor);

    // These return whether they used the event.
    gboolean (*scroll)(TtCanvas *canvas, TtPoint pixels);
    gboolean (*key)(TtCanvas *canvas, guint key, GdkModifierType modifiers);
} TtCanvasBehaviour;

struct _TtCanvasClass {
    GtkWidgetClass parent_class;
    const TtCanvasBehaviour *behaviour;
};

// Repaints, and soon tells assistive technology what is on view.
void tt_canvas_changed(TtCanvas *canvas);

// Makes a drawn thing an accessible object. Returns FALSE when no more are wanted.
gboolean tt_canvas_expose(TtCanvas *canvas, TtBox box, const char *label);

// Tells a screen reader what the keyboard has reached.
void tt_canvas_announce(TtCanvas *canvas, const char *text);

// The keys that were held when a button was last pressed.
GdkModifierType tt_canvas_modifiers(TtCanvas *canvas);

TtBox tt_canvas_bounds(TtCanvas *canvas);

// A new reference to an adjustment that repaints the canvas when it moves.
GtkAdjustment *tt_canvas_new_adjustment(TtCanvas *canvas);

// A unit vector for an arrow key, and zeros for any other.
TtPoint tt_canvas_arrow(guint key);

// Zooms about the middle.
void tt_canvas_zoom(TtCanvas *canvas, double factor);

#define TT_ZOOM_STEP 1.3
