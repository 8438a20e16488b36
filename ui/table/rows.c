#include "ui/table/rows.h"

#include "data/model/sort.h"
#include "ui/presentation/describe.h"

#include <glib/gi18n.h>

enum { QUICK_ROWS = 4000 };

void tt_cell_clear(TtCell *cell) {
    g_free(cell->text);
    g_free(cell->note);
    g_free(cell->tooltip);
}

TtRows *tt_rows_new(const TtRows *fields) {
    TtRows *rows = g_atomic_rc_box_dup(sizeof *fields, (TtRows *)fields);
    if (rows->session)
        tt_session_ref(rows->session);
    return rows;
}

static void clear_rows(gpointer data) {
    TtRows *rows = data;
    if (rows->free_data && rows->data)
        rows->free_data(rows->data);
    g_clear_pointer(&rows->session, tt_session_unref);
}

void tt_rows_unref(TtRows *rows) {
    g_atomic_rc_box_release_full(rows, clear_rows);
}

TtRowOrder *tt_row_order_new(TtRows *rows, guint column, gboolean descending, const char *search,
                             const TtRowOrder *earlier) {
    TtRowOrder *order = g_atomic_rc_box_new0(TtRowOrder);
    order->rows = g_atomic_rc_box_acquire(rows);
    order->column = column;
    order->descending = descending;
    order->search = g_strdup(rows->spec->search ? search : "");
    if (earlier && earlier->sorted && earlier->rows == rows && earlier->column == column &&
        earlier->descending == descending)
        order->sorted = g_array_ref(earlier->sorted);
    return order;
}

TtRowOrder *tt_row_order_ref(TtRowOrder *order) {
    return g_atomic_rc_box_acquire(order);
}

static void clear_order(gpointer data) {
    TtRowOrder *order = data;
    tt_rows_unref(order->rows);
    g_free(order->search);
    g_clear_pointer(&order->sorted, g_array_unref);
    g_clear_pointer(&order->shown, g_array_unref);
}

void tt_row_order_unref(TtRowOrder *order) {
    g_atomic_rc_box_release_full(order, clear_order);
}

gboolean tt_row_order_is_quick(const TtRowOrder *order) {
    gboolean is_sorted = order->sorted || order->rows->spec->presorted;
    return order->rows->count <= QUICK_ROWS || (is_sorted && !*order->search);
}

static double number_of(TtId row, gconstpointer data) {
    const TtRowOrder *order = data;
    return order->rows->spec->number(order->rows->data, row, order->column);
}

static const char *text_of(TtId row, gconstpointer data) {
    const TtRowOrder *order = data;
    return order->rows->spec->text(order->rows->data, row, order->column);
}

static GArray *sort(const TtRowOrder *order) {
    guint count = order->rows->count;
    GArray *sorted = g_array_sized_new(FALSE, FALSE, sizeof(TtId), count);
    for (TtId row = 0; row < count; row++)
        g_array_append_val(sorted, row);
    if (order->rows->spec->columns[order->column].flags & TT_TABLE_COLUMN_TEXT)
        tt_sort_by_text((TtId *)sorted->data, count, text_of, order, order->descending);
    else
        tt_sort_by_value((TtId *)sorted->data, count, number_of, order, order->descending);
    return sorted;
}

static GArray *filter(const TtRowOrder *order, GCancellable *cancellable) {
    const TtRows *rows = order->rows;
    g_autofree guint8 *found = rows->spec->search(rows->data, order->search, cancellable);
    GArray *shown = g_array_new(FALSE, FALSE, sizeof(TtId));
    for (TtFound kind = TT_FOUND_IN_NAME; found && kind >= TT_FOUND_HIDDEN; kind--) {
        for (guint i = 0; i < rows->count; i++) {
            TtId row = order->sorted ? g_array_index(order->sorted, TtId, i) : i;
            if (found[row] == kind)
                g_array_append_val(shown, row);
        }
    }
    return shown;
}

void tt_row_order_compute(TtRowOrder *order, GCancellable *cancellable) {
    if (!order->sorted && !order->rows->spec->presorted)
        order->sorted = sort(order);
    if (*order->search)
        order->shown = filter(order, cancellable);
    else if (order->sorted)
        order->shown = g_array_ref(order->sorted);
}

guint tt_row_order_count(const TtRowOrder *order) {
    if (!order)
        return 0;
    return order->shown ? order->shown->len : order->rows->count;
}

guint tt_row_order_row(const TtRowOrder *order, guint position) {
    if (position >= tt_row_order_count(order))
        return TT_NO_ID;
    return order->shown ? g_array_index(order->shown, guint, position) : position;
}

guint tt_row_order_position(const TtRowOrder *order, guint row) {
    guint count = row == TT_NO_ID ? 0 : tt_row_order_count(order);
    for (guint position = 0; position < count; position++)
        if (tt_row_order_row(order, position) == row)
            return position;
    return TT_NO_ID;
}

guint tt_row_order_find_function(const TtRowOrder *order, TtId function) {
    guint count = order && function != TT_NO_ID ? order->rows->count : 0;
    for (guint row = 0; row < count; row++)
        if (order->rows->spec->function(order->rows->data, row) == function)
            return row;
    return TT_NO_ID;
}

static void append_field(GString *text, const char *field) {
    for (; *field; field++)
        g_string_append_c(text, g_ascii_iscntrl(*field) ? ' ' : *field);
    g_string_append_c(text, '\t');
}

static void append_cell(GString *text, const TtRows *rows, guint row, guint column) {
    g_auto(TtCell) cell = {0};
    rows->spec->cell(rows->data, row, column, &cell);
    // A spreadsheet would run a name that starts like a formula.
    if (rows->spec->columns[column].flags & TT_TABLE_COLUMN_TEXT && cell.text &&
        strspn(cell.text, "=+-@") > 0)
        g_string_append_c(text, '\'');
    append_field(text, cell.text ? cell.text : "");
}

char *tt_row_order_to_text(const TtRowOrder *order, guint first, guint count, guint64 columns,
                           GCancellable *cancellable) {
    const TtTableSpec *spec = order->rows->spec;
    GString *text = g_string_new(NULL);
    for (guint line = 0; line <= count && !g_cancellable_is_cancelled(cancellable); line++) {
        for (guint column = 0; column < spec->column_count; column++) {
            if (!(columns >> column & 1))
                continue;
            if (line == 0)
                append_field(text, _(spec->columns[column].title));
            else
                append_cell(text, order->rows, tt_row_order_row(order, first + line - 1), column);
        }
        text->str[text->len - 1] = '\n';
    }
    return g_string_free(text, FALSE);
}
