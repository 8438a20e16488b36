// Moves tabs between windows, and sees to it that a dragged tab always lands in one.
#include "ui/window/window-private.h"

enum { ANSWER_MS = 400 };

static AdwTabView *on_create_window(TtWindow *self) {
    TtWindow *other = tt_window_new(gtk_window_get_application(GTK_WINDOW(self)));
    gtk_window_present(GTK_WINDOW(other));
    return other->tabs;
}

static gboolean give_up_waiting(gpointer drag) {
    g_signal_emit_by_name(drag, "dnd-finished");
    return G_SOURCE_REMOVE;
}

// A dragged tab belongs to no window until the target of the drop answers. X11's root window never
// does, nor does a program that hangs. A drop on one of our own tab bars is ahead of this timer.
static gboolean on_dropped(GSignalInvocationHint *hint, guint count, const GValue *values,
                           gpointer data) {
    GdkDrag *drag = g_value_get_object(values);
    if (!gdk_content_formats_contain_gtype(gdk_drag_get_formats(drag), ADW_TYPE_TAB_PAGE))
        return TRUE;
    g_autoptr(GSource) timer = g_timeout_source_new(ANSWER_MS);
    g_source_set_priority(timer, G_PRIORITY_LOW);
    g_source_set_callback(timer, give_up_waiting, g_object_ref(drag), g_object_unref);
    g_source_attach(timer, NULL);
    static const char *const answers[] = {"dnd-finished", "cancel"};
    for (gsize i = 0; i < G_N_ELEMENTS(answers); i++)
        g_signal_connect_data(drag, answers[i], G_CALLBACK(g_source_destroy), g_source_ref(timer),
                              (GClosureNotify)(GCallback)g_source_unref, G_CONNECT_SWAPPED);
    return TRUE;
}

// The tab's way back leads through the window that it came from.
static gboolean on_close_request(TtWindow *self) {
    return adw_tab_view_get_is_transferring_page(self->tabs);
}

void tt_window_watch_drops(void) {
    g_type_class_ref(GDK_TYPE_DRAG);
    g_signal_add_emission_hook(g_signal_lookup("drop-performed", GDK_TYPE_DRAG), 0, on_dropped,
                               NULL, NULL);
}

void tt_window_allow_dragging(TtWindow *self) {
    g_signal_connect_swapped(self->tabs, "create-window", G_CALLBACK(on_create_window), self);
    g_signal_connect(self, "close-request", G_CALLBACK(on_close_request), NULL);
}
