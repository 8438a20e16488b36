// The text report on single functions: figures, callers, callees and call sites.

#include "app/report/text.h"

#include "data/analysis/callgraph/estimate.h"
#include "data/model/sort.h"
#include "data/presentation/diagnostics.h"
#include "data/presentation/units.h"
#include "data/presentation/wording.h"

#include <glib/gi18n.h>

static void print_figures(const TtReport *report, TtId id) {
    const TtSession *session = report->session;
    const TtFunction *function = tt_session_function(session, id);
    tt_text_title(report, function->name);
    g_autoptr(TtTextTable) table = tt_text_table_new();
    tt_text_table_add_texts(table, NULL);
    tt_text_table_add_texts(table, NULL);
    gsize count;
    const TtColumn *columns = tt_columns_list(&count);
    for (const TtColumn *column = columns; column < columns + count; column++) {
        g_autoptr(GString) plain = g_string_new(NULL);
        tt_column_append_plain(column, session, id, plain);
        if (column->kind == TT_COLUMN_TEXT ? !plain->len || g_str_equal(plain->str, function->name)
                                           : !plain->len && !column->classic)
            continue;
        g_autofree char *text = tt_column_text(column, session, id);
        g_autofree char *percent = tt_column_share_text(column, session, id);
        tt_text_table_cell(table, tt_wording(report->session, _(column->title)));
        tt_text_table_take(table,
                           percent ? g_strdup_printf("%s (%s)", text, percent) : g_strdup(text));
    }
    const TtBadge *marks = tt_diagnostics_badges(&count);
    for (gsize i = 0; i < count; i++) {
        if (function->flags & marks[i].flag) {
            tt_text_table_cell(table, _(marks[i].label));
            tt_text_table_cell(table, _(marks[i].explanation));
        }
    }
    tt_text_table_print(table, report->out);
}

static double edge_time(TtId edge, gconstpointer costs) {
    return (double)((const TtCosts *)costs)->edge_times[edge];
}

static void print_neighbours(const TtReport *report, const TtCosts *costs, TtId id,
                             gboolean callers) {
    const TtSession *session = report->session;
    TtIds edges = callers ? tt_session_callers(session, id) : tt_session_callees(session, id);
    g_autofree TtId *order = g_memdup2(edges.ids, edges.count * sizeof *order);
    tt_sort_by_value(order, edges.count, edge_time, costs, TRUE);
    g_autoptr(TtTextTable) table = tt_text_table_new();
    tt_text_table_add_figures(table, _("Calls"));
    tt_text_add_time_columns(table, costs->estimated ? _("Estimated time")
                                                     : tt_wording(report->session, _("Time")));
    tt_text_add_waiting_column(table, session);
    tt_text_table_add_texts(table, tt_text_row_title(report));
    for (guint i = 0; i < MIN(edges.count, report->limit); i++) {
        const TtEdge *edge = tt_session_edge(session, order[i]);
        tt_text_add_count(table, edge->calls);
        tt_text_add_time(table, session,
                         tt_session_shown_time(session, edge->callee, costs->edge_times[order[i]]));
        gboolean indirect = costs->indirect[order[i]] > 0;
        tt_text_add_waiting(
            table, session,
            tt_session_shown_time(session, edge->callee, costs->edge_waiting[order[i]]));
        const char *remark = edge->caller == edge->callee ? _(" (recursion)")
                             : indirect                   ? _(" (through other functions)")
                                                          : NULL;
        tt_text_table_function(table, NULL, session, callers ? edge->caller : edge->callee, remark);
    }
    tt_text_title(report, callers ? _("Callers") : _("Callees"));
    tt_text_print(report, table, edges.count);
}

static double site_time(TtId id, gconstpointer sites) {
    return tt_figure_value(g_array_index((const GArray *)sites, TtSite, id).time);
}

static void print_sites(const TtReport *report, GArray *ids) {
    const TtSession *session = report->session;
    tt_sort_by_value((TtId *)ids->data, ids->len, site_time, session->sites, TRUE);
    g_autoptr(TtTextTable) table = tt_text_table_new();
    tt_text_table_add_figures(table, _("Calls"));
    tt_text_add_time_columns(table, tt_wording(report->session, _("Time")));
    tt_text_add_waiting_column(table, session);
    tt_text_table_add_texts(table, _("Place"));
    tt_text_table_add_texts(table, _("Call"));
    for (guint i = 0; i < MIN(ids->len, report->limit); i++) {
        const TtSite *site = &g_array_index(session->sites, TtSite, g_array_index(ids, TtId, i));
        g_autofree char *file = site->file ? g_path_get_basename(site->file) : NULL;
        tt_text_add_count(table, site->calls);
        gint64 time = tt_session_shown_time(session, site->callee, site->time);
        tt_text_add_time(table, session, time);
        tt_text_add_waiting(table, session, time == TT_UNKNOWN ? TT_UNKNOWN : site->waiting);
        tt_text_table_take(table, site->line
                                      ? g_strdup_printf("%s:%u", file ? file : "", site->line)
                                      : g_strdup(file));
        g_autofree char *caller = tt_text_function(report, site->caller);
        g_autofree char *callee = tt_text_function(report, site->callee);
        tt_text_table_take(table, g_strconcat(caller, " → ", callee, NULL));
    }
    tt_text_title(report, _("Call sites"));
    tt_text_print(report, table, ids->len);
}

// From each of `functions` to the ids of the sites that call it or lie in it.
static GHashTable *gather_sites(const TtSession *session, TtIds functions) {
    GHashTable *sites = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    for (guint i = 0; i < functions.count; i++)
        g_hash_table_insert(sites, GUINT_TO_POINTER(functions.ids[i]),
                            g_array_new(FALSE, FALSE, sizeof(TtId)));
    for (TtId id = 0; id < session->sites->len; id++) {
        const TtSite *site = &g_array_index(session->sites, TtSite, id);
        GArray *of_caller = g_hash_table_lookup(sites, GUINT_TO_POINTER(site->caller));
        GArray *of_callee = g_hash_table_lookup(sites, GUINT_TO_POINTER(site->callee));
        if (of_caller)
            g_array_append_val(of_caller, id);
        if (of_callee && of_callee != of_caller)
            g_array_append_val(of_callee, id);
    }
    return sites;
}

void tt_report_details(const TtReport *report, TtIds functions) {
    g_autoptr(TtCosts) costs = tt_costs_new(report->session, NULL, NULL);
    g_autoptr(GHashTable) sites = gather_sites(report->session, functions);
    for (guint i = 0; i < functions.count; i++) {
        print_figures(report, functions.ids[i]);
        print_neighbours(report, costs, functions.ids[i], TRUE);
        print_neighbours(report, costs, functions.ids[i], FALSE);
        GArray *own = g_hash_table_lookup(sites, GUINT_TO_POINTER(functions.ids[i]));
        if (own->len)
            print_sites(report, own);
    }
}
