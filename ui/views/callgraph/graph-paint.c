#include "ui/views/callgraph/graph-paint.h"

#include "ui/presentation/describe.h"

#include <cairo-svg.h>
#include <math.h>

enum { RADIUS = 8, TOP_PADDING = 5, ARROW_LENGTH = 10, WRAP_EMS = 12, LABEL_PADDING = 5 };

// Below this many pixels to the em, text is a smudge that is not worth its cost.
#define LEAST_EM 3.5

typedef struct {
    const TtGraphModel *model;
    cairo_t *cr;
    const TtPalette *palette;
    const TtGraphHighlights *marks;
    PangoLayout *title, *small;
    TtBox visible;
    double pixel; // In the model's units.
    gboolean legible;
} Painter;

static double em(const TtGraphModel *model) {
    return (double)pango_font_description_get_size(model->font) / PANGO_SCALE;
}

// Without hinting, text takes the same room at every zoom and on every thread.
static PangoLayout *new_layout(const TtGraphModel *model, double scale, PangoWeight weight) {
    PangoContext *context = pango_font_map_create_context(pango_cairo_font_map_get_default());
    cairo_font_options_t *options = cairo_font_options_create();
    cairo_font_options_set_hint_metrics(options, CAIRO_HINT_METRICS_OFF);
    cairo_font_options_set_hint_style(options, CAIRO_HINT_STYLE_NONE);
    cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
    pango_cairo_context_set_font_options(context, options);
    cairo_font_options_destroy(options);
    pango_context_set_round_glyph_positions(context, FALSE);

    PangoLayout *layout = pango_layout_new(context);
    g_object_unref(context);
    g_autoptr(PangoFontDescription) font = pango_font_description_copy(model->font);
    pango_font_description_set_absolute_size(font, em(model) * scale * PANGO_SCALE);
    pango_font_description_set_weight(font, weight);
    pango_layout_set_font_description(layout, font);
    pango_layout_set_alignment(layout, PANGO_ALIGN_CENTER);
    return layout;
}

static PangoLayout *new_title_layout(const TtGraphModel *model) {
    PangoLayout *layout = new_layout(model, 0.93, PANGO_WEIGHT_BOLD);
    g_autoptr(PangoAttrList) attributes = pango_attr_list_new();
    pango_attr_list_insert(attributes, pango_attr_insert_hyphens_new(FALSE));
    pango_layout_set_attributes(layout, attributes);
    pango_layout_set_width(layout, (int)(WRAP_EMS * em(model)) * PANGO_SCALE);
    pango_layout_set_wrap(layout, PANGO_WRAP_WORD_CHAR);
    return layout;
}

static PangoLayout *new_small_layout(const TtGraphModel *model) {
    return new_layout(model, 0.82, PANGO_WEIGHT_NORMAL);
}

static TtPoint set_title(PangoLayout *layout, const TtGraphNode *node) {
    g_autofree char *breakable = tt_describe_breakable(node->title);
    return tt_paint_measure(layout, breakable);
}

void tt_graph_model_measure(TtGraphModel *model) {
    g_autoptr(PangoLayout) title = new_title_layout(model), small = new_small_layout(model);
    for (guint i = 0; i < model->nodes->len; i++) {
        TtGraphNode *node = tt_graph_model_node(model, i);
        TtPoint name = node->kind == TT_PRUNED_FUNCTION ? set_title(title, node)
                                                        : tt_paint_measure(small, node->title);
        TtPoint figures = node->figures ? tt_paint_measure(small, node->figures) : (TtPoint){0, 0};
        node->box.width = fmax(name.x, figures.x) + 2 * TT_GRAPH_PADDING;
        node->box.height = name.y + figures.y + 2 * TOP_PADDING;
    }
    for (guint i = 0; i < model->edges->len; i++) {
        TtGraphEdge *edge = tt_graph_model_edge(model, i);
        TtPoint size = tt_paint_measure(small, edge->label ? edge->label : "");
        edge->label_box = (TtBox){0, 0, size.x + 2 * LABEL_PADDING, size.y + 4};
    }
}

static GdkRGBA node_fill(const TtGraphModel *model, const TtPalette *palette,
                         const TtGraphNode *node) {
    if (node->kind != TT_PRUNED_FUNCTION)
        return palette->background;
    return model->differential ? tt_palette_change(palette, node->heat)
                               : tt_palette_heat(palette, node->heat);
}

// Draws the layout's text centred on `x`, and returns the top of the next line.
static double show_centred(cairo_t *cr, PangoLayout *layout, double x, double top) {
    PangoRectangle extent;
    pango_layout_get_pixel_extents(layout, NULL, &extent);
    cairo_move_to(cr, x - extent.x - extent.width / 2.0, top);
    pango_cairo_show_layout(cr, layout);
    return top + extent.height;
}

static void paint_node_text(const Painter *p, const TtGraphNode *node, TtBox box) {
    double x = tt_box_centre(box).x, top = box.y + TOP_PADDING;
    if (node->kind == TT_PRUNED_FUNCTION) {
        set_title(p->title, node);
        tt_paint_colour(p->cr, p->palette->text);
        top = show_centred(p->cr, p->title, x, top);
    } else {
        pango_layout_set_text(p->small, node->title, -1);
        tt_paint_colour(p->cr, node->dashed ? p->palette->accent : p->palette->text);
        top = show_centred(p->cr, p->small, x, top);
    }
    if (node->figures) {
        pango_layout_set_text(p->small, node->figures, -1);
        tt_paint_colour(p->cr, p->palette->text);
        show_centred(p->cr, p->small, x, top);
    }
}

static void paint_node(const Painter *p, guint index) {
    const TtGraphNode *node = tt_graph_model_node(p->model, index);
    const TtPalette *palette = p->palette;
    TtBox box = node->box;
    if (p->marks->shifts) {
        box.x += p->marks->shifts[index].x;
        box.y += p->marks->shifts[index].y;
    }
    if (!tt_box_overlaps(tt_box_grow(box, RADIUS), p->visible))
        return;
    GdkRGBA fill = node->found ? tt_palette_match(palette) : node_fill(p->model, palette, node);
    GdkRGBA border = tt_palette_mix(fill, palette->text, palette->high_contrast ? 0.9 : 0.28);
    double radius = node->kind == TT_PRUNED_FUNCTION ? RADIUS : box.height / 2;
    if (index == p->marks->hovered)
        fill = tt_palette_mix(fill, palette->text, 0.07);
    if (node->recursive) {
        // A second card behind the first: the function is on the stack more than once.
        TtBox behind = {box.x - 4, box.y + 4, box.width, box.height};
        tt_paint_fill(p->cr, behind, radius, fill);
        tt_paint_outline(p->cr, behind, radius, 1, border);
    }
    tt_paint_fill(p->cr, box, radius, fill);
    cairo_set_dash(p->cr, (double[]){4, 3}, node->dashed ? 2 : 0, 0);
    tt_paint_outline(p->cr, box, radius, 1, node->dashed ? palette->line : border);
    cairo_set_dash(p->cr, NULL, 0, 0);
    if (index == p->marks->selected)
        tt_paint_outline(p->cr, tt_box_grow(box, 1.5), radius + 1, fmax(3, 2 * p->pixel),
                         palette->accent);
    if (index == p->marks->cursor)
        tt_paint_outline(p->cr, tt_box_grow(box, 5), radius + 4, fmax(2, 2 * p->pixel),
                         palette->text);
    if (p->legible)
        paint_node_text(p, node, box);
}

static void trace_curve(cairo_t *cr, const GArray *curve) {
    const TtPoint *at = &g_array_index(curve, TtPoint, 0);
    cairo_move_to(cr, at[0].x, at[0].y);
    for (guint i = 1; i + 2 < curve->len; i += 3)
        cairo_curve_to(cr, at[i].x, at[i].y, at[i + 1].x, at[i + 1].y, at[i + 2].x, at[i + 2].y);
}

// dot ends a curve short of its node, to leave room for this.
static void paint_arrowhead(cairo_t *cr, const GArray *curve, double width) {
    TtPoint end = g_array_index(curve, TtPoint, curve->len - 1), before = end;
    for (guint i = curve->len - 1; i > 0 && hypot(end.x - before.x, end.y - before.y) < 0.1; i--)
        before = g_array_index(curve, TtPoint, i - 1);
    double half = 3.2 + width * 0.6;
    cairo_save(cr);
    cairo_translate(cr, end.x, end.y);
    cairo_rotate(cr, atan2(end.y - before.y, end.x - before.x));
    cairo_move_to(cr, ARROW_LENGTH, 0);
    cairo_line_to(cr, -1, half);
    cairo_line_to(cr, -1, -half);
    cairo_fill(cr);
    cairo_restore(cr);
}

static gboolean touches(const TtGraphEdge *edge, guint node) {
    return edge->from == node || edge->to == node;
}

static gboolean is_lit(const Painter *p, const TtGraphEdge *edge) {
    return touches(edge, p->marks->hovered) || touches(edge, p->marks->cursor);
}

static GdkRGBA faded(const Painter *p, GdkRGBA colour) {
    return tt_palette_mix(colour, p->palette->background, p->marks->fade);
}

static void paint_edge(const Painter *p, const TtGraphEdge *edge) {
    double width = fmax(1.1 + (edge->dashed ? 1 : 4.5) * sqrt(edge->weight), 0.7 * p->pixel);
    GdkRGBA colour = p->palette->line;
    if (is_lit(p, edge))
        colour = p->palette->accent;
    else if (edge->change != 0)
        colour = tt_palette_mix(tt_palette_change(p->palette, edge->change < 0 ? -1 : 1),
                                p->palette->text, 0.2);
    tt_paint_colour(p->cr, faded(p, colour));
    cairo_set_line_width(p->cr, width);
    cairo_set_dash(p->cr, (double[]){4, 3}, edge->dashed ? 2 : 0, 0);
    trace_curve(p->cr, edge->curve);
    cairo_stroke(p->cr);
    cairo_set_dash(p->cr, NULL, 0, 0);
    paint_arrowhead(p->cr, edge->curve, width);
}

static void paint_label(const Painter *p, const TtGraphEdge *edge) {
    if (!edge->label || !tt_box_overlaps(edge->label_box, p->visible))
        return;
    TtPoint size = tt_paint_measure(p->small, edge->label), at = tt_box_centre(edge->label_box);
    GdkRGBA backing = p->palette->background;
    backing.alpha = 0.8F;
    tt_paint_fill(p->cr, (TtBox){at.x - size.x / 2, at.y - size.y / 2 + 1, size.x, size.y - 2}, 3,
                  backing);
    tt_paint_colour(p->cr, faded(p, is_lit(p, edge) ? p->palette->accent : p->palette->dim));
    show_centred(p->cr, p->small, at.x, at.y - size.y / 2);
}

static double pixel_size(cairo_t *cr) {
    double x = 1, y = 0;
    cairo_device_to_user_distance(cr, &x, &y);
    return x;
}

void tt_graph_model_paint(const TtGraphModel *model, cairo_t *cr, const TtPalette *palette,
                          const TtGraphHighlights *marks) {
    g_autoptr(PangoLayout) title = new_title_layout(model), small = new_small_layout(model);
    double left, top, right, bottom, pixel = pixel_size(cr);
    cairo_clip_extents(cr, &left, &top, &right, &bottom);
    Painter p = {model,
                 cr,
                 palette,
                 marks,
                 title,
                 small,
                 {left, top, right - left, bottom - top},
                 pixel,
                 em(model) / pixel >= LEAST_EM};
    cairo_new_path(cr);
    for (int lit = FALSE; lit <= TRUE; lit++)
        for (guint i = 0; i < model->edges->len; i++)
            if (is_lit(&p, tt_graph_model_edge(model, i)) == lit)
                paint_edge(&p, tt_graph_model_edge(model, i));
    for (guint i = 0; p.legible && i < model->edges->len; i++)
        paint_label(&p, tt_graph_model_edge(model, i));
    for (guint i = 0; i < model->nodes->len; i++)
        paint_node(&p, i);
}

void tt_graph_model_sketch(const TtGraphModel *model, cairo_t *cr, const TtPalette *palette,
                           guint selected) {
    double pixel = pixel_size(cr);
    for (guint i = 0; i < model->edges->len; i++)
        trace_curve(cr, tt_graph_model_edge(model, i)->curve);
    tt_paint_colour(cr, tt_palette_mix(palette->grid, palette->line, 0.4));
    cairo_set_line_width(cr, 0.6 * pixel);
    cairo_stroke(cr);
    for (guint i = 0; i < model->nodes->len; i++) {
        const TtGraphNode *node = tt_graph_model_node(model, i);
        GdkRGBA fill = tt_palette_mix(node_fill(model, palette, node), palette->text, 0.15);
        tt_paint_fill(cr, tt_box_grow(node->box, pixel / 2), 0,
                      i == selected ? palette->accent : fill);
    }
}

static cairo_status_t append_bytes(void *bytes, const unsigned char *data, unsigned length) {
    g_byte_array_append(bytes, data, length);
    return CAIRO_STATUS_SUCCESS;
}

static TtPoint page_size(const TtGraphModel *model) {
    return (TtPoint){model->size.x + 2 * TT_GRAPH_MARGIN, model->size.y + 2 * TT_GRAPH_MARGIN};
}

static void paint_page(const TtGraphModel *model, cairo_surface_t *surface, double scale) {
    TtPalette palette = tt_palette_for_paper();
    cairo_t *cr = cairo_create(surface);
    tt_paint_colour(cr, palette.background);
    cairo_paint(cr);
    cairo_scale(cr, scale, scale);
    cairo_translate(cr, TT_GRAPH_MARGIN, TT_GRAPH_MARGIN);
    tt_graph_model_paint(
        model, cr, &palette,
        &(TtGraphHighlights){.selected = model->centre, .cursor = TT_NO_ID, .hovered = TT_NO_ID});
    cairo_destroy(cr);
}

static GBytes *finish_page(cairo_surface_t *surface, cairo_status_t status, GByteArray *bytes,
                           GError **error) {
    cairo_surface_destroy(surface);
    g_autoptr(GBytes) content = g_byte_array_free_to_bytes(bytes);
    if (status == CAIRO_STATUS_SUCCESS)
        return g_steal_pointer(&content);
    g_set_error_literal(error, G_IO_ERROR, G_IO_ERROR_FAILED, cairo_status_to_string(status));
    return NULL;
}

GBytes *tt_graph_model_to_svg(const TtGraphModel *model, GError **error) {
    GByteArray *bytes = g_byte_array_new();
    TtPoint size = page_size(model);
    cairo_surface_t *surface =
        cairo_svg_surface_create_for_stream(append_bytes, bytes, size.x, size.y);
    paint_page(model, surface, 1);
    cairo_surface_finish(surface);
    return finish_page(surface, cairo_surface_status(surface), bytes, error);
}

GBytes *tt_graph_model_to_png(const TtGraphModel *model, GError **error) {
    // Twice the size on screen, as far as cairo's longest side and a sane amount of memory allow.
    const double longest_side = 32000, most_pixels = 64e6;
    TtPoint size = page_size(model);
    double scale =
        fmin(2, fmin(longest_side / fmax(size.x, size.y), sqrt(most_pixels / (size.x * size.y))));
    cairo_surface_t *surface = cairo_image_surface_create(
        CAIRO_FORMAT_RGB24, (int)ceil(size.x * scale), (int)ceil(size.y * scale));
    paint_page(model, surface, scale);
    GByteArray *bytes = g_byte_array_new();
    return finish_page(surface, cairo_surface_write_to_png_stream(surface, append_bytes, bytes),
                       bytes, error);
}
