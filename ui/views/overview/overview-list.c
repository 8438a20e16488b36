#include "ui/views/overview/overview-list.h"

#include "data/presentation/units.h"
#include "ui/presentation/describe.h"
#include "ui/views/source/call-sites.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/name-label.h"
#include "ui/widgets/view.h"

#include <glib/gi18n.h>

typedef struct {
    GtkWidget *row, *branch, *name, *detail, *figures, *time, *share, *bar, *graph, *arrow;
    TtOverviewEntry entry;
    guint fold;
} Row;

struct _TtOverviewList {
    AdwBin parent;
    GtkListBox *list;
    TtState *state; // Borrowed.
    TtSession *session;
    GArray *rows;
    guint used;
};

G_DEFINE_FINAL_TYPE(TtOverviewList, tt_overview_list, ADW_TYPE_BIN)

static const Row *row_of(TtOverviewList *self, GtkWidget *inside) {
    GtkWidget *row = gtk_widget_get_ancestor(inside, GTK_TYPE_LIST_BOX_ROW);
    return &g_array_index(self->rows, Row, gtk_list_box_row_get_index(GTK_LIST_BOX_ROW(row)));
}

// The row's function in the state's session, which may be newer than the list's.
static TtId current_function(TtOverviewList *self, const Row *row) {
    return tt_state_follow(self->state, self->session, row->entry.function);
}

static gboolean has_source(TtOverviewList *self, const Row *row) {
    return row->entry.file || tt_session_function(self->session, row->entry.function)->file ||
           tt_sites_heaviest(self->session, TT_NO_ID, row->entry.function);
}

static void show_graph(TtOverviewList *self, GtkWidget *inside) {
    tt_state_select(self->state, current_function(self, row_of(self, inside)));
    tt_state_show_view(self->state, "graph");
}

static void on_activated(TtOverviewList *self, GtkWidget *widget) {
    const Row *row = row_of(self, widget);
    TtId function = current_function(self, row);
    if (row->fold != TT_NO_ID)
        g_signal_emit_by_name(self, "unfold", row->fold);
    else if (function != TT_NO_ID && has_source(self, row))
        tt_state_show_source(self->state, function, row->entry.file, row->entry.line);
    else if (function != TT_NO_ID)
        show_graph(self, widget);
}

static gboolean open_menu(GtkWidget *widget, double x, double y) {
    TtOverviewList *self = TT_OVERVIEW_LIST(gtk_widget_get_ancestor(widget, TT_TYPE_OVERVIEW_LIST));
    TtId function = current_function(self, row_of(self, widget));
    if (function != TT_NO_ID)
        tt_view_popup_function_menu(widget, self->state, function, x, y, NULL);
    return TRUE;
}

static void on_secondary_click(GtkWidget *row, int presses, double x, double y) {
    open_menu(row, x, y);
}

static gboolean on_menu_key(GtkWidget *row, GVariant *arguments, gpointer data) {
    return open_menu(row, gtk_widget_get_width(row) / 3.0, gtk_widget_get_height(row));
}

static void offer_menu(GtkWidget *row) {
    GtkGesture *click = gtk_gesture_click_new();
    gtk_gesture_single_set_button(GTK_GESTURE_SINGLE(click), GDK_BUTTON_SECONDARY);
    g_signal_connect_swapped(click, "released", G_CALLBACK(on_secondary_click), row);
    gtk_widget_add_controller(row, GTK_EVENT_CONTROLLER(click));
    GtkEventController *keys = gtk_shortcut_controller_new();
    gtk_shortcut_controller_add_shortcut(
        GTK_SHORTCUT_CONTROLLER(keys),
        gtk_shortcut_new(gtk_shortcut_trigger_parse_string("Menu|<Shift>F10"),
                         gtk_callback_action_new(on_menu_key, NULL, NULL)));
    gtk_widget_add_controller(row, keys);
}

static GtkWidget *new_figures(Row *row) {
    row->time = tt_controls_label(NULL, "dim-label");
    row->share = tt_controls_label(NULL, NULL);
    row->bar = g_object_new(GTK_TYPE_PROGRESS_BAR, "accessible-role",
                            GTK_ACCESSIBLE_ROLE_PRESENTATION, NULL);
    g_object_set(row->time, "hexpand", TRUE, "width-chars", 11, NULL);
    g_object_set(row->share, "xalign", 1.0, "width-chars", 6, NULL);
    GtkWidget *figures = tt_controls_box(
        GTK_ORIENTATION_VERTICAL, 3, "numeric",
        tt_controls_box(GTK_ORIENTATION_HORIZONTAL, 6, NULL, row->time, row->share, NULL), row->bar,
        NULL);
    g_object_set(figures, "hexpand", FALSE, "valign", GTK_ALIGN_CENTER, NULL);
    return figures;
}

static void append_row(TtOverviewList *self) {
    Row row = {.name = g_object_new(TT_TYPE_NAME_LABEL, "hexpand", TRUE, NULL),
               .detail = tt_controls_label(NULL, "subtitle")};
    gtk_label_set_ellipsize(GTK_LABEL(row.detail), PANGO_ELLIPSIZE_END);
    row.figures = new_figures(&row);
    row.graph =
        g_object_new(GTK_TYPE_BUTTON, "icon-name", "ticktree-graph-symbolic", "has-frame", FALSE,
                     "valign", GTK_ALIGN_CENTER, "tooltip-text", _("Show in Call Graph"), NULL);
    tt_controls_complete(row.graph);
    g_signal_connect_swapped(row.graph, "clicked", G_CALLBACK(show_graph), self);
    row.arrow = gtk_image_new();
    row.branch = g_object_new(GTK_TYPE_LABEL, "xalign", 1.0, "accessible-role",
                              GTK_ACCESSIBLE_ROLE_PRESENTATION, NULL);
    gtk_widget_add_css_class(row.branch, "dim-label");
    GtkWidget *words =
        tt_controls_box(GTK_ORIENTATION_VERTICAL, 0, NULL, row.name, row.detail, NULL);
    gtk_widget_set_valign(words, GTK_ALIGN_CENTER);
    row.row = g_object_new(GTK_TYPE_LIST_BOX_ROW, "child",
                           tt_controls_box(GTK_ORIENTATION_HORIZONTAL, 8, NULL, row.branch, words,
                                           row.figures, row.graph, row.arrow, NULL),
                           NULL);
    offer_menu(row.row);
    gtk_list_box_append(self->list, row.row);
    g_array_append_val(self->rows, row);
}

static Row *next_row(TtOverviewList *self, const char *name, const char *detail,
                     gboolean function) {
    if (self->used == self->rows->len)
        append_row(self);
    Row *row = &g_array_index(self->rows, Row, self->used++);
    tt_name_label_set_text(TT_NAME_LABEL(row->name), name);
    gtk_widget_set_css_classes(row->name, (const char *[]){function ? "heading" : NULL, NULL});
    g_object_set(row->detail, "label", detail ? detail : "", "visible", detail && *detail, NULL);
    gtk_widget_hide(row->branch);
    gtk_widget_set_visible(row->figures, function);
    gtk_widget_set_visible(row->graph, function);
    return row;
}

void tt_overview_list_add(TtOverviewList *self, const TtOverviewEntry *entry) {
    g_autofree char *name = tt_describe_name(self->session, entry->function);
    g_autofree char *details = tt_describe_function(self->session, entry->function);
    double share = entry->is_waiting ? (double)entry->time / (double)self->session->waiting
                                     : tt_units_share(self->session, entry->time);
    g_autofree char *time = tt_units_time(&self->session->info, tt_figure_value(entry->time));
    g_autofree char *percent = entry->is_waiting ? tt_units_percent(share)
                                                 : tt_units_spent_share(self->session, entry->time);
    Row *row = next_row(self, name, entry->detail, TRUE);
    tt_name_label_set_function(TT_NAME_LABEL(row->name), self->session, entry->function);
    row->entry = *entry;
    row->fold = TT_NO_ID;
    gtk_label_set_text(GTK_LABEL(row->time), time);
    gtk_label_set_text(GTK_LABEL(row->share), percent);
    gtk_progress_bar_set_fraction(GTK_PROGRESS_BAR(row->bar), fmin(fmax(share, 0), 1));
    gtk_image_set_from_icon_name(GTK_IMAGE(row->arrow), "go-next-symbolic");
    g_autofree char *tooltip = g_strconcat(details, "\n\n",
                                           has_source(self, row) ? _("Click to see its source")
                                                                 : _("Click to see its call graph"),
                                           NULL);
    g_autofree char *label = g_strjoin(", ", name, time, percent, entry->detail, NULL);
    g_object_set(row->row, "tooltip-text", tooltip, "activatable", TRUE, NULL);
    tt_controls_name(row->row, NULL, label);
}

void tt_overview_list_add_fold(TtOverviewList *self, const char *title, const char *detail,
                               guint fold) {
    Row *row = next_row(self, title, detail, FALSE);
    row->entry = (TtOverviewEntry){.function = TT_NO_ID};
    row->fold = fold;
    gtk_image_set_from_icon_name(GTK_IMAGE(row->arrow),
                                 fold != TT_NO_ID ? "pan-down-symbolic" : NULL);
    g_object_set(row->row, "tooltip-text", detail, "activatable", fold != TT_NO_ID, NULL);
    tt_controls_name(row->row, NULL, title);
}

void tt_overview_list_indent(TtOverviewList *self, guint level, gboolean branches) {
    enum { INDENT = 18 };
    g_object_set(g_array_index(self->rows, Row, self->used - 1).branch, "visible", level > 0,
                 "width-request", (int)level * INDENT, "label", branches ? "↳" : "", NULL);
}

void tt_overview_list_begin(TtOverviewList *self, TtState *state, const TtSession *session) {
    g_autoptr(TtSession) old = self->session;
    self->state = state;
    self->session = tt_session_ref(session);
    self->used = 0;
}

void tt_overview_list_end(TtOverviewList *self) {
    for (guint i = self->rows->len; i-- > self->used;)
        gtk_list_box_remove(self->list, g_array_index(self->rows, Row, i).row);
    g_array_set_size(self->rows, self->used);
}

static void finalize(GObject *object) {
    TtOverviewList *self = TT_OVERVIEW_LIST(object);
    g_clear_pointer(&self->session, tt_session_unref);
    g_array_unref(self->rows);
    G_OBJECT_CLASS(tt_overview_list_parent_class)->finalize(object);
}

static void tt_overview_list_class_init(TtOverviewListClass *class) {
    G_OBJECT_CLASS(class)->finalize = finalize;
    g_signal_new("unfold", TT_TYPE_OVERVIEW_LIST, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                 G_TYPE_NONE, 1, G_TYPE_UINT);
}

static void tt_overview_list_init(TtOverviewList *self) {
    self->rows = g_array_new(FALSE, FALSE, sizeof(Row));
    self->list = g_object_new(GTK_TYPE_LIST_BOX, "selection-mode", GTK_SELECTION_NONE, NULL);
    gtk_widget_add_css_class(GTK_WIDGET(self->list), "boxed-list");
    gtk_widget_add_css_class(GTK_WIDGET(self->list), "overview-list");
    g_signal_connect_swapped(self->list, "row-activated", G_CALLBACK(on_activated), self);
    adw_bin_set_child(ADW_BIN(self), GTK_WIDGET(self->list));
}
