#include "ui/window/window-private.h"

#include "ui/document/autosave.h"
#include "ui/document/recent.h"
#include "ui/util/labels.h"
#include "ui/util/settings.h"
#include "ui/window/start-page.h"

#include <glib/gi18n.h>

enum { MOST_RECENT = 10 };

G_DEFINE_FINAL_TYPE(TtWindow, tt_window, ADW_TYPE_APPLICATION_WINDOW)

TtWindow *tt_window_new(GtkApplication *application) {
    return g_object_new(TT_TYPE_WINDOW, "application", application, NULL);
}

TtPage *tt_window_get_page(TtWindow *self) {
    AdwTabPage *tab = adw_tab_view_get_selected_page(self->tabs);
    return tab ? TT_PAGE(adw_tab_page_get_child(tab)) : NULL;
}

static char *marked_title(TtPage *page) {
    return g_strconcat(tt_page_is_unsaved(page) ? "• " : "", tt_page_get_title(page), NULL);
}

static void show_present_page(TtWindow *self) {
    TtPage *page = tt_window_get_page(self);
    g_autofree char *title = page ? marked_title(page) : g_strdup("Ticktree");
    g_autofree char *long_title = g_strconcat(title, page ? " – Ticktree" : "", NULL);
    adw_window_title_set_title(self->title, title);
    adw_window_title_set_subtitle(self->title, page ? tt_page_get_subtitle(page) : "");
    if (g_strcmp0(long_title, gtk_window_get_title(GTK_WINDOW(self))) != 0)
        gtk_window_set_title(GTK_WINDOW(self), long_title);
    gtk_stack_set_visible_child(self->stack, page ? GTK_WIDGET(self->tabs) : self->start);
    gtk_widget_set_visible(self->output_buttons, page != NULL);
    tt_window_update_actions(self);
}

static TtWindow *window_of(TtPage *page) {
    return TT_WINDOW(gtk_widget_get_root(GTK_WIDGET(page)));
}

// A spinner would have the window drawn sixty times a second for as long as the program runs.
static void mark_recording(AdwTabPage *tab, gboolean recording) {
    if (recording == (adw_tab_page_get_icon(tab) != NULL))
        return;
    g_autoptr(GIcon) icon = recording ? g_themed_icon_new("media-record-symbolic") : NULL;
    adw_tab_page_set_icon(tab, icon);
}

static void on_page_changed(TtPage *page) {
    TtWindow *self = window_of(page);
    if (!self)
        return;
    AdwTabPage *tab = adw_tab_view_get_page(self->tabs, GTK_WIDGET(page));
    g_autofree char *title = marked_title(page);
    g_autofree char *tooltip = g_markup_escape_text(tt_page_get_subtitle(page), -1);
    adw_tab_page_set_title(tab, title);
    adw_tab_page_set_tooltip(tab, tooltip);
    adw_tab_page_set_loading(tab, tt_page_is_working(page));
    mark_recording(tab, tt_page_is_recording(page));
    if (page == tt_window_get_page(self))
        show_present_page(self);
}

static void on_toast(TtPage *page, const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autofree char *markup = g_markup_escape_text(valid, -1);
    if (window_of(page))
        adw_toast_overlay_add_toast(window_of(page)->toasts, adw_toast_new(markup));
}

TtPage *tt_window_add_page(TtWindow *self) {
    TtPage *page = tt_page_new();
    g_signal_connect(page, "changed", G_CALLBACK(on_page_changed), NULL);
    g_signal_connect_object(tt_page_get_state(page), "toast", G_CALLBACK(on_toast), page,
                            G_CONNECT_SWAPPED);
    adw_tab_view_set_selected_page(self->tabs, adw_tab_view_append(self->tabs, GTK_WIDGET(page)));
    return page;
}

void tt_window_close_page(TtWindow *self, TtPage *page) {
    adw_tab_view_close_page(self->tabs, adw_tab_view_get_page(self->tabs, GTK_WIDGET(page)));
}

static void on_page_attached(TtWindow *self, AdwTabPage *tab) {
    on_page_changed(TT_PAGE(adw_tab_page_get_child(tab)));
}

static AdwTabPage *find_tab(TtWindow *self, const char *path) {
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    for (int i = 0; i < adw_tab_view_get_n_pages(self->tabs); i++) {
        AdwTabPage *tab = adw_tab_view_get_nth_page(self->tabs, i);
        TtPage *page = TT_PAGE(adw_tab_page_get_child(tab));
        const TtInputFiles *source = tt_page_get_source(page);
        if (source && !source->paths[1] && g_str_equal(source->paths[0], absolute) &&
            tt_page_get_browser(page))
            return tab;
    }
    return NULL;
}

void tt_window_open(TtWindow *self, const TtInputFiles *source) {
    AdwTabPage *tab = source->paths[1] ? NULL : find_tab(self, source->paths[0]);
    if (tab)
        adw_tab_view_set_selected_page(self->tabs, tab);
    else
        tt_page_load(tt_window_add_page(self), source);
}

void tt_window_open_each(TtWindow *self, const TtInputFiles *source) {
    for (char **path = source->paths; *path; path++) {
        TtInputFiles one = *source;
        one.paths = (char *[]){*path, NULL};
        tt_window_open(self, &one);
    }
}

void tt_window_offer_recovered(TtWindow *self) {
    g_strfreev(self->recovered);
    self->recovered = tt_autosave_recover();
    guint count = g_strv_length(self->recovered);
    if (count == 0)
        return;
    for (guint i = 0; i < count; i++)
        tt_recent_add(self->recovered[i]);
    g_autofree char *name = g_filename_display_basename(self->recovered[0]);
    g_autofree char *text =
        count == 1 ? g_strdup_printf(_("Recovered “%s”"), name)
                   : g_strdup_printf(ngettext("Recovered %u recording that was not saved",
                                              "Recovered %u recordings that were not saved", count),
                                     count);
    gtk_label_set_text(self->recovered_label, text);
    gtk_widget_show(self->recovered_bar);
}

static void open_recovered(TtWindow *self) {
    gtk_widget_hide(self->recovered_bar);
    tt_window_open_each(self, &(TtInputFiles){.paths = self->recovered});
}

static gboolean on_drop(TtWindow *self, const GValue *value) {
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (GSList *file = g_value_get_boxed(value); file; file = file->next)
        if (g_file_peek_path(file->data))
            g_strv_builder_add(builder, g_file_peek_path(file->data));
    g_auto(GStrv) paths = g_strv_builder_end(builder);
    tt_window_open_each(self, &(TtInputFiles){.paths = paths});
    return *paths != NULL;
}

static void accept_drops(TtWindow *self) {
    GtkDropTarget *target = gtk_drop_target_new(GDK_TYPE_FILE_LIST, GDK_ACTION_COPY);
    g_signal_connect_swapped(target, "drop", G_CALLBACK(on_drop), self);
    gtk_event_controller_set_propagation_phase(GTK_EVENT_CONTROLLER(target), GTK_PHASE_CAPTURE);
    gtk_widget_add_controller(GTK_WIDGET(self->toasts), GTK_EVENT_CONTROLLER(target));
}

static void list_recent(TtWindow *self) {
    g_auto(GStrv) paths = tt_recent_list(MOST_RECENT);
    g_menu_remove_all(self->recent_menu);
    for (char **path = paths; *path; path++) {
        g_autofree char *brief = tt_path_abbreviate(*path);
        g_autofree char *label = tt_label_for_menu(brief);
        g_autoptr(GMenuItem) item = g_menu_item_new(label, NULL);
        g_menu_item_set_action_and_target(item, "win.open-path", "^ay", *path);
        g_menu_append_item(self->recent_menu, item);
    }
}

// The mouse's side buttons.
static void on_side_button(GtkGestureSingle *gesture, int presses, double x, double y,
                           GtkWidget *self) {
    gtk_widget_activate_action(
        self, gtk_gesture_single_get_button(gesture) == 8 ? "win.back" : "win.forward", NULL);
}

static void listen_to_button(TtWindow *self, guint button) {
    GtkGesture *click = gtk_gesture_click_new();
    gtk_gesture_single_set_button(GTK_GESTURE_SINGLE(click), button);
    gtk_event_controller_set_propagation_phase(GTK_EVENT_CONTROLLER(click), GTK_PHASE_CAPTURE);
    g_signal_connect(click, "pressed", G_CALLBACK(on_side_button), self);
    gtk_widget_add_controller(GTK_WIDGET(self), GTK_EVENT_CONTROLLER(click));
}

static void restore_size(GtkWindow *window) {
    int width, height;
    g_settings_get(tt_settings_get(), "window-size", "(ii)", &width, &height);
    gtk_window_set_default_size(window, width, height);
    if (g_settings_get_boolean(tt_settings_get(), "maximized"))
        gtk_window_maximize(window);
}

static void unmap(GtkWidget *widget) {
    int width, height;
    gtk_window_get_default_size(GTK_WINDOW(widget), &width, &height);
    g_settings_set(tt_settings_get(), "window-size", "(ii)", width, height);
    g_settings_set_boolean(tt_settings_get(), "maximized",
                           gtk_window_is_maximized(GTK_WINDOW(widget)));
    GTK_WIDGET_CLASS(tt_window_parent_class)->unmap(widget);
}

static void dispose(GObject *object) {
    TtWindow *self = TT_WINDOW(object);
    if (self->tabs)
        g_signal_handlers_disconnect_by_data(self->tabs, self);
    self->tabs = NULL;
    g_clear_pointer(&self->recovered, g_strfreev);
    G_OBJECT_CLASS(tt_window_parent_class)->dispose(object);
}

static void tt_window_class_init(TtWindowClass *class) {
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->dispose = dispose;
    widget_class->unmap = unmap;
    tt_window_watch_drops();
    g_type_ensure(TT_TYPE_START_PAGE);
    gtk_widget_class_set_template_from_resource(widget_class, TT_RESOURCES "/window/window.ui");
    gtk_widget_class_bind_template_child(widget_class, TtWindow, title);
    gtk_widget_class_bind_template_child(widget_class, TtWindow, toasts);
    gtk_widget_class_bind_template_child(widget_class, TtWindow, stack);
    gtk_widget_class_bind_template_child(widget_class, TtWindow, start);
    gtk_widget_class_bind_template_child(widget_class, TtWindow, output_buttons);
    gtk_widget_class_bind_template_child(widget_class, TtWindow, tabs);
    gtk_widget_class_bind_template_child(widget_class, TtWindow, recent_menu);
    gtk_widget_class_bind_template_child(widget_class, TtWindow, recovered_bar);
    gtk_widget_class_bind_template_child(widget_class, TtWindow, recovered_label);
    gtk_widget_class_bind_template_callback(widget_class, open_recovered);
    gtk_widget_class_bind_template_callback(widget_class, gtk_widget_hide);
}

static void tt_window_init(TtWindow *self) {
    gtk_widget_init_template(GTK_WIDGET(self));
    tt_labels_from_tooltips(GTK_WIDGET(self));
    tt_window_add_actions(self);
    tt_window_allow_dragging(self);
    tt_window_guard_closing(self);
    accept_drops(self);
    listen_to_button(self, 8);
    listen_to_button(self, 9);
    restore_size(GTK_WINDOW(self));
    // Alt and a digit choose a view, and Ctrl+Home and Ctrl+End belong to the text views.
    adw_tab_view_remove_shortcuts(
        self->tabs, ADW_TAB_VIEW_SHORTCUT_ALT_DIGITS | ADW_TAB_VIEW_SHORTCUT_ALT_ZERO |
                        ADW_TAB_VIEW_SHORTCUT_CONTROL_HOME | ADW_TAB_VIEW_SHORTCUT_CONTROL_END);
    g_signal_connect_swapped(self->tabs, "notify::selected-page", G_CALLBACK(show_present_page),
                             self);
    g_signal_connect_swapped(self->tabs, "page-attached", G_CALLBACK(on_page_attached), self);
    g_signal_connect_object(gtk_recent_manager_get_default(), "changed", G_CALLBACK(list_recent),
                            self, G_CONNECT_SWAPPED);
    list_recent(self);
    show_present_page(self);
}
