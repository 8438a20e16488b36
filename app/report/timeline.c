// The text report's timeline: a line of blocks for each thread, and a table of the run's phases.

#include "app/report/text.h"

#include "data/analysis/filter/time-range.h"
#include "data/analysis/timeline/phases.h"
#include "data/presentation/units.h"

#include <glib/gi18n.h>

enum {
    USUAL_WIDTH = 100,
    WIDEST_LABEL = 30,
    LEAST_COLUMNS = 20,
    MOST_COLUMNS = 120,
    USUAL_LANES = 20
};

// A thread that ran for less of a column than this is shown as waiting.
#define LEAST_RUNNING 0.05

typedef struct {
    const TtReport *report;
    const TtLanes *lanes;
    TtInterval extent;
    guint indent, columns;
} Chart;

static const char *block_of(TtActivity activity, double most) {
    static const char *const blocks[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    if (activity.running + activity.waiting == 0)
        return " ";
    if (activity.running < LEAST_RUNNING * activity.waiting)
        return "·";
    return blocks[(guint)CLAMP(activity.running / most * 8 - 0.5, 0, 7)];
}

static void print_row(const Chart *chart, const char *label, guint depth, const char *cells) {
    g_autofree char *shown = tt_terminal_text(label);
    guint room = chart->indent - 1 - 2 * depth;
    gboolean is_cut = tt_terminal_measure(shown) > room;
    while (is_cut && tt_terminal_measure(shown) >= room)
        *g_utf8_prev_char(shown + strlen(shown)) = '\0';
    g_autofree char *line =
        g_strdup_printf("%*s%s%s%*s %s", (int)(2 * depth), "", shown, is_cut ? "…" : "",
                        (int)(room - tt_terminal_measure(shown) - (guint)is_cut), "", cells);
    fprintf(chart->report->out, "%s\n", g_strchomp(line));
}

static void print_lane(const Chart *chart, const TtLane *lane) {
    TtActivity columns[MOST_COLUMNS];
    tt_lanes_measure(chart->lanes, lane, chart->extent, NULL, columns, chart->columns);
    double most = 1;
    for (guint i = 0; lane->count > 1 && i < chart->columns; i++)
        most = MAX(most, columns[i].running);
    g_autoptr(GString) cells = g_string_new(NULL);
    for (guint i = 0; i < chart->columns; i++)
        g_string_append(cells, block_of(columns[i], most));
    print_row(chart, lane->label, lane->depth, cells->str);
}

static guint column_of(const Chart *chart, gint64 time) {
    return (guint)((double)(time - chart->extent.from) * chart->columns /
                       (double)tt_interval_length(chart->extent) +
                   0.5);
}

// Appends `text` at `column`, unless something is there already or it would not fit.
static void place(const Chart *chart, GString *line, guint column, const char *text) {
    guint used = tt_terminal_measure(line->str);
    if (column >= used && column + tt_terminal_measure(text) <= chart->columns)
        g_string_append_printf(line, "%*s%s", (int)(column - used), "", text);
}

static void print_ruler(const Chart *chart) {
    enum { COLUMNS_APART = 11 };
    gint64 step = tt_time_range_round_step(tt_interval_length(chart->extent) / chart->columns *
                                           COLUMNS_APART);
    g_autoptr(GString) line = g_string_new(NULL);
    for (gint64 time = (chart->extent.from + step - 1) / step * step; time < chart->extent.to;
         time += step) {
        g_autofree char *moment = tt_time_range_moment(time, step);
        g_autofree char *text = g_strconcat("|", moment, NULL);
        place(chart, line, column_of(chart, time), text);
    }
    print_row(chart, "", 0, line->str);
}

static void print_phase_marks(const Chart *chart, const GArray *phases) {
    g_autoptr(GString) line = g_string_new(NULL);
    for (guint i = 0; i < phases->len; i++) {
        guint column = column_of(chart, g_array_index(phases, TtPhase, i).when.from);
        place(chart, line, MAX(MIN(column, chart->columns - 1), line->len),
              (char[]){(char)('A' + i), '\0'});
    }
    print_row(chart, _("Phase"), 0, line->str);
}

static void print_phases(const TtReport *report, const GArray *phases, gint64 spacing) {
    g_autoptr(TtTextTable) table = tt_text_table_new();
    tt_text_table_add_texts(table, _("Phase"));
    tt_text_table_add_figures(table, _("From"));
    tt_text_table_add_figures(table, _("To"));
    // Translators: how many threads were running, on average.
    tt_text_table_add_figures(table, _("Busy threads"));
    tt_text_table_add_texts(table, _("Mostly in"));
    for (guint i = 0; i < phases->len; i++) {
        const TtPhase *phase = &g_array_index(phases, TtPhase, i);
        tt_text_table_take(table, g_strdup_printf("%c", 'A' + i));
        tt_text_table_take(table, tt_time_range_moment(phase->when.from, spacing));
        tt_text_table_take(table, tt_time_range_moment(phase->when.to, spacing));
        tt_text_table_take(table, g_strdup_printf("%.1f", phase->activity.running));
        gboolean has_mark = phase->mark != TT_NO_ID;
        g_autofree char *mark = has_mark ? tt_text_function(report, phase->mark) : NULL;
        g_autofree char *before = has_mark ? g_strconcat(mark, " → ", NULL) : NULL;
        if (phase->hottest == TT_NO_ID)
            tt_text_table_cell(table, NULL);
        else
            tt_text_table_function(table, before, report->session, phase->hottest, NULL);
    }
    fputc('\n', report->out);
    tt_text_table_print(table, report->out);
}

// The lanes of idle threads are left to the one that stands for them.
static GPtrArray *list_lanes(const TtLanes *lanes) {
    GPtrArray *list = g_ptr_array_new();
    for (guint i = 0; i < lanes->lanes->len; i++) {
        const TtLane *lane = tt_lanes_at(lanes, i);
        g_ptr_array_add(list, (gpointer)lane);
        i += lane->kind == TT_LANE_IDLE ? lane->count : 0;
    }
    return list;
}

// Where not all lanes are shown, one more stands for the threads of the rest.
static void print_lanes(Chart *chart, const GArray *phases) {
    const TtReport *report = chart->report;
    g_autoptr(GPtrArray) list = list_lanes(chart->lanes);
    guint shown = report->limit < G_MAXINT      ? MIN(list->len, report->limit)
                  : list->len > USUAL_LANES + 1 ? USUAL_LANES
                                                : list->len;
    guint first = shown < list->len ? ((const TtLane *)list->pdata[shown])->first : 0;
    guint count = chart->lanes->threads->len - first;
    g_autofree char *label =
        g_strdup_printf(ngettext("%u more thread", "%u more threads", count), count);
    TtLane rest = {TT_LANE_PROCESS, 0, first, count, TT_NO_ID, label};
    if (shown < list->len) {
        g_ptr_array_set_size(list, (gint)shown);
        g_ptr_array_add(list, &rest);
    }
    chart->indent = tt_terminal_measure(_("Phase"));
    for (guint i = 0; i < list->len; i++) {
        const TtLane *lane = list->pdata[i];
        chart->indent =
            MAX(chart->indent, 2 * lane->depth + MAX(tt_terminal_measure(lane->label), 2));
    }
    chart->indent = MIN(chart->indent, WIDEST_LABEL) + 1;
    guint width = tt_terminal_screen()->width ? tt_terminal_screen()->width : USUAL_WIDTH;
    chart->columns = CLAMP(width, chart->indent + LEAST_COLUMNS + 1, chart->indent + MOST_COLUMNS) -
                     chart->indent - 1;
    print_ruler(chart);
    for (guint i = 0; i < list->len; i++)
        print_lane(chart, list->pdata[i]);
    if (phases->len > 1)
        print_phase_marks(chart, phases);
}

void tt_report_timeline(const TtReport *report) {
    const TtSession *session = report->session;
    g_autoptr(GError) lack = NULL;
    tt_text_title(report, session->info.has_waiting
                              ? _("Timeline: █ running, ▂ partly running, · waiting")
                              : _("Timeline"));
    if (!tt_time_range_check(session, TT_WHOLE_RUN, &lack)) {
        tt_terminal_line(report->out, "%s", lack->message);
        return;
    }
    g_autoptr(TtLanes) lanes = tt_lanes_new(session);
    g_autoptr(GArray) phases = tt_phases_find(lanes);
    Chart chart = {report, lanes, .extent = session->info.timeline.extent};
    print_lanes(&chart, phases);
    print_phases(report, phases, tt_interval_length(chart.extent) / 200);
    g_autofree char *step = tt_units_nanoseconds((double)tt_timeline_snap_step(session));
    tt_terminal_styled(report->out, TT_STYLE_FAINT,
                       tt_timeline_snap_step(session) > 0
                           ? _("--from and --to keep one range of time, to about the nearest %s.")
                           : _("--from and --to keep one range of time."),
                       step);
}
