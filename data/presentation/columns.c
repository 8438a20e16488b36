#include "data/presentation/columns.h"

#include "data/model/events.h"
#include "data/model/sort.h"
#include "data/presentation/units.h"
#include "data/util/error.h"

#include <glib/gi18n.h>

static long double figure_at(gconstpointer row, gsize offset) {
    gint64 figure = row ? G_STRUCT_MEMBER(gint64, row, offset) : TT_UNKNOWN;
    return figure == TT_UNKNOWN ? NAN : (long double)figure;
}

static gboolean is_untimed(const TtSession *session, TtId id) {
    return tt_session_shown_time(session, id, 0) == TT_UNKNOWN;
}

static long double own(const TtColumn *column, const TtSession *session, TtId id) {
    if (column->offset != offsetof(TtFunction, calls) && is_untimed(session, id))
        return NAN;
    return figure_at(tt_session_function(session, id), column->offset);
}

static long double per_call(const TtColumn *column, const TtSession *session, TtId id) {
    gint64 calls = tt_session_function(session, id)->calls;
    return calls > 0 ? own(column, session, id) / calls : NAN;
}

static long double waited(const TtColumn *column, const TtSession *session, TtId id) {
    return session->info.has_waiting ? own(column, session, id) : NAN;
}

static char *format_own(const TtColumn *column, const TtSession *session, TtId id) {
    return tt_units_spent(session, (double)own(column, session, id), 1);
}

static char *format_calls(const TtColumn *column, const TtSession *session, TtId id) {
    return tt_units_calls(tt_session_function(session, id)->calls);
}

static char *format_per_call(const TtColumn *column, const TtSession *session, TtId id) {
    gint64 calls = tt_session_function(session, id)->calls;
    return tt_units_spent(session, (double)own(column, session, id),
                          calls > 0 ? (double)calls : NAN);
}

static char *format_waited(const TtColumn *column, const TtSession *session, TtId id) {
    long double value = waited(column, session, id);
    return tt_units_waiting(session, isnan(value) ? TT_UNKNOWN : (gint64)value);
}

static long double extreme(const TtColumn *column, const TtSession *session, TtId id) {
    return figure_at(tt_session_durations(session, id), column->offset);
}

static long double percentile(const TtColumn *column, const TtSession *session, TtId id) {
    gint64 figure = tt_session_percentile(session, id, column->fraction);
    return figure_at(&figure, 0);
}

// That of the function's func time.
static const TtRange *spread_of(const TtSession *session, TtId id) {
    return session->spreads->len && !is_untimed(session, id)
               ? &g_array_index(session->spreads, TtSpread, id).func[session->info.event]
               : NULL;
}

static long double run_extreme(const TtColumn *column, const TtSession *session, TtId id) {
    return figure_at(spread_of(session, id), column->offset);
}

static long double run_mean(const TtColumn *column, const TtSession *session, TtId id) {
    return spread_of(session, id) ? own(column, session, id) / session->info.runs : NAN;
}

static char *format_run_extreme(const TtColumn *column, const TtSession *session, TtId id) {
    return tt_units_spent(session, (double)run_extreme(column, session, id), 1);
}

static char *format_run_mean(const TtColumn *column, const TtSession *session, TtId id) {
    return tt_units_spent(session, spread_of(session, id) ? (double)own(column, session, id) : NAN,
                          session->info.runs);
}

static long double run_deviation(const TtColumn *column, const TtSession *session, TtId id) {
    const TtRange *spread = spread_of(session, id);
    gint64 sum = tt_session_function(session, id)->func;
    return spread ? sqrt(tt_range_variance(spread, sum, session->info.runs)) : NAN;
}

// Half the width of the 95% Agresti-Coull interval, which stays honest for few samples.
static long double sampling_error(const TtColumn *column, const TtSession *session, TtId id) {
    const TtFunction *function = tt_session_function(session, id);
    double period = g_str_equal(session->info.unit, TT_UNIT_SAMPLES)
                        ? 1
                        : tt_event_period(&session->info, session->info.event, function->func,
                                          function->waiting_func);
    if (period <= 0 || session->total <= 0)
        return NAN;
    double samples = (double)session->total / period + 4;
    double share = ((double)own(column, session, id) / period + 2) / samples;
    return 1.96 * sqrt(share * (1 - share) / samples);
}

static long double line_of(const TtColumn *column, const TtSession *session, TtId id) {
    guint32 line = tt_session_function(session, id)->line;
    return line ? (long double)line : NAN;
}

static char *format_line(const TtColumn *column, const TtSession *session, TtId id) {
    guint32 line = tt_session_function(session, id)->line;
    return line ? g_strdup_printf("%u", line) : tt_units_count(NAN);
}

static const char *name_of(const TtSession *session, TtId id) {
    return tt_session_function(session, id)->name;
}

static const char *symbol_of(const TtSession *session, TtId id) {
    return tt_session_function(session, id)->symbol;
}

static const char *file_of(const TtSession *session, TtId id) {
    return tt_session_function(session, id)->file;
}

static const char *module_of(const TtSession *session, TtId id) {
    TtId module = tt_session_function(session, id)->module;
    return module == TT_NO_ID ? NULL : tt_session_module_name(session, module);
}

#define FROM(function, type, field) .value = (function), .offset = offsetof(type, field)

static const TtColumn columns[] = {
    {"name", N_("Function"), N_("The name of the function"), TT_COLUMN_TEXT, .classic = TRUE,
     .text = name_of},
    {"calls", N_("Calls"), N_("Entries into the function, including calls that never returned"),
     TT_COLUMN_COUNT, .classic = TRUE, FROM(own, TtFunction, calls), .format = format_calls},
    {"tree", N_("Tree time"),
     N_("Total time: in the function and all that it calls. Under recursion only the outermost "
        "call counts"),
     TT_COLUMN_TIME, .alias = "total", .classic = TRUE, .has_share = TRUE,
     FROM(own, TtFunction, tree), .format = format_own},
    {"func", N_("Func time"), N_("Self time: in the function itself"), TT_COLUMN_TIME,
     .alias = "self", .classic = TRUE, .has_share = TRUE, FROM(own, TtFunction, func),
     .format = format_own},
    {"per-call", N_("Per call"), N_("Func time divided by calls"), TT_COLUMN_TIME, .classic = TRUE,
     FROM(per_call, TtFunction, func), .format = format_per_call},
    {"tree-per-call", N_("Tree per call"), N_("Tree time divided by calls"), TT_COLUMN_TIME,
     .classic = TRUE, FROM(per_call, TtFunction, tree), .format = format_per_call},
    {"error", N_("Sampling error"),
     N_("How far the true percentage of func time may lie to either side, with 95 percent "
        "confidence"),
     TT_COLUMN_FRACTION, FROM(sampling_error, TtFunction, func)},
    {"raw-tree", N_("Raw tree time"), N_("Tree time before the cost of measuring was removed"),
     TT_COLUMN_TIME, FROM(own, TtFunction, raw_tree)},
    {"raw-func", N_("Raw func time"), N_("Func time before the cost of measuring was removed"),
     TT_COLUMN_TIME, FROM(own, TtFunction, raw_func)},
    {"min", N_("Fastest call"), N_("The shortest of the calls that were timed, callees included"),
     TT_COLUMN_TIME, FROM(extreme, TtDurations, min)},
    {"median", N_("Median call"), N_("Half of the calls took less, callees included"),
     TT_COLUMN_TIME, .value = percentile, .fraction = 0.5},
    {"p90", N_("90th percentile"), N_("Nine calls in ten took less, callees included"),
     TT_COLUMN_TIME, .value = percentile, .fraction = 0.9},
    {"p99", N_("99th percentile"), N_("99 calls in 100 took less, callees included"),
     TT_COLUMN_TIME, .value = percentile, .fraction = 0.99},
    {"max", N_("Slowest call"), N_("The longest of the calls that were timed, callees included"),
     TT_COLUMN_TIME, FROM(extreme, TtDurations, max)},
    {"run-min", N_("Least per run"), N_("The least func time in any of the merged runs"),
     TT_COLUMN_TIME, FROM(run_extreme, TtRange, min), .format = format_run_extreme},
    {"run-mean", N_("Mean per run"), N_("Func time divided by the number of merged runs"),
     TT_COLUMN_TIME, FROM(run_mean, TtFunction, func), .format = format_run_mean},
    {"run-max", N_("Most per run"), N_("The most func time in any of the merged runs"),
     TT_COLUMN_TIME, FROM(run_extreme, TtRange, max), .format = format_run_extreme},
    {"spread", N_("Spread"), N_("The standard deviation of func time between the merged runs"),
     TT_COLUMN_TIME, .value = run_deviation},
    {"module", N_("Module"), N_("The program or library that holds the function"), TT_COLUMN_TEXT,
     .text = module_of},
    {"file", N_("File"), N_("The source file of the function"), TT_COLUMN_TEXT, .text = file_of},
    {"line", N_("Line"), N_("The line of the source file on which the function begins"),
     TT_COLUMN_COUNT, .value = line_of, .format = format_line},
    {"symbol", N_("Symbol"), N_("The name that the linker knows"), TT_COLUMN_TEXT,
     .text = symbol_of},
    {"waiting-tree", N_("Waiting"),
     N_("Time off a processor in the function and all that it calls: blocked, asleep, or ready and "
        "not running"),
     TT_COLUMN_TIME, .beside = TRUE, FROM(waited, TtFunction, waiting_tree),
     .format = format_waited},
    {"waiting-func", N_("Func waiting"), N_("Time off a processor in the function itself"),
     TT_COLUMN_TIME, FROM(waited, TtFunction, waiting_func), .format = format_waited},
};

const TtColumn *tt_columns_list(gsize *count) {
    *count = G_N_ELEMENTS(columns);
    return columns;
}

const TtColumn *tt_columns_find(const char *id, GError **error) {
    for (gsize i = 0; i < G_N_ELEMENTS(columns); i++)
        if (g_str_equal(columns[i].id, id) || g_strcmp0(columns[i].alias, id) == 0)
            return &columns[i];
    g_autoptr(GString) ids = g_string_new(NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(columns); i++) {
        g_string_append_printf(ids, "%s%s", i ? ", " : "", columns[i].id);
        if (columns[i].alias)
            g_string_append_printf(ids, " (%s)", columns[i].alias);
    }
    g_set_error(error, TT_ERROR, TT_ERROR_USAGE, _("There is no column “%s”. Choose from: %s."), id,
                ids->str);
    return NULL;
}

gboolean tt_column_applies(const TtColumn *column, const TtSession *session) {
    for (TtId id = 0; id < session->functions->len; id++)
        if (column->text ? column->text(session, id) != NULL
                         : !isnan(column->value(column, session, id)))
            return TRUE;
    return FALSE;
}

double tt_column_value(const TtColumn *column, const TtSession *session, TtId function) {
    return column->value ? (double)column->value(column, session, function) : NAN;
}

double tt_column_share(const TtColumn *column, const TtSession *session, TtId function) {
    if (!column->has_share || is_untimed(session, function))
        return NAN;
    return tt_units_share(
        session, G_STRUCT_MEMBER(gint64, tt_session_function(session, function), column->offset));
}

char *tt_column_share_text(const TtColumn *column, const TtSession *session, TtId function) {
    if (isnan(tt_column_share(column, session, function)))
        return NULL;
    return tt_units_spent_share(
        session, G_STRUCT_MEMBER(gint64, tt_session_function(session, function), column->offset));
}

char *tt_column_text(const TtColumn *column, const TtSession *session, TtId function) {
    if (column->kind == TT_COLUMN_TEXT) {
        const char *text = column->text(session, function);
        return g_utf8_make_valid(text ? text : _("unknown"), -1);
    }
    if (column->format)
        return column->format(column, session, function);
    double value = tt_column_value(column, session, function);
    if (column->kind == TT_COLUMN_TIME)
        return tt_units_time(&session->info, value);
    return column->kind == TT_COLUMN_COUNT ? tt_units_count(value) : tt_units_percent(value);
}

void tt_column_append_plain(const TtColumn *column, const TtSession *session, TtId function,
                            GString *out) {
    if (column->kind == TT_COLUMN_TEXT) {
        const char *text = column->text(session, function);
        g_string_append(out, text ? text : "");
        return;
    }
    long double value = column->value(column, session, function);
    char number[G_ASCII_DTOSTR_BUF_SIZE] = "";
    if (fabsl(value) <= G_MAXINT64 && value == rintl(value))
        g_snprintf(number, sizeof number, "%" G_GINT64_FORMAT, (gint64)value);
    else if (isfinite(value))
        g_ascii_formatd(number, sizeof number, column->kind == TT_COLUMN_FRACTION ? "%.6f" : "%.3f",
                        (double)value);
    g_string_append(out, number);
}

typedef struct {
    const TtColumn *column;
    const TtSession *session;
} SortContext;

static double sort_value(TtId id, gconstpointer data) {
    const SortContext *context = data;
    return tt_column_value(context->column, context->session, id);
}

static const char *sort_text(TtId id, gconstpointer data) {
    const SortContext *context = data;
    return context->column->text(context->session, id);
}

void tt_column_sort(const TtColumn *column, const TtSession *session, TtId *ids, guint count,
                    gboolean descending) {
    SortContext context = {column, session};
    if (column->kind == TT_COLUMN_TEXT)
        tt_sort_by_text(ids, count, sort_text, &context, descending);
    else
        tt_sort_by_value(ids, count, sort_value, &context, descending);
}
