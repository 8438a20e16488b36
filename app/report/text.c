#include "app/report/text.h"

#include "data/model/events.h"
#include "data/presentation/diagnostics.h"
#include "data/presentation/units.h"
#include "data/presentation/wording.h"

#include <glib/gi18n.h>

enum { LONGEST_IN_PHRASE = 60 };

char *tt_text_function(const TtReport *report, TtId function) {
    TtLabels *labels = tt_labels_of(report->session);
    guint width = tt_terminal_screen()->width;
    gboolean is_short =
        strlen(tt_session_function(report->session, function)->name) <= LONGEST_IN_PHRASE;
    TtLabelSpace space = {report->full_names || (is_short && !width) ? TT_LABEL_FULL
                                                                     : TT_LABEL_BRIEF,
                          .room = width && !report->full_names ? width / 3.0 + 4 : INFINITY};
    char *label = tt_labels_fit(labels, function, &space);
    return label ? label : tt_labels_brief(labels, function);
}

const char *tt_text_row_title(const TtReport *report) {
    static const char *const titles[] = {[TT_GROUP_NONE] = N_("Function"),
                                         [TT_GROUP_MODULE] = N_("Module"),
                                         [TT_GROUP_FILE] = N_("File"),
                                         [TT_GROUP_NAMESPACE] = N_("Namespace")};
    return _(titles[report->grouping]);
}

void tt_text_title(const TtReport *report, const char *title) {
    putc('\n', report->out);
    tt_terminal_styled(report->out, TT_STYLE_STRONG, "%s", title);
}

void tt_text_add_time_columns(TtTextTable *table, const char *title) {
    tt_text_table_add_figures(table, title);
    tt_text_table_add_figures(table, "%");
}

static gboolean is_unsampled(const TtSession *session, double time) {
    return time == 0 && session->info.times_sampled;
}

void tt_text_add_bare_time(TtTextTable *table, const TtSession *session, gint64 time) {
    char *text = tt_units_spent(session, tt_figure_value(time), 1);
    if (is_unsampled(session, (double)time))
        tt_text_table_unsampled(table, text);
    else
        tt_text_table_take(table, text);
}

void tt_text_add_time(TtTextTable *table, const TtSession *session, gint64 time) {
    tt_text_add_bare_time(table, session, time);
    gboolean has_share =
        !is_unsampled(session, (double)time) && !isnan(tt_units_share(session, time));
    tt_text_table_take(table, has_share ? tt_units_spent_share(session, time) : NULL);
}

void tt_text_add_waiting_column(TtTextTable *table, const TtSession *session) {
    if (!tt_event_shows_waiting(session))
        return;
    tt_text_table_add_figures(table, _("Waiting"));
    tt_text_table_set_worth(table, TT_WORTH_USEFUL);
}

void tt_text_add_waiting(TtTextTable *table, const TtSession *session, gint64 waiting) {
    if (!tt_event_shows_waiting(session))
        return;
    if (is_unsampled(session, (double)waiting))
        tt_text_table_unsampled(table, NULL);
    else
        tt_text_table_take(table, tt_units_waiting(session, waiting));
}

void tt_text_add_count(TtTextTable *table, gint64 count) {
    tt_text_table_take(table, tt_units_count(tt_figure_value(count)));
}

void tt_text_print(const TtReport *report, TtTextTable *table, guint rows) {
    tt_text_table_keep_names(table, report->full_names);
    tt_text_table_print(table, report->out);
    tt_text_table_print_left_out(rows, report->limit, report->out);
    if (rows == 0)
        tt_terminal_line(report->out, "%s", _("None."));
}

// Most functions that were called have no part in the leaks or the peak.
static gboolean lacks_heap_event(const TtSession *session, TtId id) {
    return tt_event_info(session->info.event)->heap_figure &&
           tt_session_function(session, id)->tree == 0;
}

static char *count_rows(const TtReport *report) {
    guint count = 0;
    for (TtId id = 0; id < report->session->functions->len; id++)
        count += !lacks_heap_event(report->session, id);
    g_autofree char *number = tt_units_count(count);
    if (!tt_terminal_screen()->width)
        tt_units_ungroup(number);
    switch (report->grouping) {
    case TT_GROUP_MODULE:
        return g_strdup_printf(ngettext("%s module", "%s modules", count), number);
    case TT_GROUP_FILE:
        return g_strdup_printf(ngettext("%s file", "%s files", count), number);
    case TT_GROUP_NAMESPACE:
        return g_strdup_printf(ngettext("%s namespace", "%s namespaces", count), number);
    default:
        return g_strdup_printf(ngettext("%s function", "%s functions", count), number);
    }
}

// A sum over threads or runs can exceed the elapsed time, so the line says when it is one.
static void print_total(const TtReport *report) {
    const TtSession *session = report->session;
    g_autofree char *total = tt_units_total(session), *rows = count_rows(report);
    g_autoptr(GString) line = g_string_new(NULL);
    // Translators: a time, and then as in "44 functions".
    g_string_printf(line, _("Total %s in %s"), total, rows);
    guint threads = session->threads->len, runs = session->info.runs;
    if (threads > 1)
        g_string_append_printf(line, ngettext(", over %u thread", ", over %u threads", threads),
                               threads);
    gsize first_clause = line->len;
    g_autofree char *elapsed = tt_units_nanoseconds(tt_figure_value(session->info.elapsed));
    if (session->info.elapsed != TT_UNKNOWN)
        g_string_append_printf(line, _("; %s elapsed"), elapsed);
    if (runs > 1)
        g_string_append_printf(line, ngettext("; the sum of %u run", "; the sum of %u runs", runs),
                               runs);
    guint width = tt_terminal_screen()->width;
    if (width && tt_terminal_measure(line->str) > width && line->str[first_clause] == ';') {
        tt_terminal_line(report->out, "%.*s", (int)first_clause + 1, line->str);
        g_string_erase(line, 0, (gssize)(first_clause + strspn(line->str + first_clause, "; ")));
    }
    tt_terminal_line(report->out, "%s", line->str);
}

void tt_report_heading(const TtReport *report) {
    const TtSession *session = report->session;
    g_autofree char *title = tt_terminal_text(session->info.title ? session->info.title : "");
    // A compiler's command line would fill the screen.
    guint width = tt_terminal_screen()->width;
    gsize length =
        width && !report->full_names ? tt_terminal_break(title, 2 * width) : strlen(title);
    if (*title)
        tt_terminal_styled(report->out, TT_STYLE_STRONG, "%.*s%s", (int)length, title,
                           title[length] ? " …" : "");
    print_total(report);
    // They come before a table that may be long.
    g_autoptr(GArray) notes = tt_diagnostics_list(session);
    for (guint i = 0; i < notes->len; i++)
        if (g_array_index(notes, TtDiagnostic, i).level == TT_DIAGNOSTIC_WARNING)
            tt_terminal_styled(report->out, TT_STYLE_WARNING, _("Warning: %s"),
                               g_array_index(notes, TtDiagnostic, i).text);
}

static void print_notes(const TtReport *report, gboolean all) {
    g_autoptr(GArray) notes = tt_diagnostics_list(report->session);
    const char *separator = "\n";
    for (guint i = 0; i < notes->len; i++) {
        const TtDiagnostic *note = &g_array_index(notes, TtDiagnostic, i);
        if (note->level == TT_DIAGNOSTIC_WARNING || (!all && !note->remedy))
            continue;
        fputs(separator, report->out);
        separator = "";
        if (note->remedy)
            tt_terminal_styled(report->out, TT_STYLE_WARNING, "%s %s", note->text, note->remedy);
        else
            tt_terminal_line(report->out, "%s", note->text);
    }
}

void tt_report_notes(const TtReport *report) {
    print_notes(report, TRUE);
}

void tt_report_caveats(const TtReport *report) {
    print_notes(report, FALSE);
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
            fputs(separator, report->out);
            tt_terminal_styled(report->out, TT_STYLE_FAINT, "%s %s: %s", marks[i].sign,
                               _(marks[i].label), _(marks[i].explanation));
            separator = "";
        }
    }
}

static TtWorth worth_of(const TtReport *report, const TtColumn *column) {
    // Scripts that read a pipe count on the first column.
    gboolean is_calls = g_str_equal(column->id, "calls");
    if (report->columns_asked || column == report->sort ||
        (is_calls && !tt_terminal_screen()->width))
        return TT_WORTH_ASKED;
    if (is_calls || g_str_equal(column->id, "func"))
        return TT_WORTH_NEEDED;
    return column->has_share || column->beside ? TT_WORTH_USEFUL : TT_WORTH_SPARE;
}

static void add_column(TtTextTable *table, const TtReport *report, const TtColumn *column) {
    if (column->kind == TT_COLUMN_TEXT)
        tt_text_table_add_texts(table, tt_wording(report->session, _(column->title)));
    else
        tt_text_table_add_figures(table, tt_wording(report->session, _(column->title)));
    tt_text_table_set_worth(table, worth_of(report, column));
    if (column->has_share) {
        tt_text_table_add_figures(table, "%");
        tt_text_table_set_worth(table, worth_of(report, column));
    }
}

static void add_cell(TtTextTable *table, const TtColumn *column, const TtSession *session,
                     TtId id) {
    gboolean unsampled = column->kind == TT_COLUMN_TIME && column->format &&
                         is_unsampled(session, tt_column_value(column, session, id));
    if (unsampled)
        tt_text_table_unsampled(table, column->has_share ? tt_units_spent(session, 0, 1) : NULL);
    else
        tt_text_table_take(table, tt_column_text(column, session, id));
    if (column->has_share)
        tt_text_table_take(table, unsampled ? NULL : tt_column_share_text(column, session, id));
}

void tt_report_functions(const TtReport *report) {
    const TtSession *session = report->session;
    const TtColumn *const *columns = (const TtColumn *const *)report->columns->pdata;
    const TtColumn *name = tt_columns_find("name", NULL);
    g_autoptr(TtTextTable) table = tt_text_table_new();
    for (guint i = 0; i < report->columns->len; i++)
        if (columns[i] != name)
            add_column(table, report, columns[i]);
    // The name comes last, since it may be very long.
    tt_text_table_add_figures(table, NULL);
    tt_text_table_add_texts(table, tt_text_row_title(report));

    guint32 flags = 0;
    guint rows = 0;
    for (guint row = 0; row < report->functions.count; row++) {
        TtId id = tt_report_row(report, row);
        if (lacks_heap_event(session, id) || rows++ >= report->limit)
            continue;
        for (guint i = 0; i < report->columns->len; i++)
            if (columns[i] != name)
                add_cell(table, columns[i], session, id);
        flags |= tt_session_function(session, id)->flags;
        tt_text_table_take(table, signs_of(tt_session_function(session, id)->flags));
        tt_text_table_function(table, NULL, session, id, NULL);
    }
    putc('\n', report->out);
    tt_text_print(report, table, rows);
    print_legend(report, flags);
}
