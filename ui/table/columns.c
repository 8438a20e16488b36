// The table's columns: their headers, sorting, the chooser, and what is remembered of them.
#include "data/presentation/wording.h"
#include "ui/table/cell.h"
#include "ui/table/table-private.h"
#include "ui/util/gtk-internals.h"
#include "ui/util/settings.h"

#include <glib/gi18n.h>

// The sort column, whether it descends, and for each column whether it is chosen and its width.
#define LAYOUT_TYPE "(sba{s(bi)})"

// Identifies a column to its factory and its sorter.
typedef struct {
    TtTable *table;
    guint column;
} Place;

static Place *new_place(TtTable *self, guint column) {
    return g_memdup2(&(Place){self, column}, sizeof(Place));
}

static GtkColumnViewColumn *column_at(TtTable *self, guint column) {
    return g_ptr_array_index(self->columns, column);
}

static guint find_column(TtTable *self, const char *id) {
    for (guint column = 0; column < self->spec->column_count; column++)
        if (g_str_equal(self->spec->columns[column].id, id))
            return column;
    return self->spec->sort_column;
}

static gboolean starts_ascending(TtTable *self, guint column) {
    return (self->spec->columns[column].flags &
            (TT_TABLE_COLUMN_TEXT | TT_TABLE_COLUMN_ASCENDING)) != 0;
}

static void set_up_cell(GtkListItemFactory *factory, GtkListItem *item, Place *place) {
    gtk_list_item_set_child(item, tt_table_cell_new(place->table, item, place->column));
}

static void bind_cell(GtkListItemFactory *factory, GtkListItem *item) {
    tt_table_cell_invalidate(TT_TABLE_CELL(gtk_list_item_get_child(item)));
}

// GTK 4.8 does not tell which column sorts, so each column's sorter tells when it is consulted.
// For most figures GTK's "ascending" is descending: a first click brings the largest to the top.
static int tell_column(gconstpointer a, gconstpointer b, gpointer data) {
    Place *place = data;
    place->table->sort_column = place->column;
    return GTK_ORDERING_SMALLER;
}

static void on_sorter_changed(TtTable *self) {
    GtkSorter *sorter = gtk_column_view_get_sorter(self->view);
    GtkOrdering ordering = gtk_sorter_compare(sorter, self, self->view);
    if (ordering == GTK_ORDERING_EQUAL)
        return;
    self->descending =
        (ordering == GTK_ORDERING_LARGER) == starts_ascending(self, self->sort_column);
    g_simple_action_set_state(
        G_SIMPLE_ACTION(g_action_map_lookup_action(G_ACTION_MAP(self->actions), "sort")),
        g_variant_new_uint32(self->sort_column));
    tt_table_queue_fit(self);
    if (gtk_widget_get_mapped(GTK_WIDGET(self))) // A header does not take the keyboard itself.
        tt_table_focus_row(self);
    if (!self->spec->presorted)
        tt_table_reorder(self, FALSE);
    g_signal_emit_by_name(self, "sort-changed");
}

// GTK makes the cells of hidden columns too, for 200 rows, so a column joins the view when needed.
void tt_table_attach_column(TtTable *self, guint column) {
    if (self->attached >> column & 1)
        return;
    int place = __builtin_popcountll(self->attached & ((G_GUINT64_CONSTANT(1) << column) - 1));
    self->attached |= G_GUINT64_CONSTANT(1) << column;
    gtk_column_view_append_column(self->view, column_at(self, column));
    GtkWidget *title = tt_gtk_column_view_last_title(self->view);
    // GTK 4.8 puts the widgets in order only for a column that it already has.
    gtk_column_view_insert_column(self->view, place, column_at(self, column));

    const TtTableColumn *spec = &self->spec->columns[column];
    gtk_widget_set_tooltip_text(title, spec->tooltip ? _(spec->tooltip) : NULL);
    if (!starts_ascending(self, column))
        gtk_widget_add_css_class(title, "figure");
    if (!(spec->flags & TT_TABLE_COLUMN_TEXT))
        gtk_widget_set_halign(tt_gtk_column_title_content(title), GTK_ALIGN_END);
}

static void sort_by(TtTable *self, guint column, gboolean descending) {
    tt_table_attach_column(self, column);
    gtk_column_view_sort_by_column(
        self->view, column_at(self, column),
        descending == starts_ascending(self, column) ? GTK_SORT_DESCENDING : GTK_SORT_ASCENDING);
}

guint tt_table_get_sort(TtTable *self, gboolean *descending) {
    *descending = self->descending;
    return self->sort_column;
}

static void on_sort(GSimpleAction *action, GVariant *parameter, gpointer data) {
    TtTable *self = data;
    guint column = g_variant_get_uint32(parameter);
    sort_by(self, column,
            column == self->sort_column ? !self->descending : !starts_ascending(self, column));
}

static void on_choose(GSimpleAction *action, GVariant *value, Place *place) {
    g_simple_action_set_state(action, value);
    place->table->chosen ^= G_GUINT64_CONSTANT(1) << place->column;
    tt_table_fit_columns(place->table);
}

void tt_table_word_titles(TtTable *self) {
    for (guint column = 0; column < self->columns->len; column++)
        gtk_column_view_column_set_title(
            column_at(self, column),
            tt_wording(self->order->rows->session, _(self->spec->columns[column].title)));
}

GMenuModel *tt_table_columns_menu(TtTable *self) {
    g_autoptr(GMenu) sorts = g_menu_new();
    g_autoptr(GMenu) choices = g_menu_new();
    for (guint column = 0; column < self->columns->len; column++) {
        if (self->unavailable >> column & 1)
            continue;
        const char *title = gtk_column_view_column_get_title(column_at(self, column));
        g_autofree char *sort = g_strdup_printf("table.sort(uint32 %u)", column);
        g_autofree char *choose = g_strdup_printf("table.choose-%u", column);
        if (self->chosen >> column & 1)
            g_menu_append(sorts, title, sort);
        if (!(self->spec->columns[column].flags & TT_TABLE_COLUMN_EXPAND))
            g_menu_append(choices, title, choose);
    }
    GMenu *menu = g_menu_new();
    g_menu_append_submenu(menu, _("S_ort By"), G_MENU_MODEL(sorts));
    g_menu_append_submenu(menu, _("Col_umns"), G_MENU_MODEL(choices));
    return G_MENU_MODEL(menu);
}

void tt_table_set_column_available(TtTable *self, guint column, gboolean available) {
    g_return_if_fail(column < self->spec->column_count);
    guint64 bit = G_GUINT64_CONSTANT(1) << column;
    if (available == !(self->unavailable & bit))
        return;
    self->unavailable = available ? self->unavailable & ~bit : self->unavailable | bit;
    tt_table_queue_fit(self);
    if (!available && column == self->sort_column && column != self->spec->sort_column)
        sort_by(self, self->spec->sort_column, !starts_ascending(self, self->spec->sort_column));
}

static void add_column(TtTable *self, guint index) {
    const TtTableColumn *spec = &self->spec->columns[index];
    GtkListItemFactory *factory = gtk_signal_list_item_factory_new();
    Place *place = new_place(self, index);
    g_signal_connect(factory, "setup", G_CALLBACK(set_up_cell), place);
    g_signal_connect(factory, "bind", G_CALLBACK(bind_cell), NULL);
    GtkColumnViewColumn *column = gtk_column_view_column_new(_(spec->title), factory);
    g_autoptr(GtkSorter) sorter = GTK_SORTER(gtk_custom_sorter_new(tell_column, place, g_free));
    g_object_set(column, "sorter", sorter, "resizable", TRUE, "expand",
                 (spec->flags & TT_TABLE_COLUMN_EXPAND) != 0, NULL);
    g_ptr_array_add(self->columns, column);
    if (!(spec->flags & TT_TABLE_COLUMN_HIDDEN))
        self->chosen |= G_GUINT64_CONSTANT(1) << index;
}

static void add_choice(TtTable *self, guint column) {
    g_autofree char *name = g_strdup_printf("choose-%u", column);
    g_autoptr(GSimpleAction) action = g_simple_action_new_stateful(
        name, NULL, g_variant_new_boolean((self->chosen >> column & 1) != 0));
    Place *place = new_place(self, column);
    g_object_set_data_full(G_OBJECT(action), "place", place, g_free);
    g_signal_connect(action, "change-state", G_CALLBACK(on_choose), place);
    g_action_map_add_action(G_ACTION_MAP(self->actions), G_ACTION(action));
}

static void restore_layout(TtTable *self) {
    const char *sort_id = "";
    gboolean descending = !starts_ascending(self, self->spec->sort_column);
    g_autoptr(GVariant) tables = g_settings_get_value(tt_settings_get(), "tables");
    g_autoptr(GVariant) columns = NULL;
    g_variant_lookup(tables, self->spec->name, "(&sb@a{s(bi)})", &sort_id, &descending, &columns);
    for (guint column = 0; columns && column < self->columns->len; column++) {
        gboolean chosen;
        int width;
        if (!g_variant_lookup(columns, self->spec->columns[column].id, "(bi)", &chosen, &width))
            continue;
        self->chosen &= ~(G_GUINT64_CONSTANT(1) << column);
        self->chosen |= (guint64)chosen << column;
        self->widths[column].chosen = MAX(width, 0);
    }
    sort_by(self, find_column(self, sort_id), descending);
}

static GVariant *describe_layout(TtTable *self) {
    GVariantBuilder columns = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a{s(bi)}"));
    for (guint column = 0; column < self->columns->len; column++)
        g_variant_builder_add(&columns, "{s(bi)}", self->spec->columns[column].id,
                              (self->chosen >> column & 1) != 0, self->widths[column].chosen);
    return g_variant_new(LAYOUT_TYPE, self->spec->columns[self->sort_column].id, self->descending,
                         &columns);
}

void tt_table_save_layout(TtTable *self) {
    g_autoptr(GVariant) old = g_settings_get_value(tt_settings_get(), "tables");
    GVariantBuilder tables = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a{s" LAYOUT_TYPE "}"));
    for (gsize i = 0; i < g_variant_n_children(old); i++) {
        g_autoptr(GVariant) entry = g_variant_get_child_value(old, i);
        const char *name;
        g_variant_get_child(entry, 0, "&s", &name);
        if (!g_str_equal(name, self->spec->name))
            g_variant_builder_add_value(&tables, entry);
    }
    g_variant_builder_add(&tables, "{s@" LAYOUT_TYPE "}", self->spec->name, describe_layout(self));
    g_settings_set_value(tt_settings_get(), "tables", g_variant_builder_end(&tables));
}

void tt_table_build_columns(TtTable *self) {
    static const GActionEntry sort = {"sort", on_sort, "u", .state = "uint32 0"};
    g_action_map_add_action_entries(G_ACTION_MAP(self->actions), &sort, 1, self);
    for (guint column = 0; column < self->spec->column_count; column++)
        add_column(self, column);
    tt_table_init_widths(self);
    g_signal_connect_object(gtk_column_view_get_sorter(self->view), "changed",
                            G_CALLBACK(on_sorter_changed), self, G_CONNECT_SWAPPED);
    restore_layout(self);
    for (guint column = 0; column < self->spec->column_count; column++)
        add_choice(self, column);
    tt_table_fit_columns(self);
}
