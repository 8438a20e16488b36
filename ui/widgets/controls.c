#include "ui/widgets/controls.h"

#include "data/analysis/findings/hot-path.h"
#include "ui/canvas/paint.h"
#include "ui/util/labels.h"

#include <glib/gi18n.h>

void tt_controls_name(gpointer widget, const char *name, const char *label) {
    if (name)
        gtk_widget_set_name(widget, name);
    gtk_accessible_update_property(widget, GTK_ACCESSIBLE_PROPERTY_LABEL, label, -1);
}

GtkWidget *tt_controls_label(const char *text, const char *style) {
    GtkWidget *label = g_object_new(GTK_TYPE_LABEL, "label", text ? text : "", "xalign", 0.0, NULL);
    if (style)
        gtk_widget_add_css_class(label, style);
    return label;
}

GtkWidget *tt_controls_paragraph(const char *text) {
    GtkWidget *label = tt_controls_label(text, NULL);
    g_object_set(label, "wrap", TRUE, "wrap-mode", PANGO_WRAP_WORD_CHAR, "hexpand", TRUE, NULL);
    return label;
}

static gboolean show_whole_line(GtkLabel *label, int x, int y, gboolean keyboard,
                                GtkTooltip *tooltip) {
    gtk_tooltip_set_text(tooltip, gtk_label_get_text(label));
    return pango_layout_is_ellipsized(gtk_label_get_layout(label));
}

static void offer_whole_lines(GtkWidget *widget) {
    if (GTK_IS_LABEL(widget) && gtk_label_get_ellipsize(GTK_LABEL(widget))) {
        gtk_widget_set_has_tooltip(widget, TRUE);
        g_signal_connect(widget, "query-tooltip", G_CALLBACK(show_whole_line), NULL);
    }
    for (GtkWidget *child = gtk_widget_get_first_child(widget); child;
         child = gtk_widget_get_next_sibling(child))
        offer_whole_lines(child);
}

void tt_controls_complete(GtkWidget *widget) {
    tt_labels_from_tooltips(widget);
    offer_whole_lines(widget);
}

GtkWidget *tt_controls_box(GtkOrientation orientation, int spacing, const char *style, ...) {
    GtkWidget *box = gtk_box_new(orientation, spacing);
    if (style)
        gtk_widget_add_css_class(box, style);
    va_list children;
    va_start(children, style);
    for (GtkWidget *child; (child = va_arg(children, GtkWidget *));)
        gtk_box_append(GTK_BOX(box), child);
    va_end(children);
    return box;
}

// The bar keeps its place, since adjustments change while the canvas is being allocated.
static void show_if_useful(GtkAdjustment *range, GtkWidget *bar) {
    gboolean useful = gtk_adjustment_get_upper(range) - gtk_adjustment_get_lower(range) >
                      gtk_adjustment_get_page_size(range) * 1.0001;
    gtk_widget_set_opacity(bar, useful);
    gtk_widget_set_can_target(bar, useful);
}

void tt_controls_add_scroll_bar(GtkWidget *overlay, GtkOrientation orientation,
                                GtkAdjustment *range) {
    GtkWidget *bar = gtk_scrollbar_new(orientation, range);
    g_object_set(bar, orientation == GTK_ORIENTATION_VERTICAL ? "halign" : "valign", GTK_ALIGN_END,
                 NULL);
    gtk_widget_add_css_class(bar, "view-scroll");
    g_signal_connect_object(range, "changed", G_CALLBACK(show_if_useful), bar, 0);
    show_if_useful(range, bar);
    gtk_overlay_add_overlay(GTK_OVERLAY(overlay), bar);
}

void tt_controls_ensure_selection(TtState *state, gboolean *settled) {
    if (!*settled && tt_state_get_selection(state) == TT_NO_ID) {
        g_autoptr(GArray) top = tt_top_functions(tt_state_get_session(state), 1);
        if (top->len > 0)
            tt_state_select(state, g_array_index(top, TtId, 0));
    }
    *settled |= tt_state_get_selection(state) != TT_NO_ID;
}

static void draw_scale(GtkDrawingArea *area, cairo_t *cr, int width, int height,
                       gpointer differential) {
    TtPalette palette = tt_palette_for_widget(GTK_WIDGET(area));
    TtBox whole = {0, 0, width, height};
    tt_paint_rounded(cr, whole, 4);
    cairo_clip(cr);
    for (int x = 0; x < width; x++) {
        double place = (double)x / (width - 1);
        tt_paint_fill(cr, (TtBox){x, 0, 1, height}, 0,
                      differential ? tt_palette_change(&palette, 2 * place - 1)
                                   : tt_palette_heat(&palette, place));
    }
    tt_paint_outline(cr, whole, 4, 1, palette.grid);
}

GtkWidget *tt_controls_legend(gboolean differential) {
    GtkWidget *scale =
        g_object_new(GTK_TYPE_DRAWING_AREA, "content-width", 56, "content-height", 10, "valign",
                     GTK_ALIGN_CENTER, "accessible-role", GTK_ACCESSIBLE_ROLE_PRESENTATION, NULL);
    gtk_drawing_area_set_draw_func(GTK_DRAWING_AREA(scale), draw_scale,
                                   GINT_TO_POINTER(differential), NULL);
    return tt_controls_box(
        GTK_ORIENTATION_HORIZONTAL, 6, NULL,
        tt_controls_label(differential ? _("Faster") : _("Cold"), "caption"), scale,
        tt_controls_label(differential ? _("Slower") : _("Hot"), "caption"), NULL);
}
