#include "ui/browser/filter-picker.h"

#include "data/model/events.h"
#include "ui/dialogs/chooser.h"
#include "ui/table/cell-values.h"

#include <glib/gi18n.h>

typedef struct {
    TtSession *session;
    TtFilterKind kind;
    TtFilter *rules; // One for each row, for its label.
    gint64 *times;
} Parts;

enum { NAME, TIME, COLUMNS };

static const char *text_of(gconstpointer data, guint row, guint column) {
    return g_array_index(((const Parts *)data)->rules->rules, TtFilterRule, row).label;
}

static double number_of(gconstpointer data, guint row, guint column) {
    return (double)((const Parts *)data)->times[row];
}

static void fill_cell(gconstpointer data, guint row, guint column, TtCell *cell) {
    const Parts *parts = data;
    if (column == NAME)
        cell->text = g_strdup(text_of(data, row, column));
    else
        tt_cell_set_time(cell, parts->session, parts->times[row]);
}

static guint8 *search(gconstpointer data, const char *text, GCancellable *cancellable) {
    guint count = ((const Parts *)data)->rules->rules->len;
    guint8 *found = g_new(guint8, count);
    for (guint row = 0; row < count; row++)
        found[row] = tt_chooser_matches(text_of(data, row, NAME), text);
    return found;
}

static const TtTableColumn columns[COLUMNS] = {
    {"name", N_("Name"), NULL, 20, TT_TABLE_COLUMN_TEXT | TT_TABLE_COLUMN_EXPAND},
    {"time", N_("Func time"), N_("The self time of all its functions"), 0, 0},
};

static const TtTableSpec spec = {"parts",
                                 N_("Parts of the profile"),
                                 columns,
                                 COLUMNS,
                                 TIME,
                                 fill_cell,
                                 number_of,
                                 text_of,
                                 .search = search};

static void free_parts(gpointer data) {
    g_autofree Parts *parts = data;
    tt_session_unref(parts->session);
    tt_filter_free(parts->rules);
    g_free(parts->times);
}

static void add_time(Parts *parts, TtId part, gint64 time) {
    if (part != TT_NO_ID)
        parts->times[part] = tt_figure_add(parts->times[part], time);
}

static void sum_times(Parts *parts) {
    const TtSession *session = parts->session;
    if (parts->kind != TT_FILTER_BY_THREAD && parts->kind != TT_FILTER_BY_PROCESS) {
        for (TtId id = 0; id < session->functions->len; id++)
            add_time(parts, tt_session_function(session, id)->module,
                     tt_session_function(session, id)->func);
        return;
    }
    TtIds roots = tt_session_children(session, TT_NO_ID);
    for (guint i = 0; i < roots.count; i++) {
        const TtNode *root = tt_session_node(session, roots.ids[i]);
        TtId part = root->thread;
        if (parts->kind == TT_FILTER_BY_PROCESS && part != TT_NO_ID)
            part = g_array_index(session->threads, TtThread, part).process;
        add_time(parts, part, root->tree);
    }
}

static Parts *list_parts(const TtSession *session, TtFilterKind kind) {
    guint count = kind == TT_FILTER_BY_THREAD    ? session->threads->len
                  : kind == TT_FILTER_BY_PROCESS ? session->processes->len
                                                 : session->modules->len;
    Parts *parts = g_new(Parts, 1);
    *parts = (Parts){tt_session_ref(session), kind, tt_filter_new(), g_new0(gint64, count)};
    for (TtId id = 0; id < count; id++) {
        tt_filter_add_id(parts->rules, kind, session, id);
        if (parts->rules->rules->len == id) // A module without a path gets no rule.
            tt_filter_add(parts->rules, kind, _("unknown"));
    }
    sum_times(parts);
    return parts;
}

static void on_chosen(TtChooser *chooser, guint row, TtState *state) {
    const Parts *parts = tt_table_get_data(tt_chooser_get_table(chooser));
    g_autoptr(GArray) rows = tt_table_list_selected(tt_chooser_get_table(chooser));
    TtFilter *filter = tt_filter_copy(tt_state_get_filter(state));
    for (guint i = 0; i < rows->len; i++)
        tt_filter_add_id(filter, parts->kind, parts->session, g_array_index(rows, guint, i));
    tt_state_set_filter(state, filter);
}

void tt_picker_present(GtkWidget *parent, TtState *state, TtFilterKind kind) {
    static const char *const titles[] = {
        [TT_FILTER_BY_THREAD] = N_("Filter by Thread"),
        [TT_FILTER_BY_PROCESS] = N_("Filter by Process"),
        [TT_FILTER_BY_FOLD_MODULE] = N_("Fold a Module Into Its Callers"),
        [TT_FILTER_BY_MODULE] = N_("Filter by Module"),
    };
    TtChooser *chooser = tt_chooser_new(parent, _(titles[kind]), _("_Apply"), &spec);
    tt_table_allow_several(tt_chooser_get_table(chooser));
    tt_chooser_append(chooser,
                      g_object_new(GTK_TYPE_LABEL, "label",
                                   _("Hold Ctrl or Shift to select several"), "css-classes",
                                   (const char *[]){"status-bar", "dim-label", NULL}, NULL));
    g_autoptr(TtSession) whole =
        tt_event_select(tt_state_get_whole(state), tt_state_get_event(state));
    Parts *parts = list_parts(whole, kind);
    tt_table_set_rows(tt_chooser_get_table(chooser), parts->session, parts, free_parts,
                      parts->rules->rules->len, FALSE);
    g_signal_connect_object(chooser, "chosen", G_CALLBACK(on_chosen), state, G_CONNECT_DEFAULT);
    gtk_window_present(GTK_WINDOW(chooser));
}
