// Shapes and text that the drawn views share.
#pragma once

#include "data/presentation/labels.h"
#include "ui/canvas/palette.h"

typedef struct {
    double x, y;
} TtPoint;

typedef struct {
    double x, y, width, height;
} TtBox;

static inline TtPoint tt_box_centre(TtBox box) {
    return (TtPoint){box.x + box.width / 2, box.y + box.height / 2};
}

static inline TtBox tt_box_grow(TtBox box, double by) {
    return (TtBox){box.x - by, box.y - by, box.width + 2 * by, box.height + 2 * by};
}

static inline gboolean tt_box_contains(TtBox box, double x, double y) {
    return x >= box.x && x < box.x + box.width && y >= box.y && y < box.y + box.height;
}

static inline gboolean tt_box_overlaps(TtBox a, TtBox b) {
    return a.x <= b.x + b.width && b.x <= a.x + a.width && a.y <= b.y + b.height &&
           b.y <= a.y + a.height;
}

void tt_paint_colour(cairo_t *cr, GdkRGBA colour);

// Starts a new path.
void tt_paint_rounded(cairo_t *cr, TtBox box, double radius);

void tt_paint_fill(cairo_t *cr, TtBox box, double radius, GdkRGBA colour);
void tt_paint_outline(cairo_t *cr, TtBox box, double radius, double width, GdkRGBA colour);

// The widget's font with its size in pixels, for use away from the widget.
PangoFontDescription *tt_paint_font(GtkWidget *widget);

// A layout in the widget's font, a little smaller, with digits of equal width.
PangoLayout *tt_paint_small_layout(GtkWidget *widget);

// Draws one line. `align` is 0, 0.5 or 1 for text that starts, is centred or ends at `at.x`;
// `at.y` is the middle of the line.
void tt_paint_text(cairo_t *cr, PangoLayout *layout, const char *text, TtPoint at, double align);

// A box of a flame graph or a timeline.
void tt_paint_block(cairo_t *cr, TtBox box, const TtPalette *palette, GdkRGBA fill,
                    gboolean selected);

// The label of a function that fits in a box; NULL if nothing legible does.
char *tt_paint_fit_label(PangoLayout *layout, TtBox box, TtLabels *labels, TtId function);

// Its name, unless that is NULL or too wide, and at the right a figure if there is room for both.
void tt_paint_block_label(cairo_t *cr, PangoLayout *layout, TtBox box, const char *name,
                          const char *figure);

enum { TT_PAINT_NARROWEST_LABELLED = 32 };

// The size of `text`, which stays set on the layout.
TtPoint tt_paint_measure(PangoLayout *layout, const char *text);

// The least of 1, 2 and 5 times a power of ten that is at least `least`.
double tt_paint_round_step(double least);
