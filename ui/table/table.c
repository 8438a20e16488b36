// The table's rows and its selection.
#include "data/model/search.h"

#include "data/model/events.h"
#include "ui/table/cell.h"
#include "ui/table/table-private.h"
#include "ui/util/gtk-internals.h"

#include <glib/gi18n.h>

G_DEFINE_FINAL_TYPE(TtTable, tt_table, TT_TYPE_VIEW)

static TtState *state_of(TtTable *self) {
    return tt_view_get_state(TT_VIEW(self));
}

static void each_cell(TtTable *self, void (*visit)(TtTableCell *cell)) {
    GHashTableIter cells;
    gpointer cell;
    g_hash_table_iter_init(&cells, self->cells);
    while (g_hash_table_iter_next(&cells, &cell, NULL))
        visit(cell);
}

// Rows may lag behind a live session, so their ids are carried over.
TtId tt_table_function_of(TtTable *self, guint row) {
    if (!self->spec->function || !self->order || row == TT_NO_ID)
        return TT_NO_ID;
    const TtRows *rows = self->order->rows;
    return tt_state_follow(state_of(self), rows->session, self->spec->function(rows->data, row));
}

static guint row_of(TtTable *self, TtId function) {
    if (!self->order || function == TT_NO_ID)
        return TT_NO_ID;
    const TtSession *session = tt_state_get_session(state_of(self));
    return tt_row_order_find_function(
        self->order, tt_search_counterpart(self->order->rows->session, session, function));
}

// Until then GTK 4.8 divides by zero when it scrolls to a row or gives one the focus, and after the
// next long jump it shows no rows at all.
gboolean tt_table_is_laid_out(TtTable *self) {
    return gtk_adjustment_get_page_size(gtk_scrolled_window_get_vadjustment(self->scroller)) > 0;
}

void tt_table_scroll_to(TtTable *self, guint position) {
    if (position < tt_row_order_count(self->order) && tt_table_is_laid_out(self))
        gtk_widget_activate_action(self->list, "list.scroll-to-item", "u", position);
}

void tt_table_mark(TtTable *self, guint row) {
    guint position = tt_row_order_position(self->order, row);
    self->selected = row;
    self->quiet = TRUE;
    // Only the table may unselect: Ctrl+click would hide a selection that still counts.
    gtk_single_selection_set_can_unselect(self->selection, TRUE);
    gtk_single_selection_set_selected(self->selection, position);
    gtk_single_selection_set_can_unselect(self->selection, FALSE);
    self->quiet = FALSE;
}

static void center(TtTable *self, guint position) {
    GtkAdjustment *scroll = gtk_scrolled_window_get_vadjustment(self->scroller);
    double page = gtk_adjustment_get_page_size(scroll), top = gtk_adjustment_get_value(scroll);
    double height = gtk_adjustment_get_upper(scroll) / tt_row_order_count(self->order);
    double middle = (position + .5) * height;
    if (middle - height / 2 < top || middle + height / 2 > top + page)
        gtk_adjustment_set_value(scroll, middle - page / 2);
}

// Where a row lies is known only after the layout that follows the first tick.
static gboolean center_selection(GtkWidget *widget, GdkFrameClock *clock, gpointer data) {
    TtTable *self = TT_TABLE(widget);
    if (--self->centering > 0)
        return G_SOURCE_CONTINUE;
    if (!tt_table_is_laid_out(self))
        return G_SOURCE_REMOVE;
    gboolean has_selection = tt_table_has_selection(self);
    if (has_selection)
        center(self, gtk_single_selection_get_selected(self->selection));
    if (gtk_widget_is_focus(GTK_WIDGET(self->scroller)) ||
        (has_selection && gtk_widget_get_focus_child(self->list)))
        tt_table_focus_row(self);
    return G_SOURCE_REMOVE;
}

void tt_table_reveal_selection(TtTable *self) {
    if (self->centering == 0)
        gtk_widget_add_tick_callback(GTK_WIDGET(self), center_selection, NULL, NULL);
    self->centering = 2;
}

void tt_table_select(TtTable *self, guint row) {
    tt_table_mark(self, row);
    tt_table_reveal_selection(self);
}

guint tt_table_get_selected(TtTable *self) {
    return self->selected;
}

static void show_order(gpointer owner, gpointer result, const GError *error) {
    TtTable *self = owner;
    TtRowOrder *order = result;
    gboolean same_rows = self->order && self->order->rows == order->rows;
    gboolean search_ended = same_rows && *self->order->search && !*order->search;
    TtId function = TT_NO_ID;
    if (self->spec->follows_selection)
        function = tt_state_get_selection(state_of(self));
    else if (self->keep_place && !same_rows)
        function = tt_table_function_of(self, self->selected);
    GtkWidget *focused = gtk_widget_get_focus_child(GTK_WIDGET(self));
    gboolean had_focus = focused && !GTK_IS_POPOVER(focused); // An open menu keeps it.

    g_clear_pointer(&self->order, tt_row_order_unref);
    self->order = tt_row_order_ref(order);
    tt_table_word_titles(self);
    tt_table_sample_widths(self);
    if (self->fit_idle)
        tt_table_fit_columns(self);
    if (!self->keep_place)
        tt_table_scroll_to(self, 0);
    self->quiet = TRUE;
    tt_positions_set_count(self->positions, tt_row_order_count(order));
    each_cell(self, tt_table_cell_invalidate);
    gtk_widget_set_visible(GTK_WIDGET(self->placeholder), tt_row_order_count(order) == 0);

    gboolean keeps_row = same_rows || (self->keep_place && !self->spec->function &&
                                       self->selected < order->rows->count);
    tt_table_mark(self, keeps_row ? self->selected : row_of(self, function));
    if (self->several)
        tt_table_restore_several(self);
    if (search_ended)
        tt_table_reveal_selection(self);
    if (self->enters)
        tt_table_enter(self);
    if (had_focus && !gtk_widget_get_focus_child(self->list))
        tt_table_focus_row(self);
    self->keep_place = TRUE;
    g_signal_emit_by_name(self, "rows-shown");
}

static gpointer compute_order(gpointer order, GCancellable *cancellable, GError **error) {
    tt_row_order_compute(order, cancellable);
    return order;
}

void tt_table_reorder(TtTable *self, gboolean keep_place) {
    static const TtJob job = {compute_order, show_order, (GDestroyNotify)tt_row_order_unref, NULL};
    if (!self->rows)
        return;
    self->keep_place &= keep_place;
    TtRowOrder *order = tt_row_order_new(self->rows, self->sort_column, self->descending,
                                         tt_state_get_search(state_of(self)), self->order);
    if (!tt_row_order_is_quick(order)) {
        tt_state_run(state_of(self), &job, order, self, &self->ordering);
        return;
    }
    tt_job_cancel(&self->ordering);
    show_order(self, compute_order(order, NULL, NULL), NULL);
    tt_row_order_unref(order);
}

void tt_table_set_rows(TtTable *self, const TtSession *session, gpointer data,
                       GDestroyNotify free_data, guint count, gboolean keep_place) {
    for (guint i = 0; i < self->spec->column_count; i++)
        if (self->spec->columns[i].flags & TT_TABLE_COLUMN_WAITING)
            tt_table_set_column_available(self, i, session && tt_event_shows_waiting(session));
    g_clear_pointer(&self->rows, tt_rows_unref);
    self->rows = tt_rows_new(&(TtRows){self->spec, data, free_data, count, (TtSession *)session});
    tt_table_reorder(self, keep_place);
}

gconstpointer tt_table_get_data(TtTable *self) {
    return self->order ? self->order->rows->data : NULL;
}

guint tt_table_get_count(TtTable *self) {
    return tt_row_order_count(self->order);
}

void tt_table_set_placeholder(TtTable *self, const char *text) {
    gtk_label_set_text(self->placeholder, text);
}

static void update(TtView *view, TtChanges changes) {
    TtTable *self = TT_TABLE(view);
    TtId selection = tt_state_get_selection(state_of(self));
    if (changes & TT_CHANGE_SEARCH && self->spec->search &&
        (self->ordering || !self->order ||
         !g_str_equal(self->order->search, tt_state_get_search(state_of(self)))))
        tt_table_reorder(self, FALSE);
    if (changes & TT_CHANGE_SELECTION && self->spec->follows_selection &&
        tt_table_function_of(self, self->selected) != selection)
        tt_table_select(self, row_of(self, selection));
}

static void on_selected(TtTable *self) {
    guint row = tt_row_order_row(self->order, gtk_single_selection_get_selected(self->selection));
    if (self->quiet || row == TT_NO_ID)
        return;
    self->selected = row;
    if (self->spec->follows_selection)
        tt_state_select(state_of(self), tt_table_function_of(self, row));
    g_signal_emit_by_name(self, "row-selected", row);
}

static void on_activated(TtTable *self, guint position) {
    guint row = tt_row_order_row(self->order, position);
    if (row == TT_NO_ID)
        return;
    tt_state_select(state_of(self), tt_table_function_of(self, row));
    g_signal_emit_by_name(self, "row-activated", row);
}

static void on_scrolled(TtTable *self) {
    each_cell(self, tt_table_cell_expose);
}

GtkWidget *tt_table_new(TtState *state, const TtTableSpec *spec) {
    g_return_val_if_fail(spec->column_count <= 64, NULL); // Sets of columns are bit masks.
    g_return_val_if_fail(spec->sort_column < spec->column_count, NULL);
    TtTable *self = g_object_new(TT_TYPE_TABLE, "state", state, "name", spec->name, NULL);
    self->spec = spec;
    gtk_accessible_update_property(GTK_ACCESSIBLE(self->view), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                   _(spec->label), -1);
    tt_table_build_columns(self);
    tt_table_connect_input(self);
    return GTK_WIDGET(self);
}

// GTK 4.8 would have Tab visit every row.
static gboolean focus(GtkWidget *widget, GtkDirectionType direction) {
    GtkWidget *focused = gtk_widget_get_focus_child(widget);
    if (GTK_IS_POPOVER(focused))
        return gtk_widget_child_focus(focused, direction);
    return !focused && tt_table_focus_row(TT_TABLE(widget));
}

static gboolean grab_focus(GtkWidget *widget) {
    return tt_table_focus_row(TT_TABLE(widget));
}

static void unmap(GtkWidget *widget) {
    tt_table_save_layout(TT_TABLE(widget));
    GTK_WIDGET_CLASS(tt_table_parent_class)->unmap(widget);
}

static void dispose(GObject *object) {
    TtTable *self = TT_TABLE(object);
    self->quiet = TRUE;
    // The view changes its sorting as its columns go, which would start a job.
    if (self->view)
        g_signal_handlers_disconnect_by_data(gtk_column_view_get_sorter(self->view), self);
    self->view = NULL;
    tt_job_cancel(&self->ordering);
    tt_job_cancel(&self->copying);
    G_OBJECT_CLASS(tt_table_parent_class)->dispose(object);
    g_clear_handle_id(&self->fit_idle, g_source_remove);
}

static void finalize(GObject *object) {
    TtTable *self = TT_TABLE(object);
    g_clear_pointer(&self->rows, tt_rows_unref);
    g_clear_pointer(&self->order, tt_row_order_unref);
    g_clear_object(&self->several);
    g_clear_pointer(&self->several_rows, gtk_bitset_unref);
    g_object_unref(self->selection);
    g_object_unref(self->positions);
    g_object_unref(self->actions);
    g_ptr_array_unref(self->columns);
    g_hash_table_unref(self->cells);
    g_free(self->widths);
    G_OBJECT_CLASS(tt_table_parent_class)->finalize(object);
}

static void add_signal(const char *name, guint parameters) {
    g_signal_new(name, TT_TYPE_TABLE, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE,
                 parameters, G_TYPE_UINT, G_TYPE_BOOLEAN);
}

static void tt_table_class_init(TtTableClass *class) {
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->dispose = dispose;
    G_OBJECT_CLASS(class)->finalize = finalize;
    TT_VIEW_CLASS(class)->update = update;
    TT_VIEW_CLASS(class)->needs_no_session = TRUE;
    widget_class->focus = focus;
    widget_class->grab_focus = grab_focus;
    widget_class->unmap = unmap;
    add_signal("row-selected", 1);
    add_signal("row-activated", 1);
    add_signal("row-expanded", 2);
    add_signal("rows-shown", 0);
    add_signal("sort-changed", 0);
    gtk_widget_class_set_template_from_resource(widget_class, TT_RESOURCES "/table/table.ui");
    gtk_widget_class_bind_template_child(widget_class, TtTable, view);
    gtk_widget_class_bind_template_child(widget_class, TtTable, scroller);
    gtk_widget_class_bind_template_child(widget_class, TtTable, placeholder);
}

static void tt_table_init(TtTable *self) {
    gtk_widget_init_template(GTK_WIDGET(self));
    self->selected = TT_NO_ID;
    self->cells = g_hash_table_new(NULL, NULL);
    self->columns = g_ptr_array_new_with_free_func(g_object_unref);
    self->actions = g_simple_action_group_new();
    gtk_widget_insert_action_group(GTK_WIDGET(self), "table", G_ACTION_GROUP(self->actions));
    self->positions = g_object_new(TT_TYPE_POSITIONS, NULL);
    self->selection = g_object_new(GTK_TYPE_SINGLE_SELECTION, "autoselect", FALSE, "can-unselect",
                                   FALSE, "model", self->positions, NULL);
    gtk_column_view_set_model(self->view, GTK_SELECTION_MODEL(self->selection));
    self->list = tt_gtk_column_view_list(self->view);

    GtkAdjustment *scroll = gtk_scrolled_window_get_vadjustment(self->scroller);
    g_signal_connect_object(scroll, "changed", G_CALLBACK(on_scrolled), self, G_CONNECT_SWAPPED);
    g_signal_connect_object(scroll, "value-changed", G_CALLBACK(on_scrolled), self,
                            G_CONNECT_SWAPPED);
    g_signal_connect_swapped(self->selection, "notify::selected", G_CALLBACK(on_selected), self);
    g_signal_connect_swapped(self->view, "activate", G_CALLBACK(on_activated), self);
}
