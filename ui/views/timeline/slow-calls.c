#include "ui/views/timeline/slow-calls.h"

#include "data/model/search.h"
#include "data/presentation/units.h"
#include "ui/presentation/describe.h"
#include "ui/table/cell-values.h"

#include <glib/gi18n.h>

enum { FUNCTION, DURATION, START, THREAD, PATH };
enum { LONGEST_PATH = 40 };

static const TtTableColumn columns[] = {
    {"name", N_("Function"), N_("The function that was called"), 16, TT_TABLE_COLUMN_TEXT},
    {"duration", N_("Duration"), N_("How long this one call took, with all that it called"), 0, 0},
    {"start", N_("Start"), N_("When the call began, from the start of the recording"), 0,
     TT_TABLE_COLUMN_ASCENDING},
    {"thread", N_("Thread"), N_("The thread that made the call"), 12, TT_TABLE_COLUMN_TEXT},
    {"path", N_("Called From"), N_("The call’s path, the nearest caller first"), 16,
     TT_TABLE_COLUMN_TEXT | TT_TABLE_COLUMN_EXPAND},
};

static gboolean is_wrapper(const TtSession *session, const TtSlowCall *call) {
    if (call->node == TT_NO_ID || tt_session_node(session, call->node)->calls != 1)
        return FALSE;
    TtIds children = tt_session_children(session, call->node);
    for (guint i = 0; i < children.count; i++)
        if ((double)tt_session_node(session, children.ids[i])->tree >
            0.95 * (double)tt_session_node(session, call->node)->tree)
            return TRUE;
    return FALSE;
}

TtSlowCalls *tt_slow_calls_new(const TtSession *session, TtId function, gboolean wrappers) {
    TtSlowCalls *rows = g_new(TtSlowCalls, 1);
    *rows = (TtSlowCalls){tt_session_ref(session), g_array_new(FALSE, FALSE, sizeof(TtId))};
    for (TtId id = 0; id < session->slow_calls->len; id++)
        if ((function == TT_NO_ID || tt_slow_call(session, id)->function == function) &&
            (wrappers || !is_wrapper(session, tt_slow_call(session, id))))
            g_array_append_val(rows->calls, id);
    return rows;
}

void tt_slow_calls_free(TtSlowCalls *rows) {
    tt_session_unref(rows->session);
    g_array_unref(rows->calls);
    g_free(rows);
}

char *tt_slow_calls_thread(const TtSession *session, TtId id) {
    if (id == TT_NO_ID)
        return g_strdup(_("unknown"));
    const TtThread *thread = &g_array_index(session->threads, TtThread, id);
    g_autofree char *name = g_utf8_make_valid(thread->name ? thread->name : _("Thread"), -1);
    if (thread->count > 1)
        return g_strdup_printf(ngettext("%s (%u thread)", "%s (%u threads)", thread->count), name,
                               thread->count);
    return thread->tid > 0 ? g_strdup_printf("%s %d", name, thread->tid) : g_steal_pointer(&name);
}

static TtId caller_node(const TtSession *session, const TtSlowCall *call) {
    return call->node == TT_NO_ID ? TT_NO_ID : tt_session_node(session, call->node)->parent;
}

static char *path_text(const TtSession *session, const TtSlowCall *call) {
    GString *text = g_string_new(call->node == TT_NO_ID ? _("unknown") : "");
    TtId node = caller_node(session, call);
    for (guint steps = 0; node != TT_NO_ID && steps < LONGEST_PATH; steps++) {
        g_autofree char *name = tt_describe_name(session, tt_session_node(session, node)->function);
        g_string_append_printf(text, "%s%s", steps ? " ← " : "", name);
        node = tt_session_node(session, node)->parent;
    }
    if (node != TT_NO_ID)
        g_string_append(text, " ← …");
    return g_string_free(text, FALSE);
}

static char *duration_text(const TtSession *session, const TtSlowCall *call) {
    g_autofree char *time = tt_units_time(&session->info, tt_figure_value(call->duration));
    return g_strconcat(call->unfinished ? "≥ " : "", time, NULL);
}

char *tt_slow_calls_describe(const TtSession *session, const TtSlowCall *call) {
    GString *text = tt_describe_heading(session, call->function);
    tt_describe_add(text, _("Duration"), duration_text(session, call));
    tt_describe_add(text, _("Start"), tt_units_time(&session->info, tt_figure_value(call->start)));
    tt_describe_add(text, _("Thread"), tt_slow_calls_thread(session, call->thread));
    if (caller_node(session, call) != TT_NO_ID)
        tt_describe_add(text, _("Called from"), path_text(session, call));
    if (call->unfinished)
        g_string_append_printf(text, "\n%s", _("The call had not returned."));
    return g_string_free(text, FALSE);
}

static const TtSlowCall *call_in(const TtSlowCalls *rows, guint row) {
    return tt_slow_call(rows->session, g_array_index(rows->calls, TtId, row));
}

static void fill_cell(gconstpointer data, guint row, guint column, TtCell *cell) {
    const TtSession *session = ((const TtSlowCalls *)data)->session;
    const TtSlowCall *call = call_in(data, row);
    if (column == FUNCTION) {
        tt_cell_set_function(cell, session, call->function);
    } else if (column == DURATION) {
        cell->text = duration_text(session, call);
        cell->tooltip = call->unfinished ? g_strdup(_("The call had not returned.")) : NULL;
    } else if (column == START) {
        cell->text = tt_units_time(&session->info, tt_figure_value(call->start));
    } else {
        cell->text = column == THREAD ? tt_slow_calls_thread(session, call->thread)
                                      : path_text(session, call);
    }
}

static double number(gconstpointer data, guint row, guint column) {
    const TtSlowCall *call = call_in(data, row);
    return tt_figure_value(column == DURATION ? call->duration : call->start);
}

static const char *sort_text(gconstpointer data, guint row, guint column) {
    const TtSession *session = ((const TtSlowCalls *)data)->session;
    const TtSlowCall *call = call_in(data, row);
    if (column == THREAD)
        return call->thread == TT_NO_ID
                   ? NULL
                   : g_array_index(session->threads, TtThread, call->thread).name;
    if (column == FUNCTION)
        return tt_session_function(session, call->function)->name;
    TtId caller = caller_node(session, call);
    return caller == TT_NO_ID
               ? NULL
               : tt_session_function(session, tt_session_node(session, caller)->function)->name;
}

static TtId function_of(gconstpointer data, guint row) {
    return call_in(data, row)->function;
}

static guint8 *search(gconstpointer data, const char *text, GCancellable *cancellable) {
    const TtSlowCalls *rows = data;
    g_autofree guint8 *matches = tt_search_functions(rows->session, text, cancellable, NULL);
    guint8 *found = g_new0(guint8, rows->calls->len + 1);
    for (guint row = 0; matches && row < rows->calls->len; row++)
        found[row] = matches[function_of(rows, row)];
    return found;
}

const TtTableSpec tt_slow_calls_table = {.name = "slow-calls",
                                         .label = N_("Slowest calls"),
                                         .columns = columns,
                                         .column_count = G_N_ELEMENTS(columns),
                                         .sort_column = DURATION,
                                         .cell = fill_cell,
                                         .number = number,
                                         .text = sort_text,
                                         .function = function_of,
                                         .search = search};
