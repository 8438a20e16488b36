// Lets the user select several rows of a table, with Ctrl and Shift.
//
// The view shows `several`. The table's own selection stays what keys move and what a menu acts on,
// and is the row that was added last.
#include "ui/table/table-private.h"

static void on_several_changed(TtTable *self, guint first, guint count) {
    if (self->quiet)
        return;
    g_autoptr(GtkBitset) positions = gtk_selection_model_get_selection(self->several);
    g_autoptr(GtkBitset) added = gtk_bitset_new_range(first, count);
    gtk_bitset_intersect(added, positions);
    guint position = gtk_bitset_get_minimum(gtk_bitset_is_empty(added) ? positions : added);
    gtk_bitset_remove_all(self->several_rows);
    GtkBitsetIter at;
    guint each;
    for (gtk_bitset_iter_init_first(&at, positions, &each); gtk_bitset_iter_is_valid(&at);
         gtk_bitset_iter_next(&at, &each))
        gtk_bitset_add(self->several_rows, tt_row_order_row(self->order, each));
    tt_table_mark(self, tt_row_order_row(self->order, position));
    g_signal_emit_by_name(self, "row-selected", self->selected);
}

// Through the view, which then starts a range from this row.
static void on_single_changed(TtTable *self) {
    if (!self->quiet && tt_table_has_selection(self))
        gtk_widget_activate_action(self->list, "list.select-item", "(ubb)",
                                   gtk_single_selection_get_selected(self->selection), FALSE,
                                   FALSE);
}

void tt_table_allow_several(TtTable *self) {
    g_return_if_fail(!self->several && !self->order);
    self->several =
        GTK_SELECTION_MODEL(gtk_multi_selection_new(G_LIST_MODEL(g_object_ref(self->positions))));
    self->several_rows = gtk_bitset_new_empty();
    gtk_column_view_set_model(self->view, self->several);
    g_signal_connect_object(self->several, "selection-changed", G_CALLBACK(on_several_changed),
                            self, G_CONNECT_SWAPPED);
    g_signal_connect_swapped(self->selection, "notify::selected", G_CALLBACK(on_single_changed),
                             self);
}

void tt_table_restore_several(TtTable *self) {
    g_autoptr(GtkBitset) positions = gtk_bitset_new_empty();
    g_autoptr(GtkBitset) all = gtk_bitset_new_range(0, tt_row_order_count(self->order));
    for (guint position = 0; position < tt_row_order_count(self->order); position++)
        if (gtk_bitset_contains(self->several_rows, tt_row_order_row(self->order, position)))
            gtk_bitset_add(positions, position);
    self->quiet = TRUE;
    gtk_selection_model_set_selection(self->several, positions, all);
    self->quiet = FALSE;
    if (!tt_table_has_selection(self))
        tt_table_mark(self, tt_row_order_row(self->order, gtk_bitset_get_minimum(positions)));
}

GArray *tt_table_list_selected(TtTable *self) {
    GtkSelectionModel *model = gtk_column_view_get_model(self->view);
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(guint));
    for (guint position = 0; position < tt_row_order_count(self->order); position++)
        if (gtk_selection_model_is_selected(model, position))
            g_array_append_vals(rows, &(guint){tt_row_order_row(self->order, position)}, 1);
    return rows;
}
