#include "ui/util/labels.h"

#include "ui/util/gtk-internals.h"

enum { MENU_CHARACTERS = 60 };

static void label(GtkWidget *widget, const char *text) {
    gtk_accessible_update_property(GTK_ACCESSIBLE(widget), GTK_ACCESSIBLE_PROPERTY_LABEL, text, -1);
}

void tt_labels_from_tooltips(GtkWidget *widget) {
    const char *tooltip = gtk_widget_get_tooltip_text(widget);
    if (tooltip && GTK_IS_BUTTON(widget) && gtk_button_get_icon_name(GTK_BUTTON(widget)))
        label(widget, tooltip);
    if (tooltip && (GTK_IS_MENU_BUTTON(widget) || GTK_IS_DROP_DOWN(widget))) {
        label(widget, tooltip);
        label(tt_gtk_inner_button(widget), tooltip);
    }
    for (GtkWidget *child = gtk_widget_get_first_child(widget); child;
         child = gtk_widget_get_next_sibling(child))
        tt_labels_from_tooltips(child);
}

char *tt_label_for_menu(const char *text) {
    glong excess = g_utf8_strlen(text, -1) - MENU_CHARACTERS;
    GString *result = g_string_new(excess > 0 ? "…" : "");
    g_string_append(result, g_utf8_offset_to_pointer(text, MAX(excess, 0)));
    g_string_replace(result, "_", "__", 0);
    return g_string_free(result, FALSE);
}
