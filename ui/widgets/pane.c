#include "ui/widgets/pane.h"

struct _TtPane {
    AdwBin parent;
    GtkWidget *stack, *content, *page, *button;
};

enum { PROP_CONTENT = 1 };

G_DEFINE_FINAL_TYPE(TtPane, tt_pane, ADW_TYPE_BIN)

void tt_pane_show_content(TtPane *self) {
    gtk_stack_set_visible_child(GTK_STACK(self->stack), self->content);
}

void tt_pane_explain(TtPane *self, const char *icon, const char *title, const char *text,
                     const char *button, const char *action) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autofree char *markup = g_markup_escape_text(valid, -1);
    g_object_set(self->page, "icon-name", icon, "title", title, "description", markup, NULL);
    g_object_set(self->button, "visible", button != NULL, "label", button ? button : "",
                 "action-name", action, NULL);
    gtk_stack_set_visible_child(GTK_STACK(self->stack), self->page);
}

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec) {
    adw_bin_set_child(ADW_BIN(TT_PANE(object)->content), g_value_get_object(value));
}

static void tt_pane_class_init(TtPaneClass *class) {
    G_OBJECT_CLASS(class)->set_property = set_property;
    g_object_class_install_property(
        G_OBJECT_CLASS(class), PROP_CONTENT,
        g_param_spec_object("content", NULL, NULL, GTK_TYPE_WIDGET, G_PARAM_WRITABLE));
}

static void tt_pane_init(TtPane *self) {
    self->stack = g_object_new(GTK_TYPE_STACK, "hhomogeneous", FALSE, "vhomogeneous", FALSE,
                               "hexpand", TRUE, "vexpand", TRUE, NULL);
    self->content = adw_bin_new();
    self->button = g_object_new(GTK_TYPE_BUTTON, "halign", GTK_ALIGN_CENTER, NULL);
    self->page = g_object_new(ADW_TYPE_STATUS_PAGE, "child", self->button, NULL);
    gtk_widget_add_css_class(self->button, "pill");
    gtk_widget_add_css_class(self->page, "compact");
    gtk_stack_add_child(GTK_STACK(self->stack), self->content);
    gtk_stack_add_child(GTK_STACK(self->stack), self->page);
    adw_bin_set_child(ADW_BIN(self), self->stack);
}
