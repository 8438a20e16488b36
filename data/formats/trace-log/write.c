// Writes a session as the D runtime's trace.log: a block for each function, then the table.
#include "data/analysis/callgraph/estimate.h"
#include "data/analysis/filter/apply.h"
#include "data/formats/common/codecs.h"
#include "data/formats/common/export-notes.h"
#include "data/formats/common/unique-names.h"
#include "data/formats/trace-log/line.h"

#include <glib/gi18n.h>
#include <inttypes.h>
#include <math.h>

typedef struct {
    const TtSession *session;
    FILE *out;
    const char **labels;
    const TtCosts *costs; // NULL unless tree times are to be estimated.
    guint64 frequency;    // 0 if unknown.
    gboolean lost_root_calls, lost_unknown;
} Writer;

typedef struct {
    const char *label;
    gint64 calls;
} Neighbour;

static int compare_neighbours(gconstpointer a, gconstpointer b) {
    return strcmp(((const Neighbour *)a)->label, ((const Neighbour *)b)->label);
}

static int compare_labels(gconstpointer a, gconstpointer b, gpointer data) {
    const Writer *writer = data;
    return strcmp(writer->labels[*(const TtId *)a], writer->labels[*(const TtId *)b]);
}

static int compare_func_times(gconstpointer a, gconstpointer b, gpointer data) {
    const Writer *writer = data;
    gint64 left = tt_session_function(writer->session, *(const TtId *)a)->func;
    gint64 right = tt_session_function(writer->session, *(const TtId *)b)->func;
    return (left < right) - (left > right);
}

// Returns the sum of the counts.
static gint64 put_edges(Writer *writer, TtIds edges, gboolean fan_in) {
    g_autoptr(GArray) list = g_array_sized_new(FALSE, FALSE, sizeof(Neighbour), edges.count);
    for (guint i = 0; i < edges.count; i++) {
        const TtEdge *edge = tt_session_edge(writer->session, edges.ids[i]);
        Neighbour neighbour = {writer->labels[fan_in ? edge->caller : edge->callee], edge->calls};
        if (edge->calls >= 0)
            g_array_append_val(list, neighbour);
        else
            writer->lost_unknown = TRUE;
    }
    g_array_sort(list, compare_neighbours);
    gint64 sum = 0;
    for (guint i = 0; i < list->len; i++) {
        Neighbour neighbour = g_array_index(list, Neighbour, i);
        fprintf(writer->out, "\t%5" PRId64 "\t%s\n", neighbour.calls, neighbour.label);
        sum = tt_figure_add(sum, neighbour.calls);
    }
    return sum;
}

static gint64 tree_of(const Writer *writer, TtId id) {
    gint64 tree = tt_session_function(writer->session, id)->tree;
    return tree == TT_UNKNOWN ? writer->costs->trees[id] : tree;
}

static void put_block(Writer *writer, TtId id) {
    const TtFunction *function = tt_session_function(writer->session, id);
    fputs(TT_LOG_RULE "\n", writer->out);
    gint64 calls = put_edges(writer, tt_session_callers(writer->session, id), TRUE);
    if (function->calls < 0)
        writer->lost_unknown = TRUE;
    if (function->calls >= 0 && !(function->flags & TT_FUNCTION_ROOT)) {
        // The format's count is the sum of fan-in, but a damaged log keeps its own figure.
        if (g_strcmp0(writer->session->info.format, "trace-log") == 0)
            calls = function->calls;
        writer->lost_root_calls |= function->calls > MAX(calls, 1);
    }
    fprintf(writer->out, "%s\t%" PRId64 "\t%" PRId64 "\t%" PRId64 "\n", writer->labels[id], calls,
            tree_of(writer, id), function->func);
    put_edges(writer, tt_session_callees(writer->session, id), FALSE);
}

// In microseconds, or in millions of ticks.
static long double table_time(const Writer *writer, gint64 ticks, gint64 calls) {
    long double scaled = writer->frequency ? (long double)ticks * 1e6L / writer->frequency
                                           : (long double)ticks / 1e6L;
    return truncl(scaled / calls) + 0.0L; // The sum turns -0 into 0.
}

static void put_table(Writer *writer, GArray *order) {
    if (writer->frequency)
        fprintf(writer->out, "\n" TT_LOG_TIMER_BEFORE "%" PRIu64 TT_LOG_TIMER_AFTER "\n",
                writer->frequency);
    else
        fputs("\n" TT_LOG_TIMER_UNKNOWN "\n", writer->out);
    fputs("\n  Num          Tree        Func        Per\n"
          "  Calls        Time        Time        Call\n\n",
          writer->out);
    g_array_sort_with_data(order, compare_func_times, writer);
    for (guint i = 0; i < order->len; i++) {
        TtId id = g_array_index(order, TtId, i);
        const TtFunction *function = tt_session_function(writer->session, id);
        gint64 calls = MAX(function->calls, 1);
        g_autofree char *name = g_strdelimit(g_strdup(function->name), "\t\r\n", '_');
        fprintf(writer->out, "%7" PRId64 "%12.0Lf%12.0Lf%12.0Lf     %s\n", calls,
                table_time(writer, tree_of(writer, id), 1), table_time(writer, function->func, 1),
                table_time(writer, function->func, calls),
                g_str_equal(function->name, function->symbol) ? writer->labels[id] : name);
    }
}

static guint64 frequency_of(const TtInfo *info) {
    if (g_str_equal(info->unit, TT_UNIT_NS))
        return 1000000000;
    return info->ticks_per_second < 1e18 ? (guint64)llround(info->ticks_per_second) : 0;
}

static void note_losses(const Writer *writer, const TtWriteOptions *options) {
    const char *unit = writer->session->info.unit;
    tt_note_left_out(writer->session, TT_PART_CALLS, options);
    if (!writer->frequency && !g_str_equal(unit, TT_UNIT_TICKS))
        tt_write_note(options, _("The format knows only ticks: each stands for one “%s”."), unit);
    if (writer->costs)
        tt_write_note(options,
                      _("The profile has no tree times, so they are estimated from its calls."));
    if (writer->lost_root_calls)
        tt_write_note(options, _("Calls that have no caller, such as the start of a thread, are "
                                 "counted only in the log’s final table."));
    if (writer->lost_unknown)
        tt_write_note(options, _("The format cannot mark a figure as unknown. Functions without a "
                                 "time and calls without a count are left out."));
}

static gboolean write_log(const TtSession *session, FILE *out, const TtWriteOptions *options,
                          GError **error) {
    g_autoptr(TtUniqueNames) labels =
        tt_unique_names_new(session, TT_LABEL_SYMBOLS, "\t\r\n", options);
    Writer writer = {session, out, labels->of, .frequency = frequency_of(&session->info)};
    g_autoptr(GArray) order = g_array_new(FALSE, FALSE, sizeof(TtId));
    gboolean lacks_trees = FALSE;
    for (TtId id = 0; id < session->functions->len; id++) {
        const TtFunction *function = tt_session_function(session, id);
        if (function->func == TT_UNKNOWN) {
            writer.lost_unknown = TRUE;
        } else {
            g_array_append_val(order, id);
            lacks_trees |= function->tree == TT_UNKNOWN;
        }
    }
    g_autoptr(TtCosts) costs =
        lacks_trees ? tt_costs_new(session, options->cancellable, error) : NULL;
    if (lacks_trees && !costs)
        return FALSE;
    writer.costs = costs;
    g_array_sort_with_data(order, compare_labels, &writer);
    for (guint i = 0; i < order->len; i++) {
        if (g_cancellable_set_error_if_cancelled(options->cancellable, error))
            return FALSE;
        put_block(&writer, g_array_index(order, TtId, i));
    }
    put_table(&writer, order);
    note_losses(&writer, options);
    return TRUE;
}

gboolean tt_trace_log_write(const TtSession *session, FILE *out, const TtWriteOptions *options,
                            GError **error) {
    // A log has no way to reach a function but by a counted call.
    g_autoptr(TtFilter) filter = tt_filter_new();
    for (TtId id = 0; session->counts->len > 0 && id < session->functions->len; id++)
        filter->only_counted |= tt_session_function(session, id)->calls == TT_UNKNOWN;
    g_autoptr(TtSession) counted = tt_filter_apply(session, filter, options->cancellable, error);
    if (counted && counted->functions->len < session->functions->len)
        tt_write_note(options,
                      _("The time of functions that were not counted goes to their callers."));
    return counted && write_log(counted, out, options, error);
}
