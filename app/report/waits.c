// What threads waited for, as text and as JSON.
#include "app/report/text.h"

#include "data/analysis/waits/wait-words.h"
#include "data/presentation/units.h"

#include <glib/gi18n.h>

enum { SHOWN_CALLERS = 4, SHOWN_HOLDERS = 4, USUAL_ROWS = 15 };

static char *duration_text(gint64 time) {
    return time == TT_UNKNOWN ? NULL : tt_units_nanoseconds((double)time);
}

static guint callers_of(const TtReport *report) {
    return report->full_names ? G_MAXUINT : SHOWN_CALLERS;
}

static void add_part(TtTextTable *table, gint64 part, gint64 whole, const char *text) {
    g_autofree char *percent = tt_units_percent((double)part / (double)MAX(whole, 1));
    tt_text_table_add_note(table, g_strjoin(" ", percent, text, NULL));
}

static void add_details(const TtReport *report, TtTextTable *table, const TtWaitList *list,
                        const TtWaitRow *row) {
    g_autofree char *place = tt_wait_place_text(list, row->place, callers_of(report));
    if (place)
        tt_text_table_add_note(table, g_strdup_printf(_("in %s"), place));
    for (guint i = 0; i < MIN(row->holders->len, SHOWN_HOLDERS); i++) {
        const TtLockHolder *holder = &g_array_index(row->holders, TtLockHolder, i);
        g_autofree char *text = tt_lock_holder_text(list, holder, callers_of(report));
        if (i == 0 || (double)holder->time >= report->min_share * (double)row->time)
            add_part(table, holder->time, row->time, text);
    }
    gint64 unheld;
    const char *reason = tt_wait_row_unheld(row, &unheld);
    if (reason)
        add_part(table, unheld, row->time, reason);
}

static void add_row(TtTextTable *table, const TtWaitList *list, const TtWaitRow *row) {
    g_autofree char *target = tt_wait_row_target(row);
    tt_text_table_take(table, duration_text(row->time));
    tt_text_table_take(table, row->elapsed > 0 && !list->session->info.sampling.partial
                                  ? tt_units_percent(row->elapsed / list->elapsed)
                                  : NULL);
    tt_text_table_take(table, tt_wait_row_count(row));
    tt_text_table_take(table, duration_text(row->median));
    tt_text_table_take(table, duration_text(row->longest));
    tt_text_table_take(table, tt_units_count(row->threads));
    tt_text_table_take(table, g_strjoin(": ", tt_wait_kind_label(row->kind), target, NULL));
}

static void print_rows(const TtReport *report, const TtWaitList *list, guint first, guint end,
                       const char *title) {
    if (first == end)
        return;
    g_autoptr(TtTextTable) table = tt_text_table_new();
    const char *const figures[] = {_("Waiting"), _("Of run"),  _("Count"),
                                   _("Median"),  _("Longest"), _("Threads")};
    for (gsize i = 0; i < G_N_ELEMENTS(figures); i++)
        tt_text_table_add_figures(table, figures[i]);
    tt_text_table_add_texts(table, _("For what"));
    gboolean has_limit = report->limit < G_MAXINT;
    double least = has_limit ? 0 : report->min_share * (double)tt_wait_list_row(list, first)->time;
    guint shown = 0;
    for (; first + shown < end && shown < (has_limit ? report->limit : USUAL_ROWS) &&
           (double)tt_wait_list_row(list, first + shown)->time >= least;
         shown++) {
        add_row(table, list, tt_wait_list_row(list, first + shown));
        add_details(report, table, list, tt_wait_list_row(list, first + shown));
    }
    tt_text_title(report, title);
    tt_text_table_print(table, report->out);
    guint left = end - first - shown;
    if (left > 0)
        tt_terminal_line(report->out,
                         ngettext("%u shorter wait is left out; a higher --limit shows it.",
                                  "%u shorter waits are left out; a higher --limit shows them.",
                                  left),
                         left);
}

void tt_report_wait_list(const TtReport *report) {
    g_autoptr(TtWaitList) list = tt_wait_list_new(report->session);
    g_auto(TtWaitSummary) summary;
    if (tt_wait_summary_init(&summary, list)) {
        tt_text_title(report, summary.text);
        tt_terminal_line(report->out, "%s", summary.detail);
    }
    if (list->rows->len == 0)
        tt_text_title(report, tt_wait_list_explain_emptiness(list));
    print_rows(report, list, 0, list->blocking, _("Waits that hold work up"));
    print_rows(report, list, list->blocking, list->rows->len, _("Threads with no work"));
}

void tt_report_top_waits(const TtReport *report, guint count) {
    // Of the run, for the longest wait and for the others.
    const double notable = 0.05, least = 0.01;
    g_autoptr(TtWaitList) list = tt_wait_list_new(report->session);
    g_autoptr(TtTextTable) table = tt_text_table_new();
    tt_text_table_add_figures(table, _("Waiting"));
    tt_text_table_add_figures(table, _("Of run"));
    tt_text_table_add_texts(table, _("For what"));
    tt_text_table_add_texts(table, _("Where"));
    gboolean is_whole = !report->session->info.sampling.partial;
    double whole = is_whole
                       ? list->elapsed
                       : (double)tt_figure_add(report->session->total, report->session->waiting);
    guint shown = 0;
    gboolean matters = FALSE;
    for (guint i = 0; i < list->rows->len && shown < count; i++) {
        const TtWaitRow *row = tt_wait_list_row(list, i);
        // Idle threads count only for the time in which nothing else went on.
        double share = (is_whole && row->is_idle ? row->elapsed : (double)row->time) / whole;
        if (!(share >= least))
            continue;
        shown++;
        matters |= share >= notable;
        g_autofree char *target = tt_wait_row_target(row);
        tt_text_table_take(table, duration_text(row->time));
        tt_text_table_take(table, is_whole ? tt_units_percent(row->elapsed / whole) : NULL);
        tt_text_table_take(table, g_strjoin(": ", tt_wait_kind_label(row->kind), target, NULL));
        tt_text_table_take(table, tt_wait_place_text(list, row->place, 1));
    }
    if (!matters)
        return;
    putc('\n', report->out);
    tt_text_table_print(table, report->out);
}

static void write_frame(TtJson *json, const TtSession *session, const TtId *places, TtId id) {
    const TtWaitFrame *frame = tt_wait_frame(session, id);
    tt_json_open(json, NULL, '{');
    tt_json_int(json, "function",
                frame->function == TT_NO_ID ? TT_UNKNOWN : places[frame->function]);
    tt_json_string(json, "name", tt_wait_frame_name(session, id));
    tt_json_string(json, "file", frame->file);
    tt_json_int(json, "line", frame->line ? frame->line : TT_UNKNOWN);
    tt_json_close(json, '}');
}

static void write_path(TtJson *json, const TtSession *session, const TtId *places,
                       TtWaitPlace place) {
    TtId path[TT_REPORT_PATH_STEPS];
    guint steps = 0;
    for (TtId at = place.call != TT_NO_ID ? place.call : place.caller;
         at != TT_NO_ID && steps < G_N_ELEMENTS(path); at = tt_wait_frame(session, at)->parent)
        path[steps++] = at;
    tt_json_open(json, "path", '[');
    while (steps-- > 0)
        write_frame(json, session, places, path[steps]);
    tt_json_close(json, ']');
}

static void write_row(TtJson *json, const TtSession *session, const TtId *places,
                      const TtWaitRow *row) {
    tt_json_string(json, "kind", tt_wait_kind_name(row->kind));
    tt_json_string(json, "target", row->target);
    tt_json_bool(json, "idle", row->is_idle);
    tt_json_int(json, "time", row->time);
    tt_json_int(json, "elapsed",
                session->info.sampling.partial ? TT_UNKNOWN : llround(MIN(row->elapsed, 0x1p62)));
    tt_json_int(json, "count", isnan(row->count) ? TT_UNKNOWN : llround(MIN(row->count, 0x1p62)));
    tt_json_bool(json, "estimated", row->estimated);
    tt_json_int(json, "median", row->median);
    tt_json_int(json, "longest", row->longest);
    tt_json_int(json, "threads", row->threads);
    write_path(json, session, places, row->place);
    tt_json_string(json, "held_in",
                   row->held_in == TT_NO_ID ? NULL : tt_wait_frame_name(session, row->held_in));
    tt_json_open(json, "holders", '[');
    for (guint i = 0; i < row->holders->len; i++) {
        const TtLockHolder *holder = &g_array_index(row->holders, TtLockHolder, i);
        tt_json_open(json, NULL, '{');
        tt_json_string(json, "kind", holder->is_brief ? "brief" : tt_wait_kind_name(holder->kind));
        tt_json_string(json, "target", holder->target);
        tt_json_int(json, "time", holder->time);
        write_path(json, session, places, holder->place);
        tt_json_close(json, '}');
    }
    tt_json_close(json, ']');
}

void tt_report_json_waits(TtJson *json, const TtSession *session, const TtId *places) {
    g_autoptr(TtWaitList) list = tt_wait_list_new(session);
    tt_json_open(json, "waits", '[');
    for (guint i = 0; i < list->rows->len; i++) {
        tt_json_open(json, NULL, '{');
        write_row(json, session, places, tt_wait_list_row(list, i));
        tt_json_close(json, '}');
    }
    tt_json_close(json, ']');
}
