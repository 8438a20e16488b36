#include "ui/document/export-dialog.h"

#include "ui/document/link-order-preview.h"
#include "ui/document/saving.h"
#include "ui/util/settings.h"

#include <glib/gi18n.h>

struct _TtExportDialog {
    AdwWindow parent;

    // From the template.
    GtkWidget *accept, *filtered;
    GtkListBox *formats;
    GtkLabel *heading, *description, *obstacle;
    GtkCheckButton *with_arguments;
    AdwBin *order_bin;

    TtPage *page;       // Borrowed: the dialog goes with it.
    TtSession *session; // As it was when the dialog opened, so that it is what the preview shows.
    const TtFormat *format;
    TtLinkOrderPreview *preview;
};

G_DEFINE_FINAL_TYPE(TtExportDialog, tt_export_dialog, ADW_TYPE_WINDOW)

static void on_format_selected(TtExportDialog *self, GtkListBoxRow *row) {
    if (!row || !self->session)
        return;
    self->format = g_object_get_data(G_OBJECT(row), "format");
    const char *obstacle = tt_format_obstacle(self->format, self->session);
    gtk_label_set_text(self->heading, _(self->format->label));
    gtk_label_set_text(self->description, _(self->format->description));
    gtk_label_set_text(self->obstacle, obstacle);
    gtk_widget_set_visible(GTK_WIDGET(self->obstacle), obstacle != NULL);
    gtk_widget_set_sensitive(self->accept, !obstacle);
    gtk_widget_set_visible(GTK_WIDGET(self->with_arguments),
                           self->format->names_programs && !obstacle);
    gtk_widget_set_visible(GTK_WIDGET(self->order_bin), self->format->link_order && !obstacle);
    if (self->format->link_order && !obstacle)
        tt_link_order_preview_show(self->preview, self->session, self->format);
}

static void on_accept(TtExportDialog *self) {
    if (!gtk_widget_get_sensitive(self->accept))
        return;
    g_settings_set_string(tt_settings_get(), "export-format", self->format->name);
    tt_saving_export(self->page, self->session, self->format,
                     self->format->link_order ? tt_link_order_preview_get_algorithm(self->preview)
                                              : NULL,
                     gtk_check_button_get_active(self->with_arguments));
    gtk_window_close(GTK_WINDOW(self));
}

static GtkWidget *new_row(TtExportDialog *self, const TtFormat *format) {
    GtkWidget *label = g_object_new(GTK_TYPE_LABEL, "label", _(format->label), "xalign", 0.F, NULL);
    if (tt_format_obstacle(format, self->session))
        gtk_widget_add_css_class(label, "dim-label");
    GtkWidget *row =
        g_object_new(GTK_TYPE_LIST_BOX_ROW, "child", label, "name", format->name, NULL);
    gtk_accessible_update_property(GTK_ACCESSIBLE(row), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                   _(format->label), -1);
    g_object_set_data(G_OBJECT(row), "format", (gpointer)format);
    return row;
}

static void list_formats(TtExportDialog *self) {
    g_autofree char *last = g_settings_get_string(tt_settings_get(), "export-format");
    GtkWidget *chosen = NULL;
    gsize count;
    const TtFormat *formats = tt_formats_list(&count);
    for (const TtFormat *format = formats; format < formats + count; format++) {
        if (!format->write)
            continue;
        GtkWidget *row = new_row(self, format);
        gtk_list_box_append(self->formats, row);
        if (!chosen || g_str_equal(format->name, last))
            chosen = row;
    }
    gtk_list_box_select_row(self->formats, GTK_LIST_BOX_ROW(chosen));
    gtk_window_set_focus(GTK_WINDOW(self), chosen);
}

void tt_export_dialog_present(TtPage *page) {
    TtState *state = tt_page_get_state(page);
    TtExportDialog *self = g_object_new(TT_TYPE_EXPORT_DIALOG, "transient-for",
                                        gtk_widget_get_root(GTK_WIDGET(page)), NULL);
    self->page = page;
    // A tab can close by itself, once a slow save has ended.
    g_signal_connect_object(page, "destroy", G_CALLBACK(gtk_window_destroy), self,
                            G_CONNECT_SWAPPED);
    self->session = tt_session_ref(tt_state_get_absolute(state));
    gtk_widget_set_visible(self->filtered, !tt_filter_is_empty(tt_state_get_filter(state)));
    list_formats(self);
    gtk_window_present(GTK_WINDOW(self));
}

static void dispose(GObject *object) {
    g_clear_pointer(&TT_EXPORT_DIALOG(object)->session, tt_session_unref);
    G_OBJECT_CLASS(tt_export_dialog_parent_class)->dispose(object);
}

static void tt_export_dialog_class_init(TtExportDialogClass *class) {
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->dispose = dispose;
    gtk_widget_class_set_template_from_resource(widget_class,
                                                TT_RESOURCES "/document/export-dialog.ui");
    gtk_widget_class_bind_template_child(widget_class, TtExportDialog, accept);
    gtk_widget_class_bind_template_child(widget_class, TtExportDialog, filtered);
    gtk_widget_class_bind_template_child(widget_class, TtExportDialog, formats);
    gtk_widget_class_bind_template_child(widget_class, TtExportDialog, heading);
    gtk_widget_class_bind_template_child(widget_class, TtExportDialog, description);
    gtk_widget_class_bind_template_child(widget_class, TtExportDialog, obstacle);
    gtk_widget_class_bind_template_child(widget_class, TtExportDialog, with_arguments);
    gtk_widget_class_bind_template_child(widget_class, TtExportDialog, order_bin);
    gtk_widget_class_bind_template_callback(widget_class, on_accept);
    gtk_widget_class_bind_template_callback(widget_class, on_format_selected);
}

static void tt_export_dialog_init(TtExportDialog *self) {
    gtk_widget_init_template(GTK_WIDGET(self));
    self->preview = g_object_new(TT_TYPE_LINK_ORDER_PREVIEW, NULL);
    adw_bin_set_child(self->order_bin, GTK_WIDGET(self->preview));
}
