// The table's keys, clicks, context menu and copying.
#include "ui/table/cell.h"
#include "ui/table/table-private.h"
#include "ui/util/gtk-internals.h"

#include <glib/gi18n.h>

typedef struct {
    TtRowOrder *order;
    guint first, count;
    guint64 columns;
} Copy;

static guint selected_position(TtTable *self) {
    return gtk_single_selection_get_selected(self->selection);
}

static GtkWidget *row_widget(TtTable *self, guint position) {
    GHashTableIter cells;
    gpointer cell;
    g_hash_table_iter_init(&cells, self->cells);
    while (g_hash_table_iter_next(&cells, &cell, NULL))
        if (tt_table_cell_get_position(cell) == position && gtk_widget_get_parent(cell))
            return tt_gtk_column_view_row_of(cell);
    return NULL;
}

// Sorting and live updates move the selection to another row widget, and leave the focus behind.
gboolean tt_table_focus_row(TtTable *self) {
    if (!tt_table_is_laid_out(self)) {
        tt_table_reveal_selection(self);
        return gtk_widget_grab_focus(GTK_WIDGET(self->scroller));
    }
    guint position = selected_position(self) == TT_NO_ID ? 0 : selected_position(self);
    tt_table_scroll_to(self, position);
    GtkWidget *row = row_widget(self, position);
    return gtk_widget_grab_focus(row ? row : GTK_WIDGET(self->scroller));
}

gboolean tt_table_has_selection(TtTable *self) {
    return selected_position(self) != TT_NO_ID;
}

void tt_table_enter(TtTable *self) {
    self->enters = self->ordering != NULL;
    if (self->enters)
        return;
    if (selected_position(self) == TT_NO_ID && tt_table_get_count(self) > 0)
        gtk_single_selection_set_selected(self->selection, 0);
    tt_table_focus_row(self);
}

static void free_copy(gpointer data) {
    g_autofree Copy *copy = data;
    tt_row_order_unref(copy->order);
}

static gpointer write_copy(gpointer input, GCancellable *cancellable, GError **error) {
    Copy *copy = input;
    g_autofree char *text =
        tt_row_order_to_text(copy->order, copy->first, copy->count, copy->columns, cancellable);
    return g_utf8_make_valid(text, -1);
}

static void offer_copy(gpointer owner, gpointer result, const GError *error) {
    g_autofree char *text = result;
    gdk_clipboard_set_text(gtk_widget_get_clipboard(owner), text);
    tt_state_toast(tt_view_get_state(owner), "%s", _("Copied to the clipboard"));
}

static void copy_rows(TtTable *self, guint first, guint count) {
    static const TtJob job = {write_copy, offer_copy, free_copy, g_free};
    if (first >= tt_row_order_count(self->order))
        return;
    Copy copy = {tt_row_order_ref(self->order), first, count, self->chosen & ~self->unavailable};
    tt_state_run(tt_view_get_state(TT_VIEW(self)), &job, g_memdup2(&copy, sizeof copy), self,
                 &self->copying);
}

static void on_copy_row(GSimpleAction *action, GVariant *parameter, gpointer self) {
    copy_rows(self, selected_position(self), 1);
}

static void on_copy_all(GSimpleAction *action, GVariant *parameter, gpointer self) {
    copy_rows(self, 0, tt_table_get_count(self));
}

static void popup(TtTable *self, gboolean on_row, double x, double y) {
    g_autoptr(GMenu) own = g_menu_new();
    for (const char *const *item = self->spec->menu; on_row && item && *item; item += 2)
        g_menu_append(own, _(item[0]), item[1]);
    if (on_row)
        g_menu_append(own, _("Copy _Row"), "table.copy-row");
    g_menu_append(own, _("Copy _All Rows"), "table.copy-all");
    g_autoptr(GMenuModel) columns = tt_table_columns_menu(self);
    g_autoptr(GMenu) menu = g_menu_new();
    g_menu_append_section(menu, NULL, G_MENU_MODEL(own));
    g_menu_append_section(menu, NULL, columns);
    TtId function = on_row ? tt_table_function_of(self, self->selected) : TT_NO_ID;
    tt_view_popup_function_menu(GTK_WIDGET(self), tt_view_get_state(TT_VIEW(self)), function, x, y,
                                G_MENU_MODEL(menu));
}

static void popup_at_selection(TtTable *self) {
    GtkWidget *row = row_widget(self, selected_position(self));
    double x = 0, y = 0;
    if (row)
        gtk_widget_translate_coordinates(row, GTK_WIDGET(self), gtk_widget_get_height(row),
                                         gtk_widget_get_height(row), &x, &y);
    popup(self, row != NULL, x, y);
}

static TtTableCell *cell_at(TtTable *self, double x, double y) {
    GtkWidget *picked = gtk_widget_pick(GTK_WIDGET(self), x, y, GTK_PICK_DEFAULT);
    return TT_IS_TABLE_CELL(picked) ? TT_TABLE_CELL(picked) : NULL;
}

static gboolean asks_for_menu(GtkGestureClick *click) {
    return gtk_gesture_single_get_current_button(GTK_GESTURE_SINGLE(click)) == GDK_BUTTON_SECONDARY;
}

static gboolean asks_to_toggle(GtkGestureClick *click) {
    GdkModifierType held =
        gtk_event_controller_get_current_event_state(GTK_EVENT_CONTROLLER(click));
    return (held & gtk_accelerator_get_default_mod_mask()) == GDK_CONTROL_MASK;
}

static void on_pressed(GtkGestureClick *click, int presses, double x, double y, TtTable *self) {
    TtTableCell *cell = cell_at(self, x, y);
    if (asks_for_menu(click)) {
        gtk_gesture_set_state(GTK_GESTURE(click), GTK_EVENT_SEQUENCE_CLAIMED);
    } else if (cell && self->several && asks_to_toggle(click)) {
        // GTK 4.8 would toggle the row at the press, and toggle it back at the release.
        gtk_gesture_set_state(GTK_GESTURE(click), GTK_EVENT_SEQUENCE_CLAIMED);
        guint position = tt_table_cell_get_position(cell);
        gtk_widget_grab_focus(row_widget(self, position));
        gtk_widget_activate_action(self->list, "list.select-item", "(ubb)", position, TRUE, FALSE);
    } else if (cell) {
        guint row = tt_row_order_row(self->order, tt_table_cell_get_position(cell));
        gtk_widget_translate_coordinates(GTK_WIDGET(self), GTK_WIDGET(cell), x, y, &x, &y);
        TtExpander expander = tt_table_cell_expander_at(cell, x);
        if (expander < TT_EXPANDER_CLOSED)
            return;
        gtk_gesture_set_state(GTK_GESTURE(click), GTK_EVENT_SEQUENCE_CLAIMED);
        g_signal_emit_by_name(self, "row-expanded", row, expander == TT_EXPANDER_CLOSED);
    }
}

static void on_released(GtkGestureClick *click, int presses, double x, double y, TtTable *self) {
    if (!asks_for_menu(click) || !gtk_widget_contains(GTK_WIDGET(self), x, y))
        return;
    TtTableCell *cell = cell_at(self, x, y);
    if (cell)
        gtk_single_selection_set_selected(self->selection, tt_table_cell_get_position(cell));
    popup(self, cell != NULL, x, y);
}

static gboolean on_key(GtkEventControllerKey *keys, guint key, guint code, GdkModifierType held,
                       TtTable *self) {
    held &= gtk_accelerator_get_default_mod_mask();
    if (key == GDK_KEY_Menu || (key == GDK_KEY_F10 && held == GDK_SHIFT_MASK)) {
        tt_table_focus_row(self);
        popup_at_selection(self);
        return GDK_EVENT_STOP;
    }
    if (key == GDK_KEY_c && held == GDK_CONTROL_MASK) {
        copy_rows(self, selected_position(self), 1);
        return GDK_EVENT_STOP;
    }
    if (!held && (key == GDK_KEY_Left || key == GDK_KEY_Right) && self->spec->presorted &&
        self->selected != TT_NO_ID) {
        g_signal_emit_by_name(self, "row-expanded", self->selected, key == GDK_KEY_Right);
        return GDK_EVENT_STOP;
    }
    return GDK_EVENT_PROPAGATE;
}

static gboolean move(GtkWidget *widget, GVariant *arguments, gpointer data) {
    TtTable *self = data;
    gint64 count = tt_row_order_count(self->order), step = g_variant_get_int32(arguments);
    GtkAdjustment *scroll = gtk_scrolled_window_get_vadjustment(self->scroller);
    if (ABS(step) == 2)
        step = step / 2 *
               (gint64)((double)count * gtk_adjustment_get_page_size(scroll) /
                        gtk_adjustment_get_upper(scroll));
    gint64 from = selected_position(self) == TT_NO_ID ? -1 : (gint64)selected_position(self);
    if (count > 0)
        gtk_single_selection_set_selected(self->selection, CLAMP(from + step, 0, count - 1));
    tt_table_focus_row(self);
    return TRUE;
}

static gboolean activate(GtkWidget *widget, GVariant *arguments, gpointer data) {
    TtTable *self = data;
    tt_table_enter(self);
    g_signal_emit_by_name(self->view, "activate", selected_position(self));
    return TRUE;
}

// These keys start from the selected row, where GTK's would start from the focused one.
static GtkEventController *new_movement_keys(TtTable *self) {
    static const struct {
        const char *keys;
        GtkShortcutFunc act;
        int step; // 2 is a page.
    } bindings[] = {
        {"Up|KP_Up", move, -1},
        {"Down|KP_Down", move, 1},
        {"Page_Up|KP_Page_Up", move, -2},
        {"Page_Down|KP_Page_Down", move, 2},
        {"Home|KP_Home", move, -G_MAXINT32},
        {"End|KP_End", move, G_MAXINT32},
        {"Return|KP_Enter", activate, 0},
    };
    GtkEventController *keys = gtk_shortcut_controller_new();
    for (gsize i = 0; i < G_N_ELEMENTS(bindings); i++)
        gtk_shortcut_controller_add_shortcut(
            GTK_SHORTCUT_CONTROLLER(keys),
            gtk_shortcut_new_with_arguments(gtk_shortcut_trigger_parse_string(bindings[i].keys),
                                            gtk_callback_action_new(bindings[i].act, self, NULL),
                                            "i", bindings[i].step));
    return keys;
}

static void capture(GtkWidget *widget, gpointer controller) {
    gtk_event_controller_set_propagation_phase(controller, GTK_PHASE_CAPTURE);
    gtk_widget_add_controller(widget, controller);
}

void tt_table_connect_input(TtTable *self) {
    static const GActionEntry entries[] = {
        {.name = "copy-row", .activate = on_copy_row},
        {.name = "copy-all", .activate = on_copy_all},
    };
    g_action_map_add_action_entries(G_ACTION_MAP(self->actions), entries, G_N_ELEMENTS(entries),
                                    self);
    GtkGesture *click = gtk_gesture_click_new();
    gtk_gesture_single_set_button(GTK_GESTURE_SINGLE(click), 0);
    g_signal_connect(click, "pressed", G_CALLBACK(on_pressed), self);
    g_signal_connect(click, "released", G_CALLBACK(on_released), self);
    capture(GTK_WIDGET(self->scroller), click);
    GtkEventController *keys = gtk_event_controller_key_new();
    g_signal_connect(keys, "key-pressed", G_CALLBACK(on_key), self);
    capture(GTK_WIDGET(self->scroller), keys);
    capture(GTK_WIDGET(self->scroller), new_movement_keys(self));
}
