#include "ui/browser/sidebar.h"

#include "ui/util/settings.h"

enum { NARROW = 960 }; // Pixels.

struct _TtSidebar {
    GObject parent;
    GtkPaned *paned;
    GtkToggleButton *button;
    gboolean narrow, list_has_turn;
};

G_DEFINE_FINAL_TYPE(TtSidebar, tt_sidebar, G_TYPE_OBJECT)

static gboolean shows_list(TtSidebar *self) {
    return self->narrow ? self->list_has_turn
                        : g_settings_get_boolean(tt_settings_get(), "show-functions");
}

static void arrange(TtSidebar *self) {
    gboolean list = shows_list(self);
    gtk_widget_set_visible(gtk_paned_get_start_child(self->paned), list);
    gtk_widget_set_visible(gtk_paned_get_end_child(self->paned), !(self->narrow && list));
    gtk_toggle_button_set_active(self->button, list);
}

void tt_sidebar_give_turn(TtSidebar *self, gboolean to_list) {
    self->list_has_turn = self->narrow && to_list;
    arrange(self);
}

static void on_setting(TtSidebar *self) {
    tt_sidebar_give_turn(self, !self->list_has_turn);
}

static void on_toggled(TtSidebar *self) {
    gboolean wanted = gtk_toggle_button_get_active(self->button);
    if (wanted == shows_list(self))
        return;
    if (self->narrow)
        tt_sidebar_give_turn(self, wanted);
    else
        g_settings_set_boolean(tt_settings_get(), "show-functions", wanted);
}

static void divide(TtSidebar *self, int window_width) {
    int width = g_settings_get_int(tt_settings_get(), "list-width");
    gtk_paned_set_position(self->paned, width > 0 ? width : window_width / 2);
}

static void follow_width(TtSidebar *self, int width) {
    if (self->narrow == (width < NARROW))
        return;
    self->narrow = !self->narrow;
    tt_sidebar_give_turn(self, FALSE);
    if (!self->narrow)
        divide(self, width);
}

static void on_width(TtSidebar *self, GParamSpec *spec, GdkSurface *surface) {
    GtkNative *native = gtk_widget_get_native(GTK_WIDGET(self->paned));
    if (native && gtk_native_get_surface(native) == surface) // A tab can move to another window.
        follow_width(self, gdk_surface_get_width(surface));
}

static void on_realize(TtSidebar *self) {
    GtkNative *window = gtk_widget_get_native(GTK_WIDGET(self->paned));
    int width = gtk_widget_get_width(GTK_WIDGET(window)), height;
    if (width == 0)
        gtk_window_get_default_size(GTK_WINDOW(window), &width, &height);
    divide(self, width);
    follow_width(self, width);
    g_signal_connect_object(gtk_native_get_surface(window), "notify::width", G_CALLBACK(on_width),
                            self, G_CONNECT_SWAPPED);
}

static void on_unmap(TtSidebar *self) {
    GtkWidget *list = gtk_paned_get_start_child(self->paned);
    if (!self->narrow && list && gtk_widget_get_width(list) > 0)
        g_settings_set_int(tt_settings_get(), "list-width", gtk_paned_get_position(self->paned));
}

TtSidebar *tt_sidebar_new(GtkPaned *paned, GtkToggleButton *button) {
    TtSidebar *self = g_object_new(TT_TYPE_SIDEBAR, NULL);
    self->paned = paned;
    self->button = button;
    arrange(self);
    g_signal_connect_object(tt_settings_get(), "changed::show-functions", G_CALLBACK(on_setting),
                            self, G_CONNECT_SWAPPED);
    g_signal_connect_object(button, "toggled", G_CALLBACK(on_toggled), self, G_CONNECT_SWAPPED);
    g_signal_connect_object(paned, "realize", G_CALLBACK(on_realize), self, G_CONNECT_SWAPPED);
    g_signal_connect_object(paned, "unmap", G_CALLBACK(on_unmap), self, G_CONNECT_SWAPPED);
    return self;
}

static void tt_sidebar_class_init(TtSidebarClass *class) {}

static void tt_sidebar_init(TtSidebar *self) {}
