#include "ui/canvas/paint.h"

#include "ui/presentation/elide.h"

#include <math.h>

enum { TEXT_INSET = 5 };

void tt_paint_colour(cairo_t *cr, GdkRGBA colour) {
    gdk_cairo_set_source_rgba(cr, &colour);
}

void tt_paint_rounded(cairo_t *cr, TtBox box, double radius) {
    double r = fmin(radius, fmin(box.width, box.height) / 2);
    double right = box.x + box.width, bottom = box.y + box.height;
    cairo_new_path(cr);
    if (r < 1) {
        cairo_rectangle(cr, box.x, box.y, box.width, box.height);
        return;
    }
    cairo_arc(cr, right - r, box.y + r, r, -G_PI_2, 0);
    cairo_arc(cr, right - r, bottom - r, r, 0, G_PI_2);
    cairo_arc(cr, box.x + r, bottom - r, r, G_PI_2, G_PI);
    cairo_arc(cr, box.x + r, box.y + r, r, G_PI, 3 * G_PI_2);
    cairo_close_path(cr);
}

void tt_paint_fill(cairo_t *cr, TtBox box, double radius, GdkRGBA colour) {
    tt_paint_rounded(cr, box, radius);
    tt_paint_colour(cr, colour);
    cairo_fill(cr);
}

void tt_paint_outline(cairo_t *cr, TtBox box, double radius, double width, GdkRGBA colour) {
    tt_paint_rounded(cr, tt_box_grow(box, -width / 2), radius);
    tt_paint_colour(cr, colour);
    cairo_set_line_width(cr, width);
    cairo_stroke(cr);
}

PangoFontDescription *tt_paint_font(GtkWidget *widget) {
    PangoContext *context = gtk_widget_get_pango_context(widget);
    g_autoptr(PangoFont) font =
        pango_context_load_font(context, pango_context_get_font_description(context));
    return pango_font_describe_with_absolute_size(font);
}

PangoLayout *tt_paint_small_layout(GtkWidget *widget) {
    PangoLayout *layout = gtk_widget_create_pango_layout(widget, NULL);
    g_autoptr(PangoAttrList) attributes = pango_attr_list_new();
    pango_attr_list_insert(attributes, pango_attr_scale_new(0.85));
    pango_attr_list_insert(attributes, pango_attr_font_features_new("tnum"));
    pango_layout_set_attributes(layout, attributes);
    pango_layout_set_single_paragraph_mode(layout, TRUE);
    return layout;
}

TtPoint tt_paint_measure(PangoLayout *layout, const char *text) {
    int width, height;
    pango_layout_set_text(layout, text, -1);
    pango_layout_get_pixel_size(layout, &width, &height);
    return (TtPoint){width, height};
}

void tt_paint_text(cairo_t *cr, PangoLayout *layout, const char *text, TtPoint at, double align) {
    TtPoint size = tt_paint_measure(layout, text);
    cairo_move_to(cr, round(at.x - size.x * align), round(at.y - size.y / 2));
    pango_cairo_show_layout(cr, layout);
}

void tt_paint_block(cairo_t *cr, TtBox box, const TtPalette *palette, GdkRGBA fill,
                    gboolean selected) {
    double radius = box.width > 8 ? 3 : 0;
    gboolean sliver = box.width <= 4;
    tt_paint_fill(cr, box, radius, selected && sliver ? palette->accent : fill);
    if (!sliver && (selected || palette->high_contrast))
        tt_paint_outline(cr, box, radius, selected ? 2 : 1,
                         selected ? palette->accent : palette->line);
}

char *tt_paint_fit_label(PangoLayout *layout, TtBox box, TtLabels *labels, TtId function) {
    return tt_label_unless_cryptic(
        tt_elide_function(layout, labels, function, TT_LABEL_BRIEF, box.width - 2 * TEXT_INSET));
}

void tt_paint_block_label(cairo_t *cr, PangoLayout *layout, TtBox box, const char *name,
                          const char *figure) {
    double room = fmax(box.width - 2 * TEXT_INSET, 0), middle = tt_box_centre(box).y;
    double width = name ? tt_paint_measure(layout, name).x : INFINITY;
    if (width > room)
        return;
    tt_paint_text(cr, layout, name, (TtPoint){box.x + TEXT_INSET, middle}, 0);
    if (room > 100 && width + tt_paint_measure(layout, figure).x + 12 < room)
        tt_paint_text(cr, layout, figure, (TtPoint){box.x + box.width - TEXT_INSET, middle}, 1);
}

double tt_paint_round_step(double least) {
    double power = pow(10, floor(log10(least)));
    double leading = least / power;
    return power * (leading <= 1 ? 1 : leading <= 2 ? 2 : leading <= 5 ? 5 : 10);
}
