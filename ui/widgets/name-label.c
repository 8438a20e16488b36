#include "ui/widgets/name-label.h"

#include "ui/presentation/describe.h"
#include "ui/presentation/elide.h"

struct _TtNameLabel {
    GtkWidget parent;
    char *text;
    TtSession *session; // If it names a function.
    TtId function;
};

G_DEFINE_FINAL_TYPE(TtNameLabel, tt_name_label, GTK_TYPE_WIDGET)

void tt_name_label_set_text(TtNameLabel *self, const char *text) {
    g_clear_pointer(&self->session, tt_session_unref);
    if (g_strcmp0(text, self->text) == 0)
        return;
    g_free(self->text);
    self->text = g_strdup(text);
    gtk_accessible_update_property(GTK_ACCESSIBLE(self), GTK_ACCESSIBLE_PROPERTY_LABEL, text, -1);
    gtk_widget_queue_resize(GTK_WIDGET(self));
}

void tt_name_label_set_function(TtNameLabel *self, const TtSession *session, TtId function) {
    g_autofree char *name = tt_describe_name(session, function);
    tt_name_label_set_text(self, name);
    self->session = tt_session_ref(session);
    self->function = function;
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
    TtNameLabel *self = TT_NAME_LABEL(widget);
    int room = gtk_widget_get_width(widget);
    if (width > room) {
        g_autofree char *label = self->session
                                     ? tt_elide_function(layout, tt_labels_of(self->session),
                                                         self->function, TT_LABEL_BRIEF, room)
                                     : NULL;
        pango_layout_set_text(layout, label ? label : self->text, -1);
        tt_elide_name(layout, room);
    }
    GdkRGBA color;
    gtk_style_context_get_color(gtk_widget_get_style_context(widget), &color);
    gtk_snapshot_append_layout(snapshot, layout, &color);
}

static void finalize(GObject *object) {
    g_free(TT_NAME_LABEL(object)->text);
    g_clear_pointer(&TT_NAME_LABEL(object)->session, tt_session_unref);
    G_OBJECT_CLASS(tt_name_label_parent_class)->finalize(object);
}

static void tt_name_label_class_init(TtNameLabelClass *class) {
    G_OBJECT_CLASS(class)->finalize = finalize;
    GTK_WIDGET_CLASS(class)->measure = measure;
    GTK_WIDGET_CLASS(class)->snapshot = draw;
    gtk_widget_class_set_accessible_role(GTK_WIDGET_CLASS(class), GTK_ACCESSIBLE_ROLE_LABEL);
}

static void tt_name_label_init(TtNameLabel *self) {}
