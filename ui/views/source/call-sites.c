#include "ui/views/source/call-sites.h"

#include "data/presentation/units.h"
#include "ui/presentation/describe.h"
#include "ui/table/cell-values.h"

#include <glib/gi18n.h>

const TtSite *tt_sites_heaviest(const TtSession *session, TtId caller, TtId callee) {
    const TtSite *heaviest = NULL;
    TtIds sites = callee == TT_NO_ID ? (TtIds){NULL, 0} : tt_session_sites(session, callee);
    for (guint i = 0; i < sites.count; i++) {
        const TtSite *site = &g_array_index(session->sites, TtSite, sites.ids[i]);
        if ((caller == TT_NO_ID || site->caller == caller) && site->file &&
            (!heaviest || site->time > heaviest->time))
            heaviest = site;
    }
    return heaviest;
}

enum { OTHER, LINE, CALLS, TIME, WAITING };

static const TtTableColumn columns[] = {
    {"name", N_("Call Site"), N_("A call to a function (→), or from one (←)"), 14,
     TT_TABLE_COLUMN_TEXT | TT_TABLE_COLUMN_EXPAND},
    {"line", N_("Line"), N_("Where the call is made"), 0, TT_TABLE_COLUMN_ASCENDING},
    {"calls", N_("Calls"), N_("How many such calls this line made"), 0, 0},
    {"time", N_("Time"), N_("The time in those calls and all below them"), 0, 0},
    {"waiting", N_("Waiting"), N_("The waiting in those calls and all below them"), 0,
     TT_TABLE_COLUMN_WAITING},
};

TtSiteRows *tt_site_rows_new(const TtSession *session, TtId function) {
    TtSiteRows *rows = g_new(TtSiteRows, 1);
    *rows =
        (TtSiteRows){tt_session_ref(session), function, g_array_new(FALSE, FALSE, sizeof(TtId))};
    for (TtId id = 0; id < session->sites->len; id++) {
        const TtSite *site = &g_array_index(session->sites, TtSite, id);
        if (site->caller == function || site->callee == function)
            g_array_append_val(rows->sites, id);
    }
    return rows;
}

void tt_site_rows_free(TtSiteRows *rows) {
    tt_session_unref(rows->session);
    g_array_unref(rows->sites);
    g_free(rows);
}

const TtSite *tt_site_rows_get(const TtSiteRows *rows, guint row) {
    return &g_array_index(rows->session->sites, TtSite, g_array_index(rows->sites, TtId, row));
}

static gboolean is_outgoing(const TtSiteRows *rows, guint row) {
    return tt_site_rows_get(rows, row)->caller == rows->function;
}

static TtId other_of(gconstpointer data, guint row) {
    const TtSite *site = tt_site_rows_get(data, row);
    return is_outgoing(data, row) ? site->callee : site->caller;
}

static gint64 time_of(const TtSiteRows *rows, guint row) {
    const TtSite *site = tt_site_rows_get(rows, row);
    return tt_session_shown_time(rows->session, site->callee, site->time);
}

static gint64 waiting_of(const TtSiteRows *rows, guint row) {
    return time_of(rows, row) == TT_UNKNOWN ? TT_UNKNOWN : tt_site_rows_get(rows, row)->waiting;
}

static void name_cell(const TtSiteRows *rows, guint row, TtCell *cell) {
    tt_cell_set_function(cell, rows->session, other_of(rows, row));
    g_autofree char *name = cell->text;
    cell->text = g_strconcat(is_outgoing(rows, row) ? "→ " : "← ", name, NULL);
}

static void fill_cell(gconstpointer data, guint row, guint column, TtCell *cell) {
    const TtSession *session = ((const TtSiteRows *)data)->session;
    const TtSite *site = tt_site_rows_get(data, row);
    if (column == OTHER)
        name_cell(data, row, cell);
    else if (column == LINE)
        cell->text =
            site->file ? tt_describe_place(site->file, site->line) : g_strdup(_("unknown"));
    else if (column == CALLS)
        tt_cell_set_count(cell, site->calls);
    else if (column == WAITING)
        tt_cell_set_waiting(cell, session, waiting_of(data, row));
    else
        tt_cell_set_time(cell, session, time_of(data, row));
}

static double number(gconstpointer data, guint row, guint column) {
    const TtSite *site = tt_site_rows_get(data, row);
    if (column == LINE)
        return site->line ? (double)site->line : NAN;
    if (column == WAITING)
        return tt_figure_value(waiting_of(data, row));
    return tt_figure_value(column == CALLS ? site->calls : time_of(data, row));
}

static const char *sort_text(gconstpointer data, guint row, guint column) {
    return tt_session_function(((const TtSiteRows *)data)->session, other_of(data, row))->name;
}

const TtTableSpec tt_site_rows_table = {.name = "sites",
                                        .label = N_("Call sites"),
                                        .columns = columns,
                                        .column_count = G_N_ELEMENTS(columns),
                                        .sort_column = TIME,
                                        .cell = fill_cell,
                                        .number = number,
                                        .text = sort_text,
                                        .function = other_of};
