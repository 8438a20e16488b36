#include "ui/widgets/name-label.h"

#include "ui/presentation/elide.h"

struct _TtNameLabel {
    GtkWidget parent;
    char *text;
};

G_DEFINE_FINAL_TYPE(TtNameLabel, tt_name_label, GTK_TYPE_WIDGET)

void tt_name_label_set_text(TtNameLabel *self, const char *text) {
    if (g_strcmp0(text, self->text) == 0)
        return;
    g_free(self->text);
    self->text = g_strdup(text);
    gtk_accessible_update_property(GTK_ACCESSIBLE(self), GTK_ACCESSIBLE_PROPERTY_LABEL, text, -1);
    gtk_widget_queue_resize(GTK_WIDGET(self));
}

static PangoLayout *lay_out(GtkWidget *widget, int *width, int *height) {
    PangoLayout *layout = gtk_widget_create_pango_layout(widget, TT_NAME_LABEL(widget)->text);
    pango_layout_set_single_paragraph_mode(layout, TRUE);
    pango_layout_get_pixel_size(layout, width, height);
    return layout;
}

static void measure(GtkWidget *widget, GtkOrientation orientation, int for_size, int *minimum,
                    int *natural, int *minimum_baseline, int *natural_baseline) {
    int width, height;
    g_object_unref(lay_out(widget, &width, &height));
    *natural = orientation == GTK_ORIENTATION_HORIZONTAL ? width : height;
    *minimum = MIN(*natural, height);
}

static void draw(GtkWidget *widget, GtkSnapshot *snapshot) {
    int width;
    g_autoptr(PangoLayout) layout = lay_out(widget, &width, NULL);
    if (width > gtk_widget_get_width(widget))
        tt_elide_name(layout, gtk_widget_get_width(widget));
    GdkRGBA color;
    gtk_style_context_get_color(gtk_widget_get_style_context(widget), &color);
    gtk_snapshot_append_layout(snapshot, layout, &color);
}

static void finalize(GObject *object) {
    g_free(TT_NAME_LABEL(object)->text);
    G_OBJECT_CLASS(tt_name_label_parent_class)->finalize(object);
}

static void tt_name_label_class_init(TtNameLabelClass *class) {
    G_OBJECT_CLASS(class)->finalize = finalize;
    GTK_WIDGET_CLASS(class)->measure = measure;
    GTK_WIDGET_CLASS(class)->snapshot = draw;
    gtk_widget_class_set_accessible_role(GTK_WIDGET_CLASS(class), GTK_ACCESSIBLE_ROLE_LABEL);
}

static void tt_name_label_init(TtNameLabel *self) {}
