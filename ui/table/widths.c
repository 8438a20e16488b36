// Fits a table's columns of figures to what they show, and leaves the rest to the names.
//
// A figure is never cut. Its note is given room only while the names have enough, and in a narrow
// table whole columns give way, from the right.
#include "ui/table/table-private.h"

#include <glib/gi18n.h>

enum {
    NAME_CHARACTERS = 22,
    LONG_NAME_CHARACTERS = 38,
    NO_ARROW = 2,
    SORT_ARROW = 18,
    SAMPLED_ROWS = 12
};

static int text_width(TtTable *self, const char *text) {
    int width;
    g_autoptr(PangoLayout) layout = gtk_widget_create_pango_layout(GTK_WIDGET(self->view), text);
    pango_layout_get_pixel_size(layout, &width, NULL);
    return width;
}

static gboolean is_shown(TtTable *self, guint column) {
    return ((self->chosen & ~self->unavailable & ~self->squeezed) >> column & 1) != 0;
}

static int least_width(TtTable *self, guint column) {
    const TtWidths *widths = &self->widths[column];
    if (widths->chosen)
        return widths->chosen;
    return MAX(widths->figure, widths->title + (column == self->sort_column ? SORT_ARROW : 0));
}

static int full_width(TtTable *self, guint column) {
    const TtWidths *widths = &self->widths[column];
    return widths->chosen ? widths->chosen : MAX(least_width(self, column), widths->with_note);
}

// What would be left beyond a fair width for the names, or for long ones up to `most` characters.
static int spare_width(TtTable *self, int most) {
    int character = text_width(self, "0");
    int spare = gtk_widget_get_width(GTK_WIDGET(self));
    for (guint column = 0; column < self->spec->column_count; column++) {
        if (self->spec->columns[column].flags & TT_TABLE_COLUMN_EXPAND)
            spare -= CLAMP(self->longest_name, NAME_CHARACTERS * character, most * character);
        else if (is_shown(self, column))
            spare -= least_width(self, column);
    }
    return spare;
}

// A user who has added a column or set its width has asked for it, and scrolls.
static gboolean is_arranged(TtTable *self) {
    for (guint column = 0; column < self->spec->column_count; column++)
        if (is_shown(self, column) && (self->widths[column].chosen ||
                                       self->spec->columns[column].flags & TT_TABLE_COLUMN_HIDDEN))
            return TRUE;
    return FALSE;
}

static void squeeze(TtTable *self) {
    self->squeezed = 0;
    if (gtk_widget_get_width(GTK_WIDGET(self)) == 0 || is_arranged(self))
        return;
    for (guint column = self->spec->column_count;
         column-- > 1 && spare_width(self, NAME_CHARACTERS) < 0;)
        if (column != self->sort_column &&
            !(self->spec->columns[column].flags & TT_TABLE_COLUMN_EXPAND))
            self->squeezed |= G_GUINT64_CONSTANT(1) << column;
}

void tt_table_fit_columns(TtTable *self) {
    g_clear_handle_id(&self->fit_idle, g_source_remove);
    squeeze(self);
    int spare = spare_width(self, NAME_CHARACTERS);
    int for_long_names = spare - spare_width(self, LONG_NAME_CHARACTERS);
    for (guint i = 0; i <= self->spec->column_count; i++) {
        guint column = i == 0 ? self->sort_column : i - 1; // It has the first call on a note.
        if (i > 0 && column == self->sort_column)
            continue;
        int extra =
            is_shown(self, column) ? full_width(self, column) - least_width(self, column) : 0;
        extra = extra <= spare ? extra : 0;
        spare -= extra + (i == 0 ? for_long_names : 0);
        // GTK 4.8 keeps the room of a hidden column that has a width.
        self->widths[column].set = is_shown(self, column) ? least_width(self, column) + extra : -1;
        g_object_set(g_ptr_array_index(self->columns, column), "visible", is_shown(self, column),
                     "fixed-width", self->widths[column].set, NULL);
        if (is_shown(self, column))
            tt_table_attach_column(self, column);
    }
}

static gboolean fit_later(gpointer data) {
    TtTable *self = data;
    self->fit_idle = 0;
    tt_table_fit_columns(self);
    return G_SOURCE_REMOVE;
}

void tt_table_queue_fit(TtTable *self) {
    if (!self->fit_idle)
        self->fit_idle = g_idle_add_full(G_PRIORITY_HIGH, fit_later, self, NULL);
}

void tt_table_make_room(TtTable *self, guint column, int figure, int note) {
    TtWidths *widths = &self->widths[column];
    figure += 2 * TT_CELL_PADDING;
    int with_note = note ? figure + TT_CELL_GAP + note : 0;
    if (figure <= widths->figure && with_note <= widths->with_note)
        return;
    widths->figure = MAX(widths->figure, figure);
    widths->with_note = MAX(widths->with_note, with_note);
    tt_table_queue_fit(self);
}

static void make_room_for_name(TtTable *self, int width) {
    if (width > self->longest_name)
        tt_table_queue_fit(self);
    self->longest_name = MAX(self->longest_name, width);
}

void tt_table_sample_widths(TtTable *self) {
    guint count = MIN(tt_row_order_count(self->order), SAMPLED_ROWS);
    for (guint column = 0; column < self->spec->column_count; column++) {
        const char *title = gtk_column_view_column_get_title(self->columns->pdata[column]);
        int needed = text_width(self, title) + 2 * TT_CELL_PADDING + NO_ARROW;
        if (needed != self->widths[column].title)
            tt_table_queue_fit(self);
        self->widths[column].title = needed;
        TtTableColumnFlags flags = self->spec->columns[column].flags;
        gboolean names = flags & TT_TABLE_COLUMN_TEXT && flags & TT_TABLE_COLUMN_EXPAND;
        if (!is_shown(self, column) || (flags & TT_TABLE_COLUMN_TEXT && !names))
            continue;
        for (guint position = 0; position < count; position++) {
            g_auto(TtCell) cell = {0};
            self->spec->cell(self->order->rows->data, tt_row_order_row(self->order, position),
                             column, &cell);
            if (!names)
                tt_table_make_room(self, column, text_width(self, cell.text),
                                   cell.note ? text_width(self, cell.note) : 0);
            else if (cell.session)
                make_room_for_name(self, text_width(self, cell.text) + 2 * TT_CELL_PADDING);
        }
    }
}

static void on_resized(GtkColumnViewColumn *column, GParamSpec *spec, TtWidths *widths) {
    int width = gtk_column_view_column_get_fixed_width(column);
    if (width != widths->set)
        widths->chosen = widths->set = MAX(width, 1);
}

void tt_table_init_widths(TtTable *self) {
    self->widths = g_new0(TtWidths, self->spec->column_count);
    for (guint column = 0; column < self->spec->column_count; column++) {
        const TtTableColumn *spec = &self->spec->columns[column];
        self->widths[column] = (TtWidths){
            .title = text_width(self, _(spec->title)) + 2 * TT_CELL_PADDING + NO_ARROW,
            .figure = spec->flags & TT_TABLE_COLUMN_TEXT ? spec->width * text_width(self, "0") : 0,
            .set = -1,
        };
        g_signal_connect(g_ptr_array_index(self->columns, column), "notify::fixed-width",
                         G_CALLBACK(on_resized), &self->widths[column]);
    }
    g_signal_connect_object(gtk_scrolled_window_get_hadjustment(self->scroller),
                            "notify::page-size", G_CALLBACK(tt_table_queue_fit), self,
                            G_CONNECT_SWAPPED);
}
