#include "ui/dialogs/chooser.h"

#include <glib/gi18n.h>

struct _TtChooser {
    AdwWindow parent;

    // From the template.
    GtkBox *content;
    GtkWidget *accept, *search;

    TtTable *table;
};

G_DEFINE_FINAL_TYPE(TtChooser, tt_chooser, ADW_TYPE_WINDOW)

gboolean tt_chooser_matches(const char *text, const char *sought) {
    g_autofree char *folded_text = g_utf8_casefold(text, -1);
    g_autofree char *folded_sought = g_utf8_casefold(sought, -1);
    return strstr(folded_text, folded_sought) != NULL;
}

static void on_accept(TtChooser *self) {
    if (tt_table_get_count(self->table) == 1)
        tt_table_enter(self->table);
    if (!tt_table_has_selection(self->table))
        return;
    g_signal_emit_by_name(self, "chosen", tt_table_get_selected(self->table));
    gtk_window_close(GTK_WINDOW(self));
}

static void on_rows_changed(TtChooser *self) {
    gtk_widget_set_sensitive(self->accept, tt_table_has_selection(self->table) ||
                                               tt_table_get_count(self->table) == 1);
}

static void on_search_changed(TtChooser *self) {
    tt_state_set_search(tt_view_get_state(TT_VIEW(self->table)),
                        gtk_editable_get_text(GTK_EDITABLE(self->search)));
}

static void on_search_activated(TtChooser *self) {
    if (gtk_widget_get_sensitive(self->accept))
        on_accept(self);
    else
        tt_table_enter(self->table);
}

TtChooser *tt_chooser_new(GtkWidget *parent, const char *title, const char *accept,
                          const TtTableSpec *spec) {
    TtChooser *self = g_object_new(TT_TYPE_CHOOSER, "transient-for", gtk_widget_get_root(parent),
                                   "title", title, NULL);
    g_autoptr(TtState) state = tt_state_new();
    self->table = TT_TABLE(tt_table_new(state, spec));
    tt_table_set_placeholder(self->table, _("Nothing matches the search"));
    gtk_box_append(self->content, GTK_WIDGET(self->table));
    gtk_button_set_label(GTK_BUTTON(self->accept), accept);
    g_signal_connect_swapped(self->table, "row-activated", G_CALLBACK(on_accept), self);
    g_signal_connect_swapped(self->table, "row-selected", G_CALLBACK(on_rows_changed), self);
    // Last, since the table's owner may move the selection then.
    g_signal_connect_data(self->table, "rows-shown", G_CALLBACK(on_rows_changed), self, NULL,
                          G_CONNECT_SWAPPED | G_CONNECT_AFTER);
    on_rows_changed(self);
    gtk_widget_grab_focus(self->search);
    return self;
}

TtTable *tt_chooser_get_table(TtChooser *self) {
    return self->table;
}

void tt_chooser_append(TtChooser *self, GtkWidget *widget) {
    gtk_box_append(self->content, widget);
}

static void tt_chooser_class_init(TtChooserClass *class) {
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    g_signal_new("chosen", TT_TYPE_CHOOSER, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 1,
                 G_TYPE_UINT);
    gtk_widget_class_set_template_from_resource(widget_class, TT_RESOURCES "/dialogs/chooser.ui");
    gtk_widget_class_bind_template_child(widget_class, TtChooser, content);
    gtk_widget_class_bind_template_child(widget_class, TtChooser, accept);
    gtk_widget_class_bind_template_child(widget_class, TtChooser, search);
    gtk_widget_class_bind_template_callback(widget_class, on_accept);
    gtk_widget_class_bind_template_callback(widget_class, on_search_changed);
    gtk_widget_class_bind_template_callback(widget_class, on_search_activated);
    gtk_widget_class_bind_template_callback(widget_class, gtk_window_close);
}

static void tt_chooser_init(TtChooser *self) {
    gtk_widget_init_template(GTK_WIDGET(self));
}
