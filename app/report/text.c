#include "app/report/text.h"

#include "data/demangle/short-names.h"
#include "data/model/events.h"
#include "data/presentation/diagnostics.h"
#include "data/presentation/units.h"
#include "data/util/hash.h"

#include <glib/gi18n.h>

enum { LONGEST_WHOLE_NAME = 60 };

char *tt_text_name(const char *name, gboolean full) {
    return full || strlen(name) <= LONGEST_WHOLE_NAME ? g_strdup(name) : tt_short_name(name);
}

char *tt_text_function(const TtReport *report, TtId function) {
    return tt_text_name(tt_session_function(report->session, function)->name, report->full_names);
}

void tt_text_title(const TtReport *report, const char *title) {
    putc('\n', report->out);
    tt_terminal_line(report->out, "%s", title);
}

void tt_text_add_time_columns(TtTextTable *table, const char *title) {
    tt_text_table_add_figures(table, title);
    tt_text_table_add_figures(table, "%");
}

void tt_text_add_time(TtTextTable *table, const TtSession *session, gint64 time) {
    tt_text_table_take(table, tt_units_spent(session, tt_figure_value(time), 1));
    tt_text_table_take(
        table, isnan(tt_units_share(session, time)) ? NULL : tt_units_spent_share(session, time));
}

void tt_text_add_waiting_column(TtTextTable *table, const TtSession *session) {
    if (tt_event_shows_waiting(session))
        tt_text_table_add_figures(table, _("Waiting"));
}

void tt_text_add_waiting(TtTextTable *table, const TtSession *session, gint64 waiting) {
    if (tt_event_shows_waiting(session))
        tt_text_table_take(table, tt_units_waiting(session, waiting));
}

void tt_text_add_count(TtTextTable *table, gint64 count) {
    tt_text_table_take(table, tt_units_count(tt_figure_value(count)));
}

void tt_text_print(const TtReport *report, const TtTextTable *table, guint rows) {
    tt_text_table_print(table, report->out);
    tt_text_table_print_left_out(rows, report->limit, report->out);
    if (rows == 0)
        tt_terminal_line(report->out, "%s", _("None."));
}

void tt_report_heading(const TtReport *report) {
    const TtSession *session = report->session;
    const TtInfo *info = &session->info;
    if (info->title)
        tt_terminal_line(report->out, "%s", info->title);
    guint count = session->functions->len;
    g_autofree char *total = tt_units_total(session);
    g_autofree char *elapsed = tt_units_nanoseconds(tt_figure_value(info->elapsed));
    if (info->elapsed == TT_UNKNOWN)
        tt_terminal_line(report->out,
                         ngettext("Total %s in %u function", "Total %s in %u functions", count),
                         total, count);
    else
        tt_terminal_line(report->out,
                         ngettext("Total %s in %u function; %s elapsed",
                                  "Total %s in %u functions; %s elapsed", count),
                         total, count, elapsed);
    // They come before a table that may be long.
    g_autoptr(GArray) notes = tt_diagnostics_list(session);
    for (guint i = 0; i < notes->len; i++)
        if (g_array_index(notes, TtDiagnostic, i).level == TT_DIAGNOSTIC_WARNING)
            tt_terminal_line(report->out, _("Warning: %s"),
                             g_array_index(notes, TtDiagnostic, i).text);
}

void tt_report_diagnostics(const TtReport *report) {
    g_autoptr(GArray) notes = tt_diagnostics_list(report->session);
    putc('\n', report->out);
    for (guint i = 0; i < notes->len; i++)
        if (g_array_index(notes, TtDiagnostic, i).level != TT_DIAGNOSTIC_WARNING)
            tt_terminal_line(report->out, "%s", g_array_index(notes, TtDiagnostic, i).text);
}

static char *signs_of(guint32 flags) {
    GString *signs = g_string_new(NULL);
    gsize count;
    const TtBadge *marks = tt_diagnostics_badges(&count);
    for (gsize i = 0; i < count; i++)
        if (flags & marks[i].flag)
            g_string_append(signs, marks[i].sign);
    return g_string_free(signs, FALSE);
}

static void print_legend(const TtReport *report, guint32 flags) {
    gsize count;
    const TtBadge *marks = tt_diagnostics_badges(&count);
    const char *separator = "\n";
    for (gsize i = 0; i < count; i++) {
        if (flags & marks[i].flag) {
            fprintf(report->out, "%s%s %s: %s\n", separator, marks[i].sign, _(marks[i].label),
                    _(marks[i].explanation));
            separator = "";
        }
    }
}

// How much a function's row must say to differ from the other rows.
typedef enum { USUAL_NAME, FULL_NAME, NAME_AND_PLACE } Detail;

// Of the first `count` rows, raises those that still look like another from `detail` to the next.
static void tell_apart(const TtReport *report, guint count, Detail detail, guint8 *details) {
    gboolean full = report->full_names || detail == FULL_NAME;
    g_autoptr(GHashTable) seen = g_hash_table_new_full(tt_hash_text, g_str_equal, g_free, NULL);
    for (guint row = 0; row < count; row++) {
        const TtId *id = &report->functions.ids[row];
        if (details[*id] != detail)
            continue;
        char *name = tt_text_name(tt_session_function(report->session, *id)->name, full);
        const TtId *other = g_hash_table_lookup(seen, name);
        if (other)
            details[*other] = details[*id] = (guint8)(detail + 1);
        g_hash_table_insert(seen, name, (gpointer)id);
    }
}

static char *distinct_name(const TtSession *session, TtId id) {
    const TtFunction *function = tt_session_function(session, id);
    const char *module =
        function->module == TT_NO_ID ? NULL : tt_session_module_name(session, function->module);
    g_autofree char *file = function->file ? g_path_get_basename(function->file) : NULL;
    if (file && function->compile_unit)
        return g_strdup_printf("%s (%s, %s)", function->name, file, function->compile_unit);
    if (file && module)
        return g_strdup_printf("%s (%s, %s)", function->name, file, module);
    return g_strdup_printf("%s (%s)", function->name,
                           file     ? file
                           : module ? module
                                    : function->symbol);
}

void tt_report_functions(const TtReport *report) {
    const TtSession *session = report->session;
    const TtColumn *const *columns = (const TtColumn *const *)report->columns->pdata;
    const TtColumn *name = tt_columns_find("name", NULL);
    g_autoptr(TtTextTable) table = tt_text_table_new();
    for (guint i = 0; i < report->columns->len; i++) {
        if (columns[i]->has_share)
            tt_text_add_time_columns(table, _(columns[i]->title));
        else if (columns[i]->kind != TT_COLUMN_TEXT)
            tt_text_table_add_figures(table, _(columns[i]->title));
        else if (columns[i] != name)
            tt_text_table_add_texts(table, _(columns[i]->title));
    }
    // The name comes last, since it may be very long.
    tt_text_table_add_figures(table, NULL);
    tt_text_table_add_texts(table, _(name->title));

    guint count = MIN(report->functions.count, report->limit);
    g_autofree guint8 *details = g_new0(guint8, session->functions->len + 1);
    tell_apart(report, count, USUAL_NAME, details);
    tell_apart(report, count, FULL_NAME, details);
    guint32 flags = 0;
    for (guint row = 0; row < count; row++) {
        TtId id = tt_report_row(report, row);
        for (guint i = 0; i < report->columns->len; i++) {
            if (columns[i] != name)
                tt_text_table_take(table, tt_column_text(columns[i], session, id));
            if (columns[i]->has_share)
                tt_text_table_take(table, tt_column_share_text(columns[i], session, id));
        }
        const TtFunction *function = tt_session_function(session, id);
        flags |= function->flags;
        tt_text_table_take(table, signs_of(function->flags));
        tt_text_table_take(table, details[id] == NAME_AND_PLACE
                                      ? distinct_name(session, id)
                                      : tt_text_name(function->name, report->full_names ||
                                                                         details[id] == FULL_NAME));
    }
    putc('\n', report->out);
    tt_text_print(report, table, report->functions.count);
    print_legend(report, flags);
}
