#include "app/report/report.h"

#include "app/cli/terminal.h"

#include <string.h>

// Spreadsheets take a cell that begins like this as a formula, even after spaces. Line breaks and
// tabs cannot begin one, since they are spelled out first.
static gboolean looks_like_formula(const char *text) {
    text += strspn(text, " ");
    return *text && strchr("=+-@", *text);
}

static void write_text(FILE *out, const char *raw) {
    g_autofree char *text = tt_terminal_text(raw);
    // In many countries spreadsheets split at semicolons, which must not begin a cell either.
    gboolean quoted = strpbrk(text, "\",;") != NULL;
    if (quoted)
        putc_unlocked('"', out);
    if (looks_like_formula(text))
        putc_unlocked('\'', out);
    for (const char *at = text; *at; at++) {
        if (*at == '"')
            putc_unlocked('"', out);
        putc_unlocked(*at, out);
        if (*at == ';' && looks_like_formula(at + 1 + strspn(at + 1, "\" ")))
            putc_unlocked('\'', out);
    }
    if (quoted)
        putc_unlocked('"', out);
}

static void write_flags(FILE *out, guint32 flags) {
    const char *separator = "";
    for (guint bit = 0; tt_function_flag_names[bit]; bit++) {
        if (flags >> bit & 1) {
            fprintf(out, "%s%s", separator, tt_function_flag_names[bit]);
            separator = " ";
        }
    }
}

void tt_report_csv(const TtReport *report) {
    const TtColumn *const *columns = (const TtColumn *const *)report->columns->pdata;
    for (guint i = 0; i < report->columns->len; i++)
        fprintf(report->out, "%s,", columns[i]->id);
    fputs("unit,flags\n", report->out);

    g_autoptr(GString) cell = g_string_new(NULL);
    for (guint row = 0; row < MIN(report->functions.count, report->limit); row++) {
        TtId id = tt_report_row(report, row);
        for (guint i = 0; i < report->columns->len; i++) {
            tt_column_append_plain(columns[i], report->session, id, g_string_truncate(cell, 0));
            if (columns[i]->kind == TT_COLUMN_TEXT)
                write_text(report->out, cell->str);
            else
                fputs_unlocked(cell->str, report->out);
            putc_unlocked(',', report->out);
        }
        write_text(report->out, report->session->info.unit);
        putc_unlocked(',', report->out);
        write_flags(report->out, tt_session_function(report->session, id)->flags);
        putc_unlocked('\n', report->out);
    }
}
