// The widgets inside GTK's own are where the window looks for them. It needs a display.
#include "ui/util/gtk-internals.h"

static const char *text_in(GtkWidget *widget) {
    while (widget && !GTK_IS_LABEL(widget))
        widget = gtk_widget_get_first_child(widget);
    return widget ? gtk_label_get_text(GTK_LABEL(widget)) : NULL;
}

static void set_up_cell(GtkListItemFactory *factory, GtkListItem *item, GPtrArray *cells) {
    gtk_list_item_set_child(item, gtk_label_new("cell"));
    g_ptr_array_add(cells, gtk_list_item_get_child(item));
}

static void a_column_view_has_titles_a_list_and_rows(void) {
    GtkSingleSelection *selection = gtk_single_selection_new(
        G_LIST_MODEL(gtk_string_list_new((const char *[]){"a", "b", NULL})));
    GtkColumnView *view = GTK_COLUMN_VIEW(gtk_column_view_new(GTK_SELECTION_MODEL(selection)));
    g_autoptr(GPtrArray) cells = g_ptr_array_new();
    for (const char *const *name = (const char *const[]){"First", "Second", NULL}; *name; name++) {
        GtkListItemFactory *factory = gtk_signal_list_item_factory_new();
        g_signal_connect(factory, "setup", G_CALLBACK(set_up_cell), cells);
        g_autoptr(GtkColumnViewColumn) column = gtk_column_view_column_new(*name, factory);
        gtk_column_view_append_column(view, column);
        GtkWidget *title = tt_gtk_column_view_last_title(view);
        g_assert_cmpstr(text_in(tt_gtk_column_title_content(title)), ==, *name);
    }
    GtkWindow *window = g_object_new(GTK_TYPE_WINDOW, "child", view, NULL);
    gtk_window_present(window);
    while (cells->len < 4)
        g_main_context_iteration(NULL, TRUE);

    GtkWidget *list = tt_gtk_column_view_list(view);
    g_assert_true(gtk_widget_activate_action(list, "list.select-item", "(ubb)", 1, FALSE, FALSE));
    g_assert_cmpuint(gtk_single_selection_get_selected(selection), ==, 1);
    g_assert_true(gtk_widget_activate_action(list, "list.scroll-to-item", "u", 0));
    GtkWidget *row = tt_gtk_column_view_row_of(cells->pdata[0]);
    g_assert_true(gtk_widget_get_parent(row) == list);
    g_assert_true(gtk_widget_grab_focus(row));
    gtk_window_destroy(window);
}

static void menus_and_drop_downs_have_a_button(void) {
    g_autoptr(GtkWidget) menu = g_object_ref_sink(gtk_menu_button_new());
    g_autoptr(GtkWidget) drop_down = g_object_ref_sink(gtk_drop_down_new(NULL, NULL));
    g_assert_true(GTK_IS_TOGGLE_BUTTON(tt_gtk_inner_button(menu)));
    g_assert_true(GTK_IS_TOGGLE_BUTTON(tt_gtk_inner_button(drop_down)));
}

static void a_switcher_has_its_buttons_in_order(void) {
    g_autoptr(GtkStack) stack = g_object_ref_sink(g_object_new(GTK_TYPE_STACK, NULL));
    g_autoptr(GtkWidget) switcher =
        g_object_ref_sink(g_object_new(GTK_TYPE_STACK_SWITCHER, "stack", stack, NULL));
    static const char *const titles[] = {"First", "Second", "Third"};
    for (guint i = 0; i < G_N_ELEMENTS(titles); i++)
        gtk_stack_add_titled(stack, gtk_label_new(NULL), titles[i], titles[i]);
    for (guint i = 0; i < G_N_ELEMENTS(titles); i++)
        g_assert_cmpstr(text_in(tt_gtk_stack_switcher_button(GTK_STACK_SWITCHER(switcher), i)), ==,
                        titles[i]);
}

int main(int argc, char **argv) {
    gtk_test_init(&argc, &argv, NULL);
    g_test_add_func("/gtk/a-column-view-has-titles-a-list-and-rows",
                    a_column_view_has_titles_a_list_and_rows);
    g_test_add_func("/gtk/menus-and-drop-downs-have-a-button", menus_and_drop_downs_have_a_button);
    g_test_add_func("/gtk/a-switcher-has-its-buttons-in-order",
                    a_switcher_has_its_buttons_in_order);
    return g_test_run();
}
