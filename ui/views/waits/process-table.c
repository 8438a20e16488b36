#include "ui/views/waits/process-table.h"

#include "data/analysis/findings/process-tree.h"
#include "data/presentation/units.h"
#include "ui/table/cell-values.h"

#include <glib/gi18n.h>

enum { COMMAND, TOTAL, OWN, WAITING, PID };

static const TtTableColumn columns[] = {
    {"command", N_("Process"), N_("Each process, with those that it started below it"), 30,
     TT_TABLE_COLUMN_TEXT | TT_TABLE_COLUMN_EXPAND},
    {"total", N_("With Children"), N_("Its own time and that of the processes below it"), 0, 0},
    {"own", N_("Own Time"), N_("The time of its own threads"), 0, 0},
    {"waiting", N_("Waiting"), N_("The waiting of its own threads"), 0, TT_TABLE_COLUMN_WAITING},
    {"pid", N_("ID"), N_("The process id"), 0, TT_TABLE_COLUMN_ASCENDING},
};

typedef struct {
    const TtSession *session;
    GArray *rows; // TtProcessRow, without those below a closed one.
    guint sort_column;
    gboolean descending;
} Rows;

static void free_rows(gpointer data) {
    g_array_unref(((Rows *)data)->rows);
    g_free(data);
}

static const TtProcess *process_of(const Rows *rows, const TtProcessRow *row) {
    return &g_array_index(rows->session->processes, TtProcess, row->process);
}

static gint64 figure_of(const Rows *rows, const TtProcessRow *row, guint column) {
    return column == TOTAL     ? row->total
           : column == OWN     ? row->own.time
           : column == WAITING ? row->own.waiting
                               : process_of(rows, row)->pid;
}

static int compare(gconstpointer left, gconstpointer right, gpointer data) {
    const Rows *rows = data;
    gint64 a = figure_of(rows, left, rows->sort_column);
    gint64 b = figure_of(rows, right, rows->sort_column);
    int order = rows->sort_column == COMMAND
                    ? g_strcmp0(process_of(rows, left)->command, process_of(rows, right)->command)
                    : (a > b) - (a < b);
    return rows->descending ? -order : order;
}

static void fill_command(const Rows *rows, guint index, TtCell *cell) {
    const TtProcessRow *row = &g_array_index(rows->rows, TtProcessRow, index);
    const TtProcess *process = process_of(rows, row);
    const char *whole = process->command ? process->command : _("unknown");
    // The program's folders would leave no room for its arguments.
    const char *slash =
        *whole == '/' ? g_strrstr_len(whole, (gssize)strcspn(whole, " "), "/") : NULL;
    const char *command = slash ? slash + 1 : whole;
    cell->tooltip = g_strdup(whole);
    cell->text =
        process->count > 1
            ? g_strdup_printf(ngettext("%s (%u process)", "%s (%u processes)", process->count),
                              command, process->count)
            : g_strdup(command);
    cell->depth = row->depth;
    cell->expander = row->descendants == 0 ? TT_EXPANDER_LEAF
                     : index + 1 < rows->rows->len && row[1].depth > row->depth
                         ? TT_EXPANDER_OPEN
                         : TT_EXPANDER_CLOSED;
}

static void fill_cell(gconstpointer data, guint index, guint column, TtCell *cell) {
    const Rows *rows = data;
    const TtProcessRow *row = &g_array_index(rows->rows, TtProcessRow, index);
    gint64 figure = figure_of(rows, row, column);
    if (column == COMMAND)
        fill_command(rows, index, cell);
    else if (column == WAITING)
        tt_cell_set_waiting(cell, rows->session, figure);
    else if (column == PID)
        cell->text = figure > 0 ? g_strdup_printf("%d", (int)figure) : g_strdup("");
    else
        tt_cell_set_time(cell, rows->session, figure);
}

const TtTableSpec tt_processes_table = {.name = "processes",
                                        .label = N_("Processes"),
                                        .columns = columns,
                                        .column_count = G_N_ELEMENTS(columns),
                                        .sort_column = TOTAL,
                                        .cell = fill_cell,
                                        .presorted = TRUE};

void tt_processes_table_fill(TtTable *table, const TtSession *session, GHashTable *closed,
                             gboolean keep_place) {
    Rows *rows = g_new(Rows, 1);
    *rows = (Rows){session, .rows = g_array_new(FALSE, FALSE, sizeof(TtProcessRow))};
    rows->sort_column = tt_table_get_sort(table, &rows->descending);
    g_autoptr(GArray) tree = tt_process_tree(session, compare, rows);
    for (guint i = 0; i < tree->len; i++) {
        const TtProcessRow *row = &g_array_index(tree, TtProcessRow, i);
        g_array_append_vals(rows->rows, row, 1);
        if (g_hash_table_contains(closed, GUINT_TO_POINTER(row->process + 1)))
            i += row->descendants;
    }
    tt_table_set_rows(table, session, rows, free_rows, rows->rows->len, keep_place);
}

TtId tt_processes_table_process(TtTable *table, guint row, const TtSession **session) {
    const Rows *rows = tt_table_get_data(table);
    *session = rows->session;
    return g_array_index(rows->rows, TtProcessRow, row).process;
}
