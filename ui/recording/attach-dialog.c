#include "ui/recording/attach-dialog.h"

#include "collector/host/process/running-processes.h"
#include "ui/dialogs/chooser.h"
#include "ui/dialogs/message.h"
#include "ui/recording/options-group.h"

#include <glib/gi18n.h>

enum { REFRESH_SECONDS = 2 };
enum { NAME, PID, CPU, COMMAND, COLUMNS };

// It lives as long as its dialog.
typedef struct {
    GtkWidget *parent;
    TtAttachChosen chosen;
    TtTable *table;
    TtOptionsGroup *options;
    GCancellable *job;
    guint timer;
    GPid selected; // Rows move as processes come and go.
} Attach;

static const TtRunningProcess *process_at(gconstpointer data, guint row) {
    return g_ptr_array_index((const GPtrArray *)data, row);
}

static const char *text_of(gconstpointer data, guint row, guint column) {
    return column == NAME ? process_at(data, row)->name : process_at(data, row)->command;
}

static double number_of(gconstpointer data, guint row, guint column) {
    return column == PID ? process_at(data, row)->pid : process_at(data, row)->cpu_seconds;
}

static void fill_cell(gconstpointer data, guint row, guint column, TtCell *cell) {
    if (column == PID)
        cell->text = g_strdup_printf("%d", process_at(data, row)->pid);
    else if (column == CPU)
        cell->text = g_strdup_printf(_("%.1f s"), process_at(data, row)->cpu_seconds);
    else
        cell->text = g_strdup(text_of(data, row, column));
    cell->tone = column == COMMAND ? TT_TONE_DIM : TT_TONE_PLAIN;
}

static guint8 *search(gconstpointer data, const char *text, GCancellable *cancellable) {
    guint count = ((const GPtrArray *)data)->len;
    guint8 *found = g_new(guint8, count);
    for (guint row = 0; row < count; row++) {
        const TtRunningProcess *process = process_at(data, row);
        g_autofree char *all =
            g_strdup_printf("%d %s %s", process->pid, process->name, process->command);
        found[row] = tt_chooser_matches(all, text);
    }
    return found;
}

static const TtTableColumn columns[COLUMNS] = {
    {"name", N_("Name"), NULL, 18, TT_TABLE_COLUMN_TEXT},
    {"pid", N_("ID"), N_("The process id"), 0, 0},
    {"cpu", N_("CPU time"), N_("The processor time that it has used so far"), 0, 0},
    {"command", N_("Command"), NULL, 20, TT_TABLE_COLUMN_TEXT | TT_TABLE_COLUMN_EXPAND},
};

static const TtTableSpec spec = {"processes", N_("Processes"), columns, COLUMNS,         PID,
                                 fill_cell,   number_of,       text_of, .search = search};

static void on_row_selected(Attach *attach, guint row) {
    attach->selected = process_at(tt_table_get_data(attach->table), row)->pid;
}

static void on_rows_shown(Attach *attach) {
    const GPtrArray *shown = tt_table_get_data(attach->table);
    guint found = TT_NO_ID;
    for (guint row = 0; row < shown->len; row++)
        if (process_at(shown, row)->pid == attach->selected)
            found = row;
    tt_table_mark(attach->table, found);
}

static gpointer list_processes(gpointer input, GCancellable *cancellable, GError **error) {
    return tt_processes_list();
}

static void show_processes(gpointer owner, gpointer result, const GError *error) {
    Attach *attach = owner;
    GPtrArray *processes = result;
    tt_table_set_rows(attach->table, NULL, processes, (GDestroyNotify)g_ptr_array_unref,
                      processes->len, TRUE);
}

static gboolean refresh(gpointer data) {
    static const TtJob job = {list_processes, show_processes, NULL,
                              (GDestroyNotify)g_ptr_array_unref};
    Attach *attach = data;
    if (!attach->job)
        tt_job_start(&job, NULL, attach, &attach->job, NULL, NULL);
    return G_SOURCE_CONTINUE;
}

static void on_chosen(Attach *attach, guint row) {
    const TtRunningProcess *process = process_at(tt_table_get_data(attach->table), row);
    g_autofree char *number = g_strdup_printf("(%d)", process->pid);
    g_auto(GVariantDict) fields = G_VARIANT_DICT_INIT(NULL);
    g_variant_dict_insert(&fields, "pid", "u", process->pid);
    g_variant_dict_insert(&fields, "program", "s", process->name);
    g_variant_dict_insert(&fields, "arguments", "s", number);
    tt_options_group_store(attach->options, &fields);
    g_autoptr(GVariant) launch = g_variant_ref_sink(g_variant_dict_end(&fields));
    attach->chosen(attach->parent, launch);
}

static void on_destroy(Attach *attach) {
    tt_job_cancel(&attach->job);
    g_source_remove(attach->timer);
    g_free(attach);
}

static GtkWidget *new_options(Attach *attach) {
    attach->options = g_object_new(TT_TYPE_OPTIONS_GROUP, "margin-start", 12, "margin-end", 12,
                                   "margin-top", 12, "margin-bottom", 12, NULL);
    return tt_message_scrolled(GTK_WIDGET(attach->options));
}

void tt_attach_dialog_present(GtkWidget *parent, TtAttachChosen chosen) {
    TtChooser *chooser = tt_chooser_new(parent, _("Attach to a Process"), _("_Attach"), &spec);
    Attach *attach = g_new(Attach, 1);
    *attach = (Attach){parent, chosen, .table = tt_chooser_get_table(chooser)};
    tt_chooser_append(chooser, gtk_separator_new(GTK_ORIENTATION_HORIZONTAL));
    tt_chooser_append(chooser, new_options(attach));
    attach->timer = g_timeout_add_seconds(REFRESH_SECONDS, refresh, attach);
    refresh(attach);
    g_signal_connect_swapped(attach->table, "row-selected", G_CALLBACK(on_row_selected), attach);
    g_signal_connect_swapped(attach->table, "rows-shown", G_CALLBACK(on_rows_shown), attach);
    g_signal_connect_swapped(chooser, "chosen", G_CALLBACK(on_chosen), attach);
    g_signal_connect_swapped(chooser, "destroy", G_CALLBACK(on_destroy), attach);
    gtk_window_present(GTK_WINDOW(chooser));
}
