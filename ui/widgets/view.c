#include "ui/widgets/view.h"

typedef struct {
    TtState *state;
    GtkWidget *popover;
    TtChanges pending;
    gboolean queued;
    guint idle;
} TtViewPrivate;

enum { PROP_STATE = 1 };

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE(TtView, tt_view, ADW_TYPE_BIN)

TtState *tt_view_get_state(TtView *self) {
    TtViewPrivate *priv = tt_view_get_instance_private(self);
    return priv->state;
}

static gboolean update(gpointer data) {
    TtView *self = data;
    TtViewPrivate *priv = tt_view_get_instance_private(self);
    priv->idle = 0;
    gboolean ready = TT_VIEW_GET_CLASS(self)->needs_no_session || tt_state_get_session(priv->state);
    if (gtk_widget_get_mapped(data) && ready) {
        TtChanges changes = priv->pending;
        priv->pending = 0;
        priv->queued = FALSE;
        TT_VIEW_GET_CLASS(self)->update(self, changes);
    }
    return G_SOURCE_REMOVE;
}

void tt_view_queue_update(TtView *self, TtChanges changes) {
    TtViewPrivate *priv = tt_view_get_instance_private(self);
    priv->pending |= changes;
    priv->queued = TRUE;
    // Ahead of input too, so that no click lands on ids of a session that was replaced.
    if (!priv->idle && gtk_widget_get_mapped(GTK_WIDGET(self)))
        priv->idle = g_idle_add_full(G_PRIORITY_HIGH, update, self, NULL);
}

static gboolean rescue_focus(gpointer widget) {
    GtkWidget *focus =
        gtk_widget_get_mapped(widget) ? gtk_root_get_focus(gtk_widget_get_root(widget)) : NULL;
    if (focus && !gtk_widget_get_mapped(focus))
        gtk_widget_grab_focus(widget);
    return G_SOURCE_REMOVE;
}

// GTK 4.8 would pass the focus on to whatever follows the menu. GTK 4.22 takes it back into the
// closed menu if that was showing a submenu.
static void return_focus(GtkWidget *widget) {
    if (gtk_widget_get_mapped(widget))
        gtk_widget_grab_focus(widget);
    g_idle_add_full(G_PRIORITY_HIGH, rescue_focus, g_object_ref(widget), g_object_unref);
}

static void restore_tooltip(GtkWidget *widget) {
    gtk_widget_set_has_tooltip(widget, TRUE);
}

// The tooltip of what was clicked would come up over the menu.
static void hold_back_tooltips(GtkWidget *view, double x, double y, GtkPopover *menu) {
    for (GtkWidget *under = gtk_widget_pick(view, x, y, GTK_PICK_DEFAULT); under && under != view;
         under = gtk_widget_get_parent(under))
        if (gtk_widget_get_has_tooltip(under)) {
            gtk_widget_set_has_tooltip(under, FALSE);
            g_signal_connect_object(menu, "unmap", G_CALLBACK(restore_tooltip), under,
                                    G_CONNECT_SWAPPED);
        }
}

void tt_view_popup_menu(GtkWidget *widget, GMenuModel *menu, double x, double y) {
    GtkWidget *view = gtk_widget_get_ancestor(widget, TT_TYPE_VIEW);
    TtViewPrivate *priv = tt_view_get_instance_private(TT_VIEW(view));
    gtk_widget_translate_coordinates(widget, view, x, y, &x, &y);
    g_clear_pointer(&priv->popover, gtk_widget_unparent);
    priv->popover = gtk_popover_menu_new_from_model(menu);
    gtk_widget_set_parent(priv->popover, view);
    gtk_widget_set_halign(priv->popover, GTK_ALIGN_START);
    GtkPopover *popover = GTK_POPOVER(priv->popover);
    gtk_popover_set_has_arrow(popover, FALSE);
    gtk_popover_set_pointing_to(popover, &(GdkRectangle){(int)x, (int)y, 1, 1});
    g_signal_connect_object(popover, "closed", G_CALLBACK(return_focus), widget, G_CONNECT_SWAPPED);
    hold_back_tooltips(view, x, y, popover);
    gtk_popover_popup(popover);
}

static void map(GtkWidget *widget) {
    TtViewPrivate *priv = tt_view_get_instance_private(TT_VIEW(widget));
    GTK_WIDGET_CLASS(tt_view_parent_class)->map(widget);
    if (priv->queued)
        tt_view_queue_update(TT_VIEW(widget), 0);
}

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec) {
    TtViewPrivate *priv = tt_view_get_instance_private(TT_VIEW(object));
    priv->state = g_value_dup_object(value);
    g_signal_connect_object(priv->state, "changed", G_CALLBACK(tt_view_queue_update), object,
                            G_CONNECT_SWAPPED);
}

static void dispose(GObject *object) {
    TtViewPrivate *priv = tt_view_get_instance_private(TT_VIEW(object));
    g_clear_handle_id(&priv->idle, g_source_remove);
    g_clear_pointer(&priv->popover, gtk_widget_unparent);
    G_OBJECT_CLASS(tt_view_parent_class)->dispose(object);
}

static void finalize(GObject *object) {
    g_object_unref(tt_view_get_state(TT_VIEW(object)));
    G_OBJECT_CLASS(tt_view_parent_class)->finalize(object);
}

static void tt_view_class_init(TtViewClass *class) {
    GObjectClass *object_class = G_OBJECT_CLASS(class);
    object_class->set_property = set_property;
    object_class->dispose = dispose;
    object_class->finalize = finalize;
    GTK_WIDGET_CLASS(class)->map = map;
    g_object_class_install_property(object_class, PROP_STATE,
                                    g_param_spec_object("state", NULL, NULL, TT_TYPE_STATE,
                                                        G_PARAM_WRITABLE | G_PARAM_CONSTRUCT_ONLY));
}

static void tt_view_init(TtView *self) {
    tt_view_queue_update(self, TT_CHANGE_ALL);
}
