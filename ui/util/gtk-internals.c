#include "ui/util/gtk-internals.h"

// GTK documents the CSS names of these widgets, though not their order or their types.
static GtkWidget *expect(GtkWidget *widget, const char *css_name) {
    g_return_val_if_fail(widget && g_str_equal(gtk_widget_get_css_name(widget), css_name), NULL);
    return widget;
}

GtkWidget *tt_gtk_column_view_list(GtkColumnView *view) {
    return expect(gtk_widget_get_last_child(GTK_WIDGET(view)), "listview");
}

GtkWidget *tt_gtk_column_view_last_title(GtkColumnView *view) {
    GtkWidget *header = expect(gtk_widget_get_first_child(GTK_WIDGET(view)), "header");
    return expect(gtk_widget_get_last_child(header), "button");
}

GtkWidget *tt_gtk_column_title_content(GtkWidget *title) {
    return expect(gtk_widget_get_first_child(title), "box");
}

GtkWidget *tt_gtk_column_view_row_of(GtkWidget *child) {
    GtkWidget *cell = gtk_widget_get_parent(child);
    GtkWidget *row = cell ? gtk_widget_get_parent(cell) : NULL;
    return row ? expect(row, "row") : NULL;
}

GtkWidget *tt_gtk_inner_button(GtkWidget *widget) {
    return expect(gtk_widget_get_first_child(widget), "button");
}

GtkWidget *tt_gtk_stack_switcher_button(GtkStackSwitcher *switcher, guint page) {
    GtkWidget *button = gtk_widget_get_first_child(GTK_WIDGET(switcher));
    for (; button && page > 0; page--)
        button = gtk_widget_get_next_sibling(button);
    return expect(button, "button");
}
