#include "ui/util/clicks.h"

#include <gtk/gtk.h>

#define BUTTONS (GDK_BUTTON1_MASK | GDK_BUTTON2_MASK | GDK_BUTTON3_MASK)
#define KEY "tt-button-is-down"

enum { MENU_CLEARANCE = 3 };

// After a layout GDK makes up a motion, which has no time, from the pointer's present state. On X11
// that can run ahead of the events: it has the button up while the release is still on its way, and
// the click's gesture gives up.
static gboolean on_event(GtkEventController *controller, GdkEvent *event, gboolean *down) {
    GdkEventType type = gdk_event_get_event_type(event);
    if (type == GDK_BUTTON_PRESS || type == GDK_BUTTON_RELEASE)
        *down = type == GDK_BUTTON_PRESS;
    if (type != GDK_MOTION_NOTIFY || gdk_event_get_modifier_state(event) & BUTTONS)
        return GDK_EVENT_PROPAGATE;
    *down = *down && gdk_event_get_time(event) == GDK_CURRENT_TIME;
    return *down;
}

// It keeps a surface, since a tooltip's timer may still ask for one.
static gboolean replace_surface(gpointer popover) {
    if (gtk_widget_get_realized(popover) && !gtk_widget_get_visible(popover)) {
        gtk_widget_unrealize(popover);
        gtk_widget_realize(popover);
    }
    return G_SOURCE_REMOVE;
}

// GDK makes up motions for the surface of a closed popover too, which then takes the clicks where
// it used to be. The event that closed it may still need that surface.
static void on_closed(GtkPopover *popover) {
    g_idle_add_full(G_PRIORITY_HIGH, replace_surface, g_object_ref(popover), g_object_unref);
}

static void protect_popover(GtkPopover *popover) {
    g_signal_connect(popover, "closed", G_CALLBACK(on_closed), NULL);
    // GDK takes a click on a menu as one outside it until the pointer has entered, and X11 reports
    // no such entry for a menu that opens under a held button, as those of GTK's entries do.
    if (GTK_IS_POPOVER_MENU(popover) && !gtk_popover_get_has_arrow(popover))
        gtk_popover_set_offset(popover, 0, MENU_CLEARANCE);
}

static gboolean on_realize(GSignalInvocationHint *hint, guint count, const GValue *values,
                           gpointer data) {
    GObject *widget = g_value_get_object(values);
    if (!GTK_IS_NATIVE(widget) || g_object_get_data(widget, KEY))
        return TRUE;
    if (GTK_IS_POPOVER(widget))
        protect_popover(GTK_POPOVER(widget));
    gboolean *down = g_new0(gboolean, 1);
    g_object_set_data_full(widget, KEY, down, g_free);
    GtkEventController *filter = gtk_event_controller_legacy_new();
    gtk_event_controller_set_propagation_phase(filter, GTK_PHASE_CAPTURE);
    g_signal_connect(filter, "event", G_CALLBACK(on_event), down);
    gtk_widget_add_controller(GTK_WIDGET(widget), filter);
    return TRUE;
}

void tt_clicks_protect(void) {
    g_type_class_ref(GTK_TYPE_WIDGET);
    g_signal_add_emission_hook(g_signal_lookup("realize", GTK_TYPE_WIDGET), 0, on_realize, NULL,
                               NULL);
}
