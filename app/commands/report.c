// ticktree report: prints profiles as text, CSV or JSON.

#include "app/report/report.h"
#include "app/cli/command.h"
#include "app/cli/input.h"
#include "app/cli/pager.h"
#include "data/analysis/filter/selection.h"
#include "data/formats/io/plain-locale.h"
#include "data/model/events.h"
#include "data/model/search.h"
#include "data/model/sort.h"

#include <glib/gi18n.h>
#include <math.h>
#include <unistd.h>

typedef enum { FORMAT_TEXT, FORMAT_CSV, FORMAT_JSON } Format;

static const struct {
    const char *name;
    TtReportPart *print;
} parts[] = {
    {"functions", tt_report_functions},   {"tree", tt_report_tree},
    {"bottom-up", tt_report_bottom_up},   {"hot-path", tt_report_hot_path},
    {"slow-calls", tt_report_slow_calls}, {"processes", tt_report_processes},
    {"threads", tt_report_threads},       {"modules", tt_report_modules},
    {"skipped", tt_report_skipped},       {"summary", tt_report_summary},
    {"notes", tt_report_notes},           {"waits", tt_report_wait_list},
    {"timeline", tt_report_timeline},     {"allocations", tt_report_allocations},
};

typedef struct {
    // As given.
    char *format_name, *sort_name, *column_names, *part_names, *search, *function;
    gboolean reverse, full_names;
    int limit;
    double min_percent;
    TtInputOptions input;
    TtPager pager;
    // As understood.
    Format format;
    const TtColumn *sort;
    GPtrArray *columns; // NULL for the usual ones.
    GArray *parts;      // Indexes (int) into the table above.
} Request;

static void request_clear(Request *request) {
    g_free(request->format_name);
    g_free(request->sort_name);
    g_free(request->column_names);
    g_free(request->part_names);
    g_free(request->search);
    g_free(request->function);
    tt_input_options_clear(&request->input);
    tt_pager_clear(&request->pager);
    g_clear_pointer(&request->columns, g_ptr_array_unref);
    g_clear_pointer(&request->parts, g_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Request, request_clear)

static gboolean understand_columns(Request *request, GError **error) {
    request->sort = tt_columns_find(request->sort_name ? request->sort_name : "func", error);
    if (!request->sort || !request->column_names)
        return request->sort != NULL;
    request->columns = g_ptr_array_new();
    g_auto(GStrv) ids = g_strsplit(request->column_names, ",", -1);
    for (char **id = ids; *id; id++) {
        const TtColumn *column = tt_columns_find(*id, error);
        if (!column)
            return FALSE;
        g_ptr_array_add(request->columns, (gpointer)column);
    }
    return TRUE;
}

static gboolean understand_parts(Request *request, GError **error) {
    const char *choices[G_N_ELEMENTS(parts) + 1] = {0};
    for (gsize i = 0; i < G_N_ELEMENTS(parts); i++)
        choices[i] = parts[i].name;
    // A pipe gets the whole list, for grep and its kin. So does whoever asks about the list.
    gboolean lists = !isatty(STDOUT_FILENO) || request->sort_name || request->reverse ||
                     request->column_names || request->search;
    const char *usual = request->function ? "" : lists ? "functions" : "summary";
    g_auto(GStrv) names = g_strsplit(request->part_names ? request->part_names : usual, ",", -1);
    request->parts = g_array_new(FALSE, FALSE, sizeof(int));
    for (char **name = names; *name; name++) {
        int part = tt_command_choose("--show", *name, choices, error);
        if (part < 0)
            return FALSE;
        g_array_append_val(request->parts, part);
    }
    return TRUE;
}

static gboolean shows(const Request *request, TtReportPart *part) {
    for (guint i = 0; i < request->parts->len; i++)
        if (parts[g_array_index(request->parts, int, i)].print == part)
            return TRUE;
    return FALSE;
}

// The JSON report always has them.
static gboolean asks_for_json_waits(const Request *request) {
    return request->format == FORMAT_JSON && g_str_equal(request->part_names, "waits");
}

// The first option given that has no meaning in the chosen format.
static const char *find_idle_option(const Request *request) {
    const struct {
        const char *option;
        gboolean given;
        Format last_with_it;
    } options[] = {
        {"--show", request->part_names && !asks_for_json_waits(request), FORMAT_TEXT},
        {"--function", request->function != NULL, FORMAT_TEXT},
        {"--columns", request->column_names != NULL, FORMAT_CSV},
        {"--search", request->search != NULL, FORMAT_CSV},
        {"--limit", request->limit != G_MAXINT, FORMAT_CSV},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(options); i++)
        if (options[i].given && request->format > options[i].last_with_it)
            return options[i].option;
    return NULL;
}

static gboolean understand(Request *request, GError **error) {
    int format = tt_command_choose("--format", request->format_name,
                                   (const char *[]){"text", "csv", "json", NULL}, error);
    if (format < 0)
        return FALSE;
    request->format = (Format)format;
    const char *idle = find_idle_option(request);
    if (idle)
        return tt_command_misuse(error, _("%s does not apply to --format %s."), idle,
                                 request->format_name);
    if (!isfinite(request->min_percent) || request->min_percent < 0)
        return tt_command_misuse(error, _("%s takes a percentage of 0 or more."), "--min-percent");
    return tt_command_positive("--limit", request->limit, error) &&
           understand_columns(request, error) && understand_parts(request, error) &&
           (request->format != FORMAT_TEXT ||
            tt_pager_fit(&request->pager, shows(request, tt_report_summary), error));
}

static GPtrArray *usual_columns(const Request *request, const TtSession *session) {
    static const char *const extras[] = {"error", "run-min", "run-mean", "run-max", NULL};
    GPtrArray *chosen = g_ptr_array_new();
    gsize count;
    const TtColumn *columns = tt_columns_list(&count);
    for (const TtColumn *column = columns; column < columns + count; column++) {
        // A CSV file has the same columns for every profile.
        if (request->format == FORMAT_CSV || column == request->sort ||
            g_str_equal(column->id, "calls") ||
            (column->beside && tt_event_shows_waiting(session)) ||
            ((column->classic || g_strv_contains(extras, column->id)) &&
             tt_column_applies(column, session)))
            g_ptr_array_add(chosen, (gpointer)column);
    }
    return chosen;
}

static guint list_functions(const Request *request, const TtSession *session, TtId *ids) {
    guint count = session->functions->len;
    if (request->search) {
        g_autofree guint8 *found = tt_search_functions(session, request->search, NULL, NULL);
        count = 0;
        for (TtId id = 0; id < session->functions->len; id++)
            if (found[id])
                ids[count++] = id;
    }
    gboolean descending = (request->sort->kind != TT_COLUMN_TEXT) != request->reverse;
    tt_column_sort(request->sort, session, ids, count, descending);
    return count;
}

static gboolean print_text(Request *request, TtReport *report, GError **error) {
    g_autoptr(GArray) chosen =
        tt_selection_find_functions(report->session, request->function, error);
    if (!chosen)
        return FALSE;
    gboolean summarizes = shows(request, tt_report_summary);
    if (!summarizes || request->parts->len > 1 || request->limit < G_MAXINT)
        report->out = tt_pager_open(&request->pager);
    tt_report_heading(report);
    for (guint i = 0; i < request->parts->len; i++)
        parts[g_array_index(request->parts, int, i)].print(report);
    if (!summarizes && !shows(request, tt_report_wait_list) &&
        (shows(request, tt_report_functions) || shows(request, tt_report_hot_path)))
        tt_report_waits(report);
    if (chosen->len)
        tt_report_details(report, (TtIds){(const TtId *)chosen->data, chosen->len});
    if (!summarizes && !shows(request, tt_report_notes))
        tt_report_caveats(report);
    return TRUE;
}

// A command that names only this file shows the same profile.
static const char *find_whole_file(const TtInvocation *invocation, char **files) {
    for (char **word = invocation->argv + 1; *word; word++)
        if (**word == '-' && !g_str_has_prefix(*word, "--show"))
            return NULL;
    return files[1] ? NULL : files[0];
}

static gboolean print(Request *request, const TtSession *session, const char *file,
                      GError **error) {
    g_autofree TtId *ids = tt_sort_new_ids(session->functions->len);
    g_autoptr(GPtrArray) columns =
        request->columns ? g_ptr_array_ref(request->columns) : usual_columns(request, session);
    TtReport report = {.out = stdout,
                       .session = session,
                       .functions = {ids, list_functions(request, session, ids)},
                       .columns = columns,
                       .limit = (guint)request->limit,
                       .min_share = request->min_percent / 100,
                       .full_names = request->full_names,
                       .columns_asked = request->columns != NULL,
                       .sort = request->sort,
                       .file = file};
    if (request->input.group)
        tt_grouping_parse(request->input.group, &report.grouping, NULL);
    if (request->format == FORMAT_TEXT)
        return print_text(request, &report, error);
    if (request->format == FORMAT_JSON) {
        tt_report_json(&report);
    } else {
        tt_input_say_warnings(session);
        tt_report_csv(&report);
    }
    return TRUE;
}

int tt_command_report(const TtInvocation *invocation, GError **error) {
    g_auto(Request) request = {.limit = G_MAXINT, .min_percent = 0.5};
    const GOptionEntry entries[] = {
        {"format", 'f', 0, G_OPTION_ARG_FILENAME, &request.format_name,
         N_("The format: text, csv or json"), N_("FORMAT")},
        {"sort", 's', 0, G_OPTION_ARG_FILENAME, &request.sort_name,
         N_("Sort by func (self time), tree (total time), calls or any other column"),
         N_("COLUMN")},
        {"reverse", 0, 0, G_OPTION_ARG_NONE, &request.reverse, N_("Sort the other way round"),
         NULL},
        {"columns", 'c', 0, G_OPTION_ARG_FILENAME, &request.column_names,
         N_("The columns to print, with commas between them"), N_("COLUMNS")},
        {"limit", 'n', 0, G_OPTION_ARG_INT, &request.limit, N_("Print at most N rows of each list"),
         N_("N")},
        {"full-names", 0, 0, G_OPTION_ARG_NONE, &request.full_names,
         N_("Print long names whole, with parameters and template arguments"), NULL},
        {"search", 0, 0, G_OPTION_ARG_FILENAME, &request.search,
         N_("List only functions whose names hold these words"), N_("TEXT")},
        {"function", 0, 0, G_OPTION_ARG_FILENAME, &request.function,
         N_("Print a function’s figures, callers, callees and call sites"), N_("FUNCTION")},
        {"show", 0, 0, G_OPTION_ARG_FILENAME, &request.part_names,
         N_("Any of summary, notes, functions, tree, bottom-up, hot-path, slow-calls, allocations, "
            "waits, timeline, "
            "processes, threads, modules and skipped, with commas between them"),
         N_("PARTS")},
        {"min-percent", 0, 0, G_OPTION_ARG_DOUBLE, &request.min_percent,
         N_("Leave smaller paths out of trees (default 0.5)"), N_("PERCENT")},
        G_OPTION_ENTRY_NULL,
    };
    tt_command_add_options(invocation, entries);
    tt_pager_add_options(&request.pager, invocation);
    tt_input_options_add_filter(&request.input, invocation);
    tt_input_options_add(&request.input, invocation);
    g_auto(GStrv) files = tt_command_parse(invocation, NULL, 1, G_MAXUINT, error);
    if (!files || !understand(&request, error))
        return TT_EXIT_ERROR;
    TT_PLAIN_LOCALE(request.format == FORMAT_JSON); // It holds the warnings that reading gives.
    g_autoptr(TtSession) session =
        tt_input_options_load(&request.input, files, request.format == FORMAT_TEXT, error);
    return session && print(&request, session, find_whole_file(invocation, files), error)
               ? 0
               : TT_EXIT_ERROR;
}
