// ticktree diff: compares two profiles, and fails a build that has become slower.

#include "app/report/diff.h"
#include "app/cli/command.h"
#include "app/cli/input.h"
#include "app/cli/pager.h"
#include "data/formats/io/plain-locale.h"
#include "data/model/sort.h"
#include "data/presentation/columns.h"

#include <glib/gi18n.h>
#include <math.h>
#include <unistd.h>

typedef struct {
    const TtComparison *comparison;
    gsize change; // An offset in TtDifference.
} Order;

static double size_of_change(TtId row, gconstpointer data) {
    const Order *order = data;
    const TtChange *change =
        G_STRUCT_MEMBER_P(tt_comparison_row(order->comparison, row), order->change);
    return fabs(change->after - change->before);
}

static const char *name_of(TtId row, gconstpointer comparison) {
    return tt_comparison_function(comparison, row)->name;
}

static TtId *sort_rows(const TtComparison *comparison, int key) {
    static const gsize changes[] = {offsetof(TtDifference, func), offsetof(TtDifference, tree),
                                    offsetof(TtDifference, calls),
                                    offsetof(TtDifference, waiting_tree)};
    guint count = comparison->differences->len;
    TtId *rows = tt_sort_new_ids(count);
    if (key < (int)G_N_ELEMENTS(changes))
        tt_sort_by_value(rows, count, size_of_change, &(Order){comparison, changes[key]}, TRUE);
    else
        tt_sort_by_text(rows, count, name_of, comparison, FALSE);
    return rows;
}

// NAN, which no change exceeds, if there is no threshold. A percent sign may follow the number.
static gboolean parse_threshold(const char *text, double *fraction, GError **error) {
    char *end = NULL;
    *fraction = text ? g_strtod(text, &end) / 100 : NAN;
    if (text &&
        (end == text || (*end && !g_str_equal(end, "%")) || !isfinite(*fraction) || *fraction < 0))
        return tt_command_misuse(error, _("%s takes a percentage of 0 or more."), "--fail-above");
    return TRUE;
}

// Part of a run may well have had no sample.
static gboolean lacks_time(const TtSession *session) {
    return session->info.method && !tt_session_shows_heap(session) &&
           !session->info.sampling.partial && tt_session_origin(session)->total == 0;
}

static TtComparison *compare_files(const TtInputOptions *input, char *const range[2], char **files,
                                   GError **error) {
    TtInputOptions first = *input;
    if (range[0] || range[1]) {
        first.from = range[0];
        first.to = range[1];
    }
    g_autoptr(TtSession) before =
        tt_input_options_load(&first, (char *[]){files[0], NULL}, TRUE, error);
    g_autoptr(TtSession) after =
        before ? tt_input_options_load(input, (char *[]){files[1], NULL}, TRUE, error) : NULL;
    if (!after)
        return NULL;
    // An empty profile would pass any gate.
    if (before->functions->len == 0 || after->functions->len == 0) {
        tt_command_misuse(error, _("“%s” holds no function to compare."),
                          files[before->functions->len > 0]);
        return NULL;
    }
    if (lacks_time(before) || lacks_time(after)) {
        tt_command_misuse(error, _("“%s” holds no time to compare."), files[!lacks_time(before)]);
        return NULL;
    }
    TtComparison *comparison = tt_compare(before, after, error);
    if (!comparison)
        g_prefix_error(error, _("Cannot compare “%s” with “%s”. "), files[0], files[1]);
    return comparison;
}

int tt_command_diff(const TtInvocation *invocation, GError **error) {
    enum { FORMAT_TEXT, FORMAT_JSON };
    static const char *const formats[] = {"text", "json", NULL};
    static const char *const keys[] = {"func", "tree", "calls", "waiting", "name", NULL};
    g_autofree char *format_name = NULL, *key_name = NULL, *threshold = NULL;
    g_autofree char *from = NULL, *to = NULL;
    int limit = G_MAXINT;
    gboolean full_names = FALSE;
    const GOptionEntry entries[] = {
        {"format", 'f', 0, G_OPTION_ARG_FILENAME, &format_name, N_("The format: text or json"),
         N_("FORMAT")},
        {"fail-above", 0, 0, G_OPTION_ARG_FILENAME, &threshold,
         N_("Exit with 1 if the total or a function is slower by more than this"), N_("PERCENT")},
        {"before-from", 0, 0, G_OPTION_ARG_FILENAME, &from,
         N_("--from for the first profile. With one file, compare two ranges of it"),
         N_("SECONDS")},
        {"before-to", 0, 0, G_OPTION_ARG_FILENAME, &to, N_("--to for the first profile"),
         N_("SECONDS")},
        {"sort", 's', 0, G_OPTION_ARG_FILENAME, &key_name,
         N_("Sort by the change in func (self), tree (total), calls or waiting, or by name"),
         N_("COLUMN")},
        {"limit", 'n', 0, G_OPTION_ARG_INT, &limit, N_("Print at most N functions"), N_("N")},
        {"full-names", 0, 0, G_OPTION_ARG_NONE, &full_names,
         N_("Print long names whole, with parameters and template arguments"), NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_auto(TtInputOptions) input = {.compares = TRUE};
    g_auto(TtPager) pager = {0};
    tt_command_add_options(invocation, entries);
    tt_pager_add_options(&pager, invocation);
    tt_input_options_add_filter(&input, invocation);
    tt_input_options_add(&input, invocation);
    g_auto(GStrv) given = tt_command_parse(invocation, NULL, 1, 2, error);
    char **files = given ? (char *[]){given[0], given[given[1] != NULL], NULL} : NULL;
    if (given && !given[1] && !from && !to) {
        tt_command_misuse(error, _("Name two profiles, or one with --before-from or --before-to "
                                   "to compare two ranges of it."));
        return TT_EXIT_ERROR;
    }
    int format = files ? tt_command_choose("--format", format_name, formats, error) : -1;
    const TtColumn *column = key_name ? tt_columns_find(key_name, NULL) : NULL;
    const char *key_id = column ? column->id : key_name;
    int key = format >= 0 ? tt_command_choose("--sort", key_id, keys, error) : -1;
    TtDiff diff = {.out = stdout, .files = files, .limit = (guint)limit, .full_names = full_names};
    if (key < 0 || !parse_threshold(threshold, &diff.threshold, error) ||
        !tt_command_positive("--limit", limit, error) ||
        (format == FORMAT_TEXT && !tt_pager_fit(&pager, FALSE, error)))
        return TT_EXIT_ERROR;

    TT_PLAIN_LOCALE(format == FORMAT_JSON); // It holds the warnings that reading gives.
    g_autoptr(TtComparison) comparison = compare_files(&input, (char *[]){from, to}, files, error);
    if (!comparison)
        return TT_EXIT_ERROR;
    g_autofree TtId *rows = sort_rows(comparison, key);
    diff.comparison = comparison;
    diff.rows = rows;
    diff.sort = (TtDiffOrder)key;
    // --event and --clock cpu both ask for that event alone.
    diff.gates_waiting = !input.event &&
                         comparison->sessions[TT_BEFORE]->info.default_event == TT_EVENT_ELAPSED &&
                         comparison->sessions[TT_AFTER]->info.default_event == TT_EVENT_ELAPSED;
    diff.failed =
        tt_change_exceeds(&comparison->total, diff.threshold) || tt_diff_waits_longer(&diff);
    for (TtId row = 0; row < comparison->differences->len && !diff.failed; row++)
        diff.failed = tt_comparison_regressed(comparison, row, diff.threshold);
    const char *obstacle = threshold ? tt_comparison_gate_obstacle(comparison) : NULL;
    if (obstacle && !diff.failed) {
        tt_command_misuse(error, _("Cannot judge “%s” against “%s”. %s"), files[1], files[0],
                          obstacle);
        return TT_EXIT_ERROR;
    }
    diff.lists_all = key_name || !isatty(STDOUT_FILENO);
    // A gate must not wait for a key, even where a build gives it a terminal.
    if (format == FORMAT_TEXT && diff.lists_all && !threshold)
        diff.out = tt_pager_open(&pager);
    (format == FORMAT_TEXT ? tt_diff_text : tt_diff_json)(&diff);
    return diff.failed ? TT_EXIT_REGRESSION : 0;
}
