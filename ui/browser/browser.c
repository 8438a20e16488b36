#include "ui/browser/browser.h"

#include "data/presentation/units.h"
#include "ui/browser/event-picker.h"
#include "ui/browser/filter-controls.h"
#include "ui/browser/names-bar.h"
#include "ui/browser/sidebar.h"
#include "ui/presentation/badges.h"
#include "ui/presentation/describe.h"
#include "ui/presentation/elide.h"
#include "ui/util/gtk-internals.h"
#include "ui/util/labels.h"
#include "ui/views/functions/function-list.h"
#include "ui/views/timeline/timeline-panel.h"
#include "ui/views/views.h"
#include "ui/widgets/controls.h"

#include <glib/gi18n.h>

enum { MAX_NAME = 1000, SPINNER_DELAY_MS = 250 };

struct _TtBrowser {
    TtView parent;

    // From the template.
    GtkWidget *search, *switcher, *frequency_button, *warnings_button, *list_button, *relative;
    AdwButtonContent *warnings;
    GtkMenuButton *filter_button;
    GtkDropDown *chooser;
    AdwBin *rules_bin, *names_bin, *event_bin, *marks;
    GtkPaned *paned, *timeline_paned;
    GtkStack *views;
    GtkLabel *selection, *place, *totals;
    GtkSpinner *spinner;

    GtkWidget *list;
    TtSidebar *sidebar;
    guint32 marked; // The flags that `marks` shows.
    guint spinner_timer;
};

G_DEFINE_FINAL_TYPE(TtBrowser, tt_browser, TT_TYPE_VIEW)

static TtState *state_of(TtBrowser *self) {
    return tt_view_get_state(TT_VIEW(self));
}

static void show_selection(TtBrowser *self, const TtSession *session, TtId id) {
    g_autofree char *name = NULL;
    g_autofree char *place = NULL;
    if (id != TT_NO_ID) {
        name = tt_elide_text(tt_session_function(session, id)->name, MAX_NAME);
        place = tt_describe_origin(session, id);
    }
    gtk_label_set_text(self->selection, name);
    gtk_widget_set_tooltip_text(GTK_WIDGET(self->selection), name);
    gtk_label_set_text(self->place, place);
    guint32 flags = id != TT_NO_ID ? tt_session_function(session, id)->flags : 0;
    if (flags != self->marked) // A live update is not to take a tooltip away.
        adw_bin_set_child(self->marks, tt_badges_new_row(flags));
    self->marked = flags;
}

static void show_totals(TtBrowser *self, const TtSession *session) {
    guint count = session->functions->len;
    g_autofree char *functions = tt_units_count(count);
    g_autofree char *total = tt_units_total(session);
    g_autofree char *text = g_strdup_printf(
        ngettext("%s function · %s in all", "%s functions · %s in all", count), functions, total);
    g_autofree char *whole = tt_units_spent(session, (double)session->reference, 1);
    g_autofree char *relative = g_strdup_printf(_("100%% is the selection’s %s"), whole);
    gtk_label_set_text(self->totals, session->reference ? relative : text);
    gtk_widget_set_visible(self->frequency_button, g_str_equal(session->info.unit, TT_UNIT_TICKS) &&
                                                       session->info.ticks_per_second == 0);
}

static void show_warnings(TtBrowser *self, guint count) {
    g_autofree char *text = g_strdup_printf(ngettext("%u Warning", "%u Warnings", count), count);
    adw_button_content_set_label(self->warnings, text);
    gtk_widget_set_visible(self->warnings_button, count > 0);
}

static void update(TtView *view, TtChanges changes) {
    TtBrowser *self = TT_BROWSER(view);
    TtState *state = state_of(self);
    if (changes & TT_CHANGE_SESSION) {
        show_totals(self, tt_state_get_session(state));
        show_warnings(self, tt_state_get_session(state)->warnings->len);
    }
    if (changes & (TT_CHANGE_SESSION | TT_CHANGE_SELECTION))
        show_selection(self, tt_state_get_session(state), tt_state_get_selection(state));
    const char *search = tt_state_get_search(state);
    if (!g_str_equal(search, gtk_editable_get_text(GTK_EDITABLE(self->search))))
        gtk_editable_set_text(GTK_EDITABLE(self->search), search);
}

void tt_browser_start_search(TtBrowser *self) {
    gtk_widget_grab_focus(self->search);
    gtk_editable_select_region(GTK_EDITABLE(self->search), 0, -1);
}

gboolean tt_browser_drop_hidden_view(TtBrowser *self) {
    guint count;
    const TtViewInfo *views = tt_views_list(&count);
    for (guint i = 0; i < count; i++) {
        GtkWidget *holder = gtk_stack_get_child_by_name(self->views, views[i].name);
        if (holder != gtk_stack_get_visible_child(self->views) &&
            gtk_scrolled_window_get_child(GTK_SCROLLED_WINDOW(holder))) {
            gtk_scrolled_window_set_child(GTK_SCROLLED_WINDOW(holder), NULL);
            return TRUE;
        }
    }
    return FALSE;
}

static void on_relative(TtBrowser *self) {
    gboolean relative = gtk_toggle_button_get_active(GTK_TOGGLE_BUTTON(self->relative)),
             settled = !relative;
    tt_controls_ensure_selection(state_of(self), &settled);
    tt_state_set_relative(state_of(self), relative);
}

static void on_search_changed(TtBrowser *self) {
    if (*gtk_editable_get_text(GTK_EDITABLE(self->search)))
        tt_sidebar_give_turn(self->sidebar, TRUE);
    tt_state_set_search(state_of(self), gtk_editable_get_text(GTK_EDITABLE(self->search)));
}

static void on_search_activated(TtBrowser *self) {
    if (gtk_widget_get_visible(self->list))
        tt_function_list_enter(TT_FUNCTION_LIST(self->list));
}

static void on_search_stopped(TtBrowser *self) {
    gtk_editable_set_text(GTK_EDITABLE(self->search), "");
    gtk_widget_child_focus(self->list, GTK_DIR_TAB_FORWARD);
}

static void on_search_started(TtBrowser *self) {
    if (gtk_widget_get_focus_child(self->search))
        return;
    gtk_widget_grab_focus(self->search);
    gtk_editable_set_position(GTK_EDITABLE(self->search), -1);
}

static gboolean on_search_key(TtBrowser *self, guint key) {
    if (key == GDK_KEY_Down)
        on_search_activated(self);
    return key == GDK_KEY_Down;
}

static gboolean start_spinner(gpointer data) {
    TtBrowser *self = data;
    self->spinner_timer = 0;
    gtk_spinner_start(self->spinner);
    return G_SOURCE_REMOVE;
}

// Brief work, such as that for each live snapshot, should not flicker.
static void on_busy(TtBrowser *self) {
    gboolean busy = tt_state_get_busy(state_of(self));
    gtk_accessible_update_state(GTK_ACCESSIBLE(self), GTK_ACCESSIBLE_STATE_BUSY, busy, -1);
    g_clear_handle_id(&self->spinner_timer, g_source_remove);
    gtk_spinner_stop(self->spinner);
    if (busy)
        self->spinner_timer = g_timeout_add(SPINNER_DELAY_MS, start_spinner, self);
}

static void on_show_view(TtBrowser *self, const char *name) {
    GtkWidget *holder = gtk_stack_get_child_by_name(self->views, name);
    if (holder)
        gtk_stack_set_visible_child(self->views, holder);
    tt_sidebar_give_turn(self->sidebar, FALSE);
}

static void on_view_changed(TtBrowser *self) {
    guint count;
    const TtViewInfo *views = tt_views_list(&count);
    GtkScrolledWindow *holder = GTK_SCROLLED_WINDOW(gtk_stack_get_visible_child(self->views));
    for (guint i = 0; holder && i < count; i++) {
        if (!g_str_equal(views[i].name, gtk_stack_get_visible_child_name(self->views)))
            continue;
        if (!gtk_scrolled_window_get_child(holder))
            gtk_scrolled_window_set_child(holder,
                                          g_object_new(views[i].get_type(), "state", state_of(self),
                                                       "name", views[i].name, NULL));
        gtk_drop_down_set_selected(self->chooser, i);
        tt_sidebar_give_turn(self->sidebar, FALSE);
    }
}

static void on_view_chosen(TtBrowser *self) {
    guint count, chosen = gtk_drop_down_get_selected(self->chooser);
    const TtViewInfo *views = tt_views_list(&count);
    if (chosen < count)
        on_show_view(self, views[chosen].name);
}

static void offer_views(TtBrowser *self) {
    guint count;
    const TtViewInfo *views = tt_views_list(&count);
    const TtSession *whole = tt_state_get_whole(state_of(self));
    for (guint i = 0; i < count; i++)
        if (views[i].applies)
            gtk_widget_set_visible(
                tt_gtk_stack_switcher_button(GTK_STACK_SWITCHER(self->switcher), i),
                whole && views[i].applies(whole));
}

static void add_views(TtBrowser *self) {
    guint count;
    const TtViewInfo *views = tt_views_list(&count);
    g_autoptr(GtkStringList) titles = gtk_string_list_new(NULL);
    for (const TtViewInfo *view = views; view < views + count; view++) {
        // Above a terminal on a small screen a view scrolls, and does not enlarge the window.
        GtkWidget *holder = g_object_new(GTK_TYPE_SCROLLED_WINDOW, "hscrollbar-policy",
                                         GTK_POLICY_NEVER, "focusable", FALSE, NULL);
        gtk_stack_add_titled(self->views, holder, view->name, _(view->title));
        gtk_string_list_append(titles, _(view->title));
    }
    for (guint i = 0; i < count; i++)
        gtk_widget_set_tooltip_text(
            tt_gtk_stack_switcher_button(GTK_STACK_SWITCHER(self->switcher), i),
            views[i].tooltip ? _(views[i].tooltip) : NULL);
    gtk_widget_remove_css_class(self->switcher, "linked");
    gtk_box_layout_set_homogeneous(GTK_BOX_LAYOUT(gtk_widget_get_layout_manager(self->switcher)),
                                   FALSE);
    gtk_drop_down_set_model(self->chooser, G_LIST_MODEL(titles));
    g_signal_connect_object(self->chooser, "notify::selected", G_CALLBACK(on_view_chosen), self,
                            G_CONNECT_SWAPPED);
    g_signal_connect_object(self->views, "notify::visible-child", G_CALLBACK(on_view_changed), self,
                            G_CONNECT_SWAPPED);
    g_signal_connect_object(state_of(self), "changed", G_CALLBACK(offer_views), self,
                            G_CONNECT_SWAPPED);
    offer_views(self);
    on_view_changed(self);
}

static void add_list(TtBrowser *self) {
    self->list =
        g_object_new(TT_TYPE_FUNCTION_LIST, "state", state_of(self), "width-request", 240, NULL);
    gtk_paned_set_start_child(self->paned, self->list);
    self->sidebar = tt_sidebar_new(self->paned, GTK_TOGGLE_BUTTON(self->list_button));
}

static void constructed(GObject *object) {
    TtBrowser *self = TT_BROWSER(object);
    TtState *state = state_of(self);
    G_OBJECT_CLASS(tt_browser_parent_class)->constructed(object);
    add_list(self);
    add_views(self);
    tt_timeline_panel_attach(self->timeline_paned, state);
    tt_filter_menu_attach(self->filter_button);
    adw_bin_set_child(self->rules_bin, g_object_new(TT_TYPE_RULE_BAR, "state", state, NULL));
    adw_bin_set_child(self->names_bin, g_object_new(TT_TYPE_NAMES_BAR, "state", state, NULL));
    adw_bin_set_child(self->event_bin, g_object_new(TT_TYPE_EVENT_PICKER, "state", state, NULL));
    g_signal_connect_object(state, "show-view", G_CALLBACK(on_show_view), self, G_CONNECT_SWAPPED);
    g_signal_connect_object(state, "notify::busy", G_CALLBACK(on_busy), self, G_CONNECT_SWAPPED);
}

static void dispose(GObject *object) {
    TtBrowser *self = TT_BROWSER(object);
    g_signal_handlers_disconnect_by_data(state_of(self), self);
    g_clear_handle_id(&self->spinner_timer, g_source_remove);
    g_clear_object(&self->sidebar);
    G_OBJECT_CLASS(tt_browser_parent_class)->dispose(object);
}

static void tt_browser_class_init(TtBrowserClass *class) {
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->constructed = constructed;
    G_OBJECT_CLASS(class)->dispose = dispose;
    TT_VIEW_CLASS(class)->update = update;
    gtk_widget_class_set_template_from_resource(widget_class, TT_RESOURCES "/browser/browser.ui");
    gtk_widget_class_bind_template_child(widget_class, TtBrowser, search);
    gtk_widget_class_bind_template_child(widget_class, TtBrowser, switcher);
    gtk_widget_class_bind_template_child(widget_class, TtBrowser, filter_button);
    gtk_widget_class_bind_template_child(widget_class, TtBrowser, chooser);
    gtk_widget_class_bind_template_child(widget_class, TtBrowser, rules_bin);
    gtk_widget_class_bind_template_child(widget_class, TtBrowser, names_bin);
    gtk_widget_class_bind_template_child(widget_class, TtBrowser, event_bin);
    gtk_widget_class_bind_template_child(widget_class, TtBrowser, paned);
    gtk_widget_class_bind_template_child(widget_class, TtBrowser, timeline_paned);
    gtk_widget_class_bind_template_child(widget_class, TtBrowser, views);
    gtk_widget_class_bind_template_child(widget_class, TtBrowser, selection);
    gtk_widget_class_bind_template_child(widget_class, TtBrowser, place);
    gtk_widget_class_bind_template_child(widget_class, TtBrowser, marks);
    gtk_widget_class_bind_template_child(widget_class, TtBrowser, totals);
    gtk_widget_class_bind_template_child(widget_class, TtBrowser, spinner);
    gtk_widget_class_bind_template_child(widget_class, TtBrowser, warnings_button);
    gtk_widget_class_bind_template_child(widget_class, TtBrowser, warnings);
    gtk_widget_class_bind_template_child(widget_class, TtBrowser, frequency_button);
    gtk_widget_class_bind_template_child(widget_class, TtBrowser, list_button);
    gtk_widget_class_bind_template_child(widget_class, TtBrowser, relative);
    gtk_widget_class_bind_template_callback(widget_class, on_relative);
    gtk_widget_class_bind_template_callback(widget_class, on_search_changed);
    gtk_widget_class_bind_template_callback(widget_class, on_search_activated);
    gtk_widget_class_bind_template_callback(widget_class, on_search_stopped);
}

static void tt_browser_init(TtBrowser *self) {
    gtk_widget_init_template(GTK_WIDGET(self));
    tt_labels_from_tooltips(GTK_WIDGET(self));
    gtk_search_entry_set_key_capture_widget(GTK_SEARCH_ENTRY(self->search), GTK_WIDGET(self));
    g_signal_connect_swapped(self->search, "search-started", G_CALLBACK(on_search_started), self);
    GtkEventController *keys = gtk_event_controller_key_new();
    gtk_event_controller_set_propagation_phase(keys, GTK_PHASE_CAPTURE);
    g_signal_connect_swapped(keys, "key-pressed", G_CALLBACK(on_search_key), self);
    gtk_widget_add_controller(self->search, keys);
}
