#include "ui/dialogs/message.h"

#include "ui/presentation/control-names.h"

#include <glib/gi18n.h>

GtkWidget *tt_message_scrolled(GtkWidget *child) {
    return g_object_new(GTK_TYPE_SCROLLED_WINDOW, "child", child, "hscrollbar-policy",
                        GTK_POLICY_NEVER, "propagate-natural-height", TRUE, "max-content-height",
                        280, NULL);
}

void tt_message_show(GtkWidget *parent, const char *heading, const char *text) {
    g_autofree char *valid = tt_control_names_replace(text);
    if (!gtk_widget_get_root(parent)) {
        g_printerr("ticktree: %s\n", valid);
        return;
    }
    GtkWidget *dialog =
        adw_message_dialog_new(GTK_WINDOW(gtk_widget_get_root(parent)), heading, NULL);
    GtkWidget *label = g_object_new(GTK_TYPE_LABEL, "label", valid, "wrap", TRUE, "wrap-mode",
                                    PANGO_WRAP_WORD_CHAR, "width-chars", 48, "max-width-chars", 48,
                                    "xalign", 0.F, "selectable", TRUE, "can-focus", FALSE, NULL);
    adw_message_dialog_set_extra_child(ADW_MESSAGE_DIALOG(dialog), tt_message_scrolled(label));
    adw_message_dialog_add_response(ADW_MESSAGE_DIALOG(dialog), "close", _("_Close"));
    adw_message_dialog_set_default_response(ADW_MESSAGE_DIALOG(dialog), "close");
    gtk_window_present(GTK_WINDOW(dialog));
}

void tt_message_show_list(GtkWidget *parent, const char *heading, const GPtrArray *paragraphs) {
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < paragraphs->len; i++)
        g_string_append_printf(text, "%s%s", i ? "\n\n" : "", (char *)paragraphs->pdata[i]);
    tt_message_show(parent, heading, text->str);
}
