#include "app/report/text.h"

#include "data/trust.h"
#include "data/units.h"

#include <glib/gi18n.h>

void tt_text_title(const TtReport *report, const char *title) {
    putc('\n', report->out);
    tt_terminal_line(report->out, "%s", title);
}

void tt_text_add_time_columns(TtTable *table, const char *title) {
    tt_table_add_figures(table, title);
    tt_table_add_figures(table, "%");
}

static char *share_text(double share) {
    return isnan(share) ? NULL : tt_units_percent(share);
}

void tt_text_add_time(TtTable *table, const TtSession *session, gint64 time) {
    tt_table_take(table, tt_units_time(&session->info, tt_figure_value(time)));
    tt_table_take(table, share_text(tt_units_share(session, time)));
}

void tt_text_add_count(TtTable *table, gint64 count) {
    tt_table_take(table, tt_units_count(tt_figure_value(count)));
}

void tt_text_print(const TtReport *report, const TtTable *table, guint rows) {
    tt_table_print(table, report->out);
    tt_table_print_left_out(rows, report->limit, report->out);
    if (rows == 0)
        tt_terminal_line(report->out, "%s", _("None."));
}

void tt_report_heading(const TtReport *report) {
    const TtSession *session = report->session;
    const TtInfo *info = &session->info;
    if (info->title)
        tt_terminal_line(report->out, "%s", info->title);
    guint count = session->functions->len;
    g_autofree char *total = tt_units_time(info, (double)session->total);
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
    g_autoptr(GArray) notes = tt_trust_account(session);
    for (guint i = 0; i < notes->len; i++)
        if (g_array_index(notes, TtTrustNote, i).level == TT_TRUST_WARNING)
            tt_terminal_line(report->out, _("Warning: %s"),
                             g_array_index(notes, TtTrustNote, i).text);
}

void tt_report_trust(const TtReport *report) {
    g_autoptr(GArray) notes = tt_trust_account(report->session);
    putc('\n', report->out);
    for (guint i = 0; i < notes->len; i++)
        if (g_array_index(notes, TtTrustNote, i).level != TT_TRUST_WARNING)
            tt_terminal_line(report->out, "%s", g_array_index(notes, TtTrustNote, i).text);
}

static char *signs_of(guint32 flags) {
    GString *signs = g_string_new(NULL);
    gsize count;
    const TtMark *marks = tt_trust_marks(&count);
    for (gsize i = 0; i < count; i++)
        if (flags & marks[i].flag)
            g_string_append(signs, marks[i].sign);
    return g_string_free(signs, FALSE);
}

static void print_legend(const TtReport *report, guint32 flags) {
    gsize count;
    const TtMark *marks = tt_trust_marks(&count);
    const char *separator = "\n";
    for (gsize i = 0; i < count; i++) {
        if (flags & marks[i].flag) {
            fprintf(report->out, "%s%s %s: %s\n", separator, marks[i].sign, _(marks[i].label),
                    _(marks[i].explanation));
            separator = "";
        }
    }
}

static const char *name_of(TtId id, gconstpointer session) {
    return tt_session_function(session, id)->name;
}

// For each function, whether another of the first `count` in the report has its name.
static guint8 *find_namesakes(const TtReport *report, guint count) {
    guint8 *namesakes = g_new0(guint8, report->session->functions->len + 1);
    g_autoptr(GHashTable) firsts = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint row = 0; row < count; row++) {
        const TtId *id = &report->functions.ids[row];
        const char *name = name_of(*id, report->session);
        const TtId *first = g_hash_table_lookup(firsts, name);
        if (first)
            namesakes[*first] = namesakes[*id] = TRUE;
        else
            g_hash_table_insert(firsts, (gpointer)name, (gpointer)id);
    }
    return namesakes;
}

static char *distinct_name(const TtSession *session, TtId id) {
    const TtFunction *function = tt_session_function(session, id);
    const char *module =
        function->module == TT_NO_ID ? NULL : tt_session_module_name(session, function->module);
    g_autofree char *file = function->file ? g_path_get_basename(function->file) : NULL;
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
    g_autoptr(TtTable) table = tt_table_new();
    for (guint i = 0; i < report->columns->len; i++) {
        if (columns[i]->has_share)
            tt_text_add_time_columns(table, _(columns[i]->title));
        else if (columns[i]->kind != TT_COLUMN_TEXT)
            tt_table_add_figures(table, _(columns[i]->title));
        else if (columns[i] != name)
            tt_table_add_texts(table, _(columns[i]->title));
    }
    // The name comes last, since it may be very long.
    tt_table_add_figures(table, NULL);
    tt_table_add_texts(table, _(name->title));

    guint count = MIN(report->functions.count, report->limit);
    g_autofree guint8 *namesakes = find_namesakes(report, count);
    guint32 flags = 0;
    for (guint row = 0; row < count; row++) {
        TtId id = tt_report_row(report, row);
        for (guint i = 0; i < report->columns->len; i++) {
            if (columns[i] != name)
                tt_table_take(table, tt_column_text(columns[i], session, id));
            if (columns[i]->has_share)
                tt_table_take(table, share_text(tt_column_share(columns[i], session, id)));
        }
        const TtFunction *function = tt_session_function(session, id);
        flags |= function->flags;
        tt_table_take(table, signs_of(function->flags));
        tt_table_take(table, namesakes[id] ? distinct_name(session, id) : g_strdup(function->name));
    }
    putc('\n', report->out);
    tt_text_print(report, table, report->functions.count);
    print_legend(report, flags);
}
