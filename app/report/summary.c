// The text report's first screen: the findings, the top functions and waits, and what to type next.

#include "app/report/text.h"

#include "data/analysis/findings/findings.h"
#include "data/analysis/findings/hot-path.h"
#include "data/analysis/findings/top-waits.h"
#include "data/demangle/short-names.h"
#include "data/model/events.h"
#include "data/presentation/units.h"

#include <glib/gi18n.h>
#include <stdlib.h>

enum {
    MOST_FINDINGS = 3,
    FEWEST_ROWS = 5,
    USUAL_ROWS = 10,
    MOST_ROWS = 15,
    PARTS_OF_TOTAL = 200,
    LONGEST_ARGUMENT = 30
};

// How much of each part there is.
typedef struct {
    guint findings, rows, waits;
} Plan;

static void print_findings(const TtReport *report, const GArray *findings, guint count) {
    for (guint i = 0; i < findings->len; i++) {
        const TtFinding *finding = &g_array_index(findings, TtFinding, i);
        if (i >= count && finding->kind != TT_FINDING_HEAP)
            continue;
        if (i == 0)
            putc('\n', report->out);
        tt_terminal_styled(report->out, TT_STYLE_STRONG, "• %s", finding->text);
        tt_terminal_line(report->out, "  %s", finding->detail);
    }
}

static char *bar_of(double share) {
    enum { CELLS = 8 };
    static const char *const eighths[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    GString *bar = g_string_new(NULL);
    long length = share > 0 ? lround(MIN(share, 1) * CELLS * 8) : 0;
    for (; length >= 8; length -= 8)
        g_string_append(bar, "█");
    return g_string_free(g_string_append(bar, eighths[length]), FALSE);
}

// Its titles need no legend, which "Func time" and "Tree time" do.
static void print_top(const TtReport *report, guint count) {
    const TtSession *session = report->session;
    g_autoptr(GArray) top = tt_top_functions(session, count);
    // Unless more were asked for, the list ends where the rows stop mattering.
    while (report->limit == G_MAXINT && top->len > FEWEST_ROWS &&
           tt_session_function(session, g_array_index(top, TtId, top->len - 1))->func <
               session->total / PARTS_OF_TOTAL)
        g_array_set_size(top, top->len - 1);
    // With no time at all, the counts are what there is.
    if (top->len == 0)
        g_array_append_vals(top, report->functions.ids, MIN(report->functions.count, count));
    g_autoptr(TtTextTable) table = tt_text_table_new();
    tt_text_add_time_columns(table, _("In itself"));
    tt_text_table_add_texts(table, NULL);
    tt_text_table_set_worth(table, TT_WORTH_SPARE);
    tt_text_table_add_figures(table, _("With callees"));
    tt_text_table_set_worth(table, TT_WORTH_USEFUL);
    tt_text_table_add_figures(table, _("Calls"));
    tt_text_table_add_texts(table, tt_text_row_title(report));
    for (guint row = 0; row < top->len; row++) {
        TtId id = g_array_index(top, TtId, row);
        const TtFunction *function = tt_session_function(session, id);
        tt_text_add_time(table, session, tt_session_shown_time(session, id, function->func));
        tt_text_table_take(table, bar_of(tt_units_share(session, function->func)));
        tt_text_table_set_style(table, TT_STYLE_COMMAND);
        tt_text_add_bare_time(table, session, tt_session_shown_time(session, id, function->tree));
        // A blank says as much here as a word that needs explaining.
        tt_text_table_take(table,
                           function->calls == TT_UNKNOWN ? NULL : tt_units_calls(function->calls));
        tt_text_table_function(table, NULL, session, id, NULL);
    }
    putc('\n', report->out);
    tt_text_print(report, table, top->len);
}

// As the shell is to be given it.
static char *quote(const char *text) {
    const char *at = text;
    while (g_ascii_isalnum(*at) || (*at && strchr("_-./:+", *at)))
        at++;
    return *at || !*text ? g_shell_quote(text) : g_strdup(text);
}

// The option that shows the function; NULL if no name of it is short and fit to be typed.
static char *function_option(const TtFunction *function) {
    g_autofree char *name = tt_short_name(function->name), *safe = tt_terminal_text(name);
    if (!g_str_equal(name, safe))
        return NULL;
    g_auto(GStrv) parts = g_strsplit(name, "…", -1);
    g_autofree char *pattern = g_strjoinv("*", parts);
    const char *end = pattern + MAX(strlen(pattern), LONGEST_ARGUMENT) - LONGEST_ARGUMENT;
    end += end > pattern ? strcspn(end, ".:") : 0;
    end += strspn(end, ".:");
    if (!g_ascii_isalpha(*end) && *end != '_')
        return NULL;
    g_autofree char *typed = g_strconcat(end > pattern ? "*" : "", end, NULL);
    g_autofree char *quoted = quote(typed);
    return g_strconcat("--function ", quoted, NULL);
}

static void add_step(TtTextTable *table, const char *option, const char *text) {
    tt_text_table_take(table, g_strconcat("  ", option, NULL));
    tt_text_table_set_style(table, TT_STYLE_COMMAND);
    tt_text_table_cell(table, text);
}

static void print_next_steps(const TtReport *report, const GArray *findings) {
    const TtSession *session = report->session;
    const TtFinding *first = findings->len ? &g_array_index(findings, TtFinding, 0) : NULL;
    g_autoptr(TtTextTable) table = tt_text_table_new();
    tt_text_table_add_texts(table, NULL);
    tt_text_table_add_texts(table, NULL);
    g_autofree char *option =
        first ? function_option(tt_session_function(session, first->function)) : NULL;
    if (first && first->evidence == TT_EVIDENCE_WAITS)
        add_step(table, session->wait_spans->len ? "--show waits" : "--event waiting",
                 _("where it waits"));
    else if (first && first->evidence == TT_EVIDENCE_DURATIONS)
        add_step(table, "--show slow-calls", _("the slowest calls"));
    else if (option)
        add_step(table, option, _("its callers and callees"));
    if (session->info.heap.is_recorded)
        add_step(table, "--show allocations", _("the paths that allocate"));
    if (session->info.heap.is_recorded && !tt_session_shows_heap(session))
        add_step(table, "--event leaked", _("or peak, allocations, allocated, temporary"));
    else if (session->edges->len && !tt_session_shows_heap(session))
        add_step(table, "--show hot-path", _("where the time divides"));
    add_step(table, "--show functions,notes", _("the whole list, with notes"));
    g_autofree char *file = report->file ? quote(report->file) : NULL;
    putc('\n', report->out);
    if (file)
        tt_terminal_line(report->out, _("For more, run “ticktree report %s” with:"), file);
    else
        tt_terminal_line(report->out, "%s", _("For more, add:"));
    tt_text_table_print(table, report->out);
}

static void print_parts(TtReport report, const GArray *findings, Plan plan) {
    print_findings(&report, findings, plan.findings);
    print_top(&report, plan.rows);
    report.limit = MIN(report.limit, plan.waits);
    tt_report_waits(&report);
    tt_report_caveats(&report);
    print_next_steps(&report, findings);
}

static guint count_lines(TtReport report, const GArray *findings, Plan plan) {
    char *text = NULL;
    size_t length = 0;
    report.out = open_memstream(&text, &length);
    tt_report_heading(&report);
    print_parts(report, findings, plan);
    fclose(report.out);
    guint lines = 0;
    for (size_t i = 0; i < length; i++)
        lines += text[i] == '\n';
    free(text);
    return lines;
}

// The command and the next prompt take a line each.
static Plan fit_screen(const TtReport *report, const GArray *findings, guint height) {
    Plan plan = {MOST_FINDINGS, FEWEST_ROWS, MOST_FINDINGS};
    guint lines;
    while ((lines = count_lines(*report, findings, plan) + 2) > height && plan.findings > 1) {
        if (plan.waits >= plan.findings)
            plan.waits--;
        else
            plan.findings--;
    }
    plan.rows = MIN(plan.rows + height - MIN(lines, height), MOST_ROWS);
    return plan;
}

void tt_report_summary(const TtReport *report) {
    // A group is no function, and the findings speak of those.
    g_autoptr(GArray) findings =
        tt_findings_list(report->session, report->grouping == TT_GROUP_NONE ? MOST_FINDINGS : 0);
    guint height = tt_terminal_screen()->height;
    Plan plan = {MOST_FINDINGS, USUAL_ROWS, MOST_FINDINGS};
    if (report->limit < G_MAXINT)
        plan.rows = report->limit;
    else if (height)
        plan = fit_screen(report, findings, height);
    print_parts(*report, findings, plan);
}
