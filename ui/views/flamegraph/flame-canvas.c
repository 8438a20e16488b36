#include "ui/views/flamegraph/flame-canvas.h"

#include "data/analysis/calltree/flame-layout.h"

#include <glib/gi18n.h>
#include <math.h>

enum { MARGIN = 16 };

// Levels count from the bar of the total, which is level 0; a box's level is its row plus one.
struct _TtFlameCanvas {
    TtCanvas parent;
    TtFlamePicture *picture;
    TtFlame *flame;
    TtLabels *labelled; // The functions of the boxes that are wide enough for a label.
    GHashTable *labels; // Of the flame's boxes that have been drawn; fitting one is slow.
    GtkAdjustment *scroll;
    TtId zoom, cursor, hovered; // Nodes.
    TtId selected;              // A function.
    int level_height;
    double zoom_debt;  // Small turns of a touchpad add up to one step.
    gboolean keyboard; // The cursor is shown.
    gboolean sized;
    gboolean reveals; // The first size is to bring the selection into sight.
};

G_DEFINE_FINAL_TYPE(TtFlameCanvas, tt_flame_canvas, TT_TYPE_CANVAS)

static const TtCallNode *node_of(TtFlameCanvas *self, TtId node) {
    return tt_call_tree_node(self->picture->tree, node);
}

// Flames rise from the bottom; the inverted form hangs from the top.
static gboolean hangs(TtFlameCanvas *self) {
    return self->picture->tree->direction == TT_CALL_TREE_BOTTOM_UP;
}

static double inner_width(TtFlameCanvas *self) {
    return fmax(tt_canvas_bounds(TT_CANVAS(self)).width - 2 * MARGIN, 1);
}

static double least_width(TtFlameCanvas *self) {
    return 1 / inner_width(self);
}

// How far the view has scrolled away from the total.
static double scrolled(TtFlameCanvas *self) {
    double value = gtk_adjustment_get_value(self->scroll);
    return hangs(self) ? value
                       : gtk_adjustment_get_upper(self->scroll) -
                             gtk_adjustment_get_page_size(self->scroll) - value;
}

static void scroll_to(TtFlameCanvas *self, double distance) {
    double page = tt_canvas_bounds(TT_CANVAS(self)).height;
    double whole = fmax((self->flame->rows + 1.0) * self->level_height + 2 * MARGIN, page);
    gtk_adjustment_configure(self->scroll, hangs(self) ? distance : whole - page - distance, 0,
                             whole, self->level_height, page * 0.9, page);
}

static TtBox place(TtFlameCanvas *self, guint level, double start, double width) {
    double near = round(MARGIN + (double)level * self->level_height - scrolled(self));
    double y =
        hangs(self) ? near : tt_canvas_bounds(TT_CANVAS(self)).height - near - self->level_height;
    double left = round(start * inner_width(self));
    return (TtBox){MARGIN + left, y, round((start + width) * inner_width(self)) - left,
                   self->level_height};
}

static TtBox place_box(TtFlameCanvas *self, const TtFlameBox *box) {
    return place(self, box->row + 1, box->start, box->width);
}

static double level_at(TtFlameCanvas *self, double y) {
    double near = hangs(self) ? y : tt_canvas_bounds(TT_CANVAS(self)).height - y;
    return floor((near + scrolled(self) - MARGIN) / self->level_height);
}

static const TtFlameBox *box_number(TtFlameCanvas *self, guint index) {
    return &g_array_index(self->flame->boxes, TtFlameBox, index);
}

// The range of boxes in the rows that are in sight.
static void boxes_in_sight(TtFlameCanvas *self, guint *first, guint *end) {
    double a = level_at(self, 0), b = level_at(self, tt_canvas_bounds(TT_CANVAS(self)).height);
    *first = tt_flame_row_start(self->flame, (guint32)fmax(fmin(a, b) - 1, 0));
    *end = tt_flame_row_start(self->flame, (guint32)fmax(fmax(a, b), 0));
}

// NULL for the total, and for a node that is too narrow or beside the zoom.
static const TtFlameBox *box_of(TtFlameCanvas *self, TtId node) {
    if (node == TT_NO_ID)
        return NULL;
    guint32 row = node_of(self, node)->depth;
    guint end = tt_flame_row_start(self->flame, row + 1);
    for (guint i = tt_flame_row_start(self->flame, row); i < end; i++)
        if (box_number(self, i)->node == node)
            return box_number(self, i);
    return NULL;
}

// Whether anything is at `point`; for the total, `*node` is TT_NO_ID.
static gboolean hit(TtFlameCanvas *self, TtPoint point, TtId *node) {
    *node = TT_NO_ID;
    if (!self->flame)
        return FALSE;
    double level = level_at(self, point.y), x = (point.x - MARGIN) / inner_width(self);
    if (level < 0 || x < 0 || x >= 1)
        return FALSE;
    const TtFlameBox *box = level > 0 ? tt_flame_hit(self->flame, (guint32)level - 1, x) : NULL;
    if (box)
        *node = box->node;
    return box || level == 0;
}

// Makes the children that the tree left for later, of the boxes that are wide enough to
// show them. It stops after a few milliseconds; a zoom carries on from there.
static gboolean expand_pending(TtFlameCanvas *self, gint64 deadline) {
    gboolean expanded = FALSE;
    for (guint i = 0; i < self->flame->boxes->len && g_get_monotonic_time() < deadline; i++) {
        const TtFlameBox *box = box_number(self, i);
        if (node_of(self, box->node)->pending && box->width * inner_width(self) >= 2) {
            tt_call_tree_expand(self->picture->tree, box->node);
            expanded = TRUE;
        }
    }
    return expanded;
}

static void gather_labelled(TtFlameCanvas *self) {
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(TtId));
    for (guint i = 0; i < self->flame->boxes->len; i++)
        if (box_number(self, i)->width * inner_width(self) >= TT_PAINT_NARROWEST_LABELLED - 1)
            g_array_append_val(ids, box_number(self, i)->function);
    g_hash_table_remove_all(self->labels);
    g_clear_pointer(&self->labelled, tt_labels_free);
    self->labelled =
        tt_labels_new(self->picture->tree->session, (TtIds){(const TtId *)ids->data, ids->len});
}

// The work is in proportion to the boxes that are wide enough to see, not to the tree.
static void lay_out(TtFlameCanvas *self, double distance) {
    g_autoptr(PangoLayout) layout = tt_paint_small_layout(GTK_WIDGET(self));
    self->level_height = (int)tt_paint_measure(layout, "Ag").y + 7;
    gint64 deadline = g_get_monotonic_time() + 25 * G_TIME_SPAN_MILLISECOND;
    do {
        g_clear_pointer(&self->flame, tt_flame_free);
        self->flame = tt_flame_new(self->picture->tree, self->zoom, least_width(self), NULL, NULL);
    } while (!self->picture->changes && expand_pending(self, deadline));
    gather_labelled(self);
    scroll_to(self, distance);
    tt_canvas_changed(TT_CANVAS(self));
}

static void reveal_node(TtFlameCanvas *self, TtId node) {
    double level = node == TT_NO_ID ? 0 : node_of(self, node)->depth + 1.0;
    double near = level * self->level_height, far = near + self->level_height + 2 * MARGIN;
    scroll_to(self,
              fmin(near, fmax(scrolled(self), far - tt_canvas_bounds(TT_CANVAS(self)).height)));
}

static TtBox without_gaps(TtBox box) {
    return (TtBox){box.x, box.y, box.width > 2 ? box.width - 1 : box.width, box.height - 1};
}

static void draw_box(TtFlameCanvas *self, cairo_t *cr, const TtPalette *palette,
                     PangoLayout *layout, const TtFlameBox *box) {
    TtBox shape = without_gaps(place_box(self, box));
    gboolean leads_to_zoom = self->zoom != TT_NO_ID && box->row < node_of(self, self->zoom)->depth;
    GdkRGBA fill = tt_flame_picture_fill(self->picture, palette, box->node, leads_to_zoom);
    if (box->node == self->hovered)
        fill = tt_palette_mix(fill, palette->text, 0.12);
    tt_paint_block(cr, shape, palette, fill, box->function == self->selected);
    if (shape.width < TT_PAINT_NARROWEST_LABELLED)
        return;
    gpointer name;
    if (!g_hash_table_lookup_extended(self->labels, box, NULL, &name)) {
        name = tt_paint_fit_label(layout, shape, self->labelled, box->function);
        g_hash_table_insert(self->labels, (gpointer)box, name);
    }
    g_autofree char *figure = tt_flame_picture_figure(self->picture, box->node);
    tt_paint_colour(cr, palette->text);
    tt_paint_block_label(cr, layout, shape, name, figure);
}

// The children that are too narrow to draw share one grey box, or their time would pass for their
// parent's own.
static void draw_slivers(TtFlameCanvas *self, cairo_t *cr, const TtPalette *palette,
                         PangoLayout *layout, TtId parent, double start) {
    const TtCallTree *tree = self->picture->tree;
    const TtCallNode *node = parent != TT_NO_ID ? node_of(self, parent) : NULL;
    TtCallNodes children = tt_call_tree_children(tree, parent);
    double whole = (double)self->flame->total;
    double end = start + (double)(node ? node->tree - node->func : tree->total) / whole;
    for (TtId id = children.first; id < children.first + children.count &&
                                   (double)node_of(self, id)->tree >= least_width(self) * whole;
         id++)
        start += (double)node_of(self, id)->tree / whole;
    if (!((end - start) * inner_width(self) >= 1.5))
        return;
    TtBox shape = without_gaps(place(self, node ? node->depth + 2 : 1, start, end - start));
    tt_paint_block(cr, shape, palette, palette->grid, FALSE);
    tt_paint_colour(cr, palette->dim);
    if (shape.width > 4 * TT_PAINT_NARROWEST_LABELLED)
        tt_paint_block_label(cr, layout, shape, _("Many small ones"), "");
}

static TtBox place_node(TtFlameCanvas *self, TtId node) {
    const TtFlameBox *box = box_of(self, node);
    return box ? place_box(self, box) : place(self, 0, 0, 1);
}

static void draw(TtCanvas *canvas, cairo_t *cr, const TtPalette *palette) {
    TtFlameCanvas *self = TT_FLAME_CANVAS(canvas);
    if (!self->flame)
        return;
    g_autoptr(PangoLayout) layout = tt_paint_small_layout(GTK_WIDGET(self));
    g_autofree char *total = tt_flame_picture_total(self->picture);
    TtBox base = without_gaps(place(self, 0, 0, 1));
    if (tt_box_overlaps(base, tt_canvas_bounds(canvas))) {
        tt_paint_fill(cr, base, 3, tt_palette_mix(palette->background, palette->text, 0.12));
        tt_paint_colour(cr, palette->text);
        tt_paint_block_label(cr, layout, base, _("Total"), total);
    }
    guint first, end;
    boxes_in_sight(self, &first, &end);
    if (self->zoom == TT_NO_ID)
        draw_slivers(self, cr, palette, layout, TT_NO_ID, 0);
    for (guint i = first; i < end; i++) {
        const TtFlameBox *box = box_number(self, i);
        draw_box(self, cr, palette, layout, box);
        if (self->zoom == TT_NO_ID || box->row >= node_of(self, self->zoom)->depth)
            draw_slivers(self, cr, palette, layout, box->node, box->start);
    }
    if (self->keyboard && gtk_widget_is_focus(GTK_WIDGET(self)))
        tt_paint_outline(cr, tt_box_grow(without_gaps(place_node(self, self->cursor)), 2), 5, 2,
                         palette->text);
}

static char *describe(TtCanvas *canvas, TtPoint point) {
    TtId node;
    return hit(TT_FLAME_CANVAS(canvas), point, &node)
               ? tt_flame_picture_describe(TT_FLAME_CANVAS(canvas)->picture, node)
               : NULL;
}

static void expose(TtCanvas *canvas) {
    TtFlameCanvas *self = TT_FLAME_CANVAS(canvas);
    if (!self->flame)
        return;
    guint first, end;
    boxes_in_sight(self, &first, &end);
    for (guint i = first; i < end; i++) {
        TtBox shape = place_box(self, box_number(self, i));
        if (shape.width < TT_PAINT_NARROWEST_LABELLED)
            continue;
        g_autofree char *text = tt_flame_picture_describe(self->picture, box_number(self, i)->node);
        if (!tt_canvas_expose(canvas, shape, text))
            break;
    }
}

static void hover(TtCanvas *canvas, TtPoint point) {
    TtFlameCanvas *self = TT_FLAME_CANVAS(canvas);
    TtId node;
    gtk_widget_set_cursor_from_name(GTK_WIDGET(self), hit(self, point, &node) ? "pointer" : NULL);
    if (node != self->hovered)
        gtk_widget_queue_draw(GTK_WIDGET(self));
    self->hovered = node;
}

void tt_flame_canvas_set_zoom(TtFlameCanvas *self, TtId node) {
    self->zoom = node;
    self->hovered = TT_NO_ID;
    lay_out(self, scrolled(self));
    if (!box_of(self, self->cursor))
        self->cursor = node;
    reveal_node(self, node);
    g_signal_emit_by_name(self, "zoomed");
}

static void activate(TtFlameCanvas *self, TtId node) {
    self->cursor = node;
    tt_flame_canvas_set_zoom(self, node);
    g_signal_emit_by_name(self, "activated", node);
}

static void click(TtCanvas *canvas, TtPoint point, guint button, int presses) {
    TtFlameCanvas *self = TT_FLAME_CANVAS(canvas);
    TtId node;
    self->keyboard = FALSE;
    if (!hit(self, point, &node) || presses > 1)
        return;
    if (button == GDK_BUTTON_PRIMARY)
        activate(self, node);
    else if (button == GDK_BUTTON_SECONDARY)
        g_signal_emit_by_name(self, "menu", node, point.x, point.y);
}

// One level in, toward the pointer or along the widest child, or one level out.
static void zoom(TtCanvas *canvas, TtPoint about, double factor) {
    TtFlameCanvas *self = TT_FLAME_CANVAS(canvas);
    self->zoom_debt *= factor;
    if (!self->flame || fabs(log(self->zoom_debt)) < log(TT_ZOOM_STEP) * 0.99)
        return;
    gboolean in = self->zoom_debt > 1;
    self->zoom_debt = 1;
    if (!in) {
        if (self->zoom != TT_NO_ID)
            tt_flame_canvas_set_zoom(self, node_of(self, self->zoom)->parent);
        return;
    }
    guint32 row = self->zoom == TT_NO_ID ? 0 : node_of(self, self->zoom)->depth + 1;
    const TtFlameBox *box = tt_flame_hit(self->flame, row, (about.x - MARGIN) / inner_width(self));
    if (box)
        tt_flame_canvas_set_zoom(self, box->node);
}

static gboolean scroll(TtCanvas *canvas, TtPoint pixels) {
    GtkAdjustment *range = TT_FLAME_CANVAS(canvas)->scroll;
    gtk_adjustment_set_value(range, gtk_adjustment_get_value(range) + pixels.y);
    return TRUE;
}

static void drag(TtCanvas *canvas, TtPoint start, TtPoint point, TtPoint step) {
    scroll(canvas, (TtPoint){0, -step.y});
}

// The node that an arrow key leads to from the cursor.
static TtId walk(TtFlameCanvas *self, TtPoint way) {
    const TtFlameBox *box = box_of(self, self->cursor);
    guint32 next_row = box ? box->row + 1 : 0;
    if (way.x != 0) {
        guint beside = box ? (guint)(box - box_number(self, 0) + (int)way.x) : G_MAXUINT;
        gboolean there =
            box && beside < self->flame->boxes->len && box_number(self, beside)->row == box->row;
        return there ? box_number(self, beside)->node : self->cursor;
    }
    if ((way.y > 0) != hangs(self))
        return box ? node_of(self, box->node)->parent : TT_NO_ID;
    const TtFlameBox *widest = NULL;
    guint end = tt_flame_row_start(self->flame, next_row + 1);
    for (guint i = tt_flame_row_start(self->flame, next_row); i < end; i++) {
        const TtFlameBox *child = box_number(self, i);
        if (node_of(self, child->node)->parent == self->cursor &&
            (!widest || child->width > widest->width))
            widest = child;
    }
    return widest ? widest->node : self->cursor;
}

static gboolean key(TtCanvas *canvas, guint pressed, GdkModifierType modifiers) {
    TtFlameCanvas *self = TT_FLAME_CANVAS(canvas);
    TtPoint way = tt_canvas_arrow(pressed);
    if (!self->flame)
        return FALSE;
    TtPoint at = tt_box_centre(place_node(self, self->cursor));
    if (way.x != 0 || way.y != 0) {
        self->keyboard = TRUE;
        self->cursor = walk(self, way);
        reveal_node(self, self->cursor);
        g_autofree char *text = tt_flame_picture_describe(self->picture, self->cursor);
        tt_canvas_announce(canvas, text);
        gtk_widget_queue_draw(GTK_WIDGET(self));
    } else if (pressed == GDK_KEY_Return || pressed == GDK_KEY_space) {
        activate(self, self->cursor);
    } else if (pressed == GDK_KEY_Menu) {
        g_signal_emit_by_name(self, "menu", self->cursor, at.x, at.y);
    } else if (pressed == GDK_KEY_0 || (pressed == GDK_KEY_Escape && self->zoom != TT_NO_ID)) {
        tt_flame_canvas_set_zoom(self, TT_NO_ID);
    } else {
        return FALSE;
    }
    return TRUE;
}

static TtId follow(const TtFlamePicture *from, TtId node, const TtFlamePicture *to) {
    if (node == TT_NO_ID || from->tree == to->tree)
        return node;
    return tt_call_tree_counterpart(to->tree, from->tree, node);
}

// How far to scroll to get past the start-up functions that every path shares.
static double past_trunk(TtFlameCanvas *self) {
    guint rows = 0;
    for (guint i = 0; i < self->flame->boxes->len && box_number(self, i)->row <= rows; i++)
        rows += box_number(self, i)->row == rows && box_number(self, i)->width > 0.95;
    return hangs(self) ? 0 : fmax(rows - 2.0, 0) * self->level_height;
}

void tt_flame_canvas_set_picture(TtFlameCanvas *self, TtFlamePicture *picture,
                                 gboolean keep_place) {
    TtFlamePicture *old = self->picture;
    gboolean keep = keep_place && old && old->tree->direction == picture->tree->direction;
    double distance = keep ? scrolled(self) : 0;
    self->zoom = keep ? follow(old, self->zoom, picture) : TT_NO_ID;
    self->cursor = keep ? follow(old, self->cursor, picture) : TT_NO_ID;
    self->hovered = TT_NO_ID;
    self->picture = picture;
    lay_out(self, distance);
    if (!keep)
        scroll_to(self, past_trunk(self));
    if (!box_of(self, self->cursor))
        self->cursor = self->zoom;
    g_clear_pointer(&old, tt_flame_picture_free);
    g_signal_emit_by_name(self, "zoomed");
}

const TtFlamePicture *tt_flame_canvas_get_picture(TtFlameCanvas *self) {
    return self->picture;
}

// In the inverted form, this is the way to a function that is too narrow to click.
static void zoom_to_root(TtFlameCanvas *self, TtId function) {
    for (TtId root = 0; root < self->picture->tree->root_count; root++)
        if (node_of(self, root)->function == function && node_of(self, root)->tree > 0)
            tt_flame_canvas_set_zoom(self, root);
}

void tt_flame_canvas_select(TtFlameCanvas *self, TtId function, gboolean reveal) {
    self->selected = function;
    gtk_widget_queue_draw(GTK_WIDGET(self));
    self->reveals |= reveal;
    if (!reveal || !self->sized ||
        (self->cursor != TT_NO_ID && node_of(self, self->cursor)->function == function))
        return;
    const TtFlameBox *widest = NULL;
    for (guint i = 0; i < self->flame->boxes->len; i++)
        if (box_number(self, i)->function == function &&
            (!widest || box_number(self, i)->width > widest->width))
            widest = box_number(self, i);
    if (widest) {
        self->cursor = widest->node;
        reveal_node(self, widest->node);
    } else if (hangs(self) && function != TT_NO_ID) {
        zoom_to_root(self, function);
    }
}

// Which boxes there are depends on the width, so a picture that came first has yet to be placed.
static void resized(TtCanvas *canvas) {
    TtFlameCanvas *self = TT_FLAME_CANVAS(canvas);
    gboolean first = !self->sized;
    self->sized = TRUE;
    if (!self->picture)
        return;
    lay_out(self, scrolled(self));
    if (first) {
        scroll_to(self, past_trunk(self));
        tt_flame_canvas_select(self, self->selected, self->reveals);
    }
}

TtId tt_flame_canvas_get_zoom(TtFlameCanvas *self) {
    return self->zoom;
}

GtkAdjustment *tt_flame_canvas_get_adjustment(TtFlameCanvas *self) {
    return self->scroll;
}

static void dispose(GObject *object) {
    TtFlameCanvas *self = TT_FLAME_CANVAS(object);
    g_clear_pointer(&self->flame, tt_flame_free);
    g_clear_pointer(&self->picture, tt_flame_picture_free);
    g_clear_object(&self->scroll);
    g_clear_pointer(&self->labelled, tt_labels_free);
    g_clear_pointer(&self->labels, g_hash_table_unref);
    G_OBJECT_CLASS(tt_flame_canvas_parent_class)->dispose(object);
}

static void tt_flame_canvas_class_init(TtFlameCanvasClass *class) {
    static const TtCanvasBehaviour behaviour = {draw,  resized, expose, describe, hover,
                                                click, drag,    zoom,   scroll,   key};
    TT_CANVAS_CLASS(class)->behaviour = &behaviour;
    G_OBJECT_CLASS(class)->dispose = dispose;
    g_signal_new("zoomed", TT_TYPE_FLAME_CANVAS, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                 G_TYPE_NONE, 0);
}

static void tt_flame_canvas_init(TtFlameCanvas *self) {
    self->zoom = self->cursor = self->hovered = self->selected = TT_NO_ID;
    self->zoom_debt = 1;
    self->labels = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    self->scroll = tt_canvas_new_adjustment(TT_CANVAS(self));
}
