#include "app/report/diff.h"

#include "app/cli/terminal.h"
#include "app/report/text.h"
#include "data/analysis/filter/time-range.h"
#include "data/formats/io/json.h"
#include "data/model/events.h"
#include "data/model/timeline.h"
#include "data/presentation/units.h"
#include "data/presentation/wording.h"

#include <glib/gi18n.h>

static const TtInfo *units_of(const TtDiff *diff) {
    return &diff->comparison->sessions[TT_AFTER]->info;
}

gboolean tt_diff_waits_longer(const TtDiff *diff) {
    return diff->gates_waiting && tt_comparison_waits_longer(diff->comparison, diff->threshold);
}

static gboolean row_waits_longer(const TtDiff *diff, TtId row) {
    return diff->gates_waiting &&
           tt_comparison_row_waits_longer(diff->comparison, row, diff->threshold);
}

static gboolean row_fails(const TtDiff *diff, TtId row) {
    return tt_comparison_regressed(diff->comparison, row, diff->threshold) ||
           row_waits_longer(diff, row);
}

static gboolean shows_waiting(const TtDiff *diff) {
    const TtChange *waiting = &diff->comparison->waiting;
    return waiting->before > 0 || waiting->after > 0;
}

static double side_of(const TtChange *change, TtSide side) {
    return side == TT_BEFORE ? change->before : change->after;
}

// `format` takes the change, its percentage and its verdict.
static void print_change(const TtDiff *diff, const char *format, const TtChange *change) {
    g_autofree char *text = tt_change_text(change, units_of(diff));
    g_autofree char *percent = tt_change_percent(change);
    tt_terminal_line(diff->out, format, text, *percent ? percent : _("new"),
                     tt_verdict_label(change->verdict));
}

// Two ranges of one file are told apart by their times.
static char *name_side(const TtDiff *diff, TtSide side) {
    const TtSession *session = diff->comparison->sessions[side];
    if (!g_str_equal(diff->files[TT_BEFORE], diff->files[TT_AFTER]) || !tt_timeline_exists(session))
        return g_strdup(diff->files[side]);
    g_autofree char *range = tt_time_range_describe(session->info.timeline.extent);
    return g_strconcat(diff->files[side], " · ", range, NULL);
}

static void print_heading(const TtDiff *diff) {
    const TtComparison *comparison = diff->comparison;
    gboolean waits = shows_waiting(diff);
    g_autoptr(TtTextTable) table = tt_text_table_new();
    tt_text_table_add_texts(table, NULL);
    tt_text_table_add_figures(table,
                              comparison->has_waiting ? _("Running per run") : _("Total per run"));
    if (waits) {
        tt_text_table_add_figures(table, _("Waiting per run"));
        tt_text_table_add_figures(table, _("Length of a run"));
    }
    tt_text_table_add_figures(table, _("Runs"));
    tt_text_table_add_texts(table, _("File"));
    for (TtSide side = TT_BEFORE; side <= TT_AFTER; side++) {
        tt_text_table_cell(table, side == TT_BEFORE ? _("Old") : _("New"));
        tt_text_table_take(
            table, tt_comparison_time_text(comparison, side, side_of(&comparison->total, side)));
        if (waits) {
            tt_text_table_take(table, tt_comparison_time_text(comparison, side,
                                                              side_of(&comparison->waiting, side)));
            tt_text_table_take(table, tt_units_nanoseconds(side_of(&comparison->elapsed, side)));
        }
        tt_text_table_take(table, tt_units_count(comparison->sessions[side]->info.runs));
        tt_text_table_take(table, name_side(diff, side));
    }
    tt_text_table_print(table, diff->out);
    print_change(diff,
                 comparison->has_waiting ? _("Change in running time: %s (%s), %s")
                                         : _("Change in the total: %s (%s), %s"),
                 &comparison->total);
    if (waits) {
        print_change(diff, _("Change in waiting: %s (%s), %s"), &comparison->waiting);
        print_change(diff, _("Change in the length of a run: %s (%s), %s"), &comparison->elapsed);
    }
    putc('\n', diff->out);
}

static void add_change_columns(TtTextTable *table, const char *title) {
    tt_text_table_add_figures(table, title);
    tt_text_table_add_figures(table, "%");
    tt_text_table_add_texts(table, NULL);
}

// An unchanged figure stays blank, and the notes say once that changes are untested.
static void add_change(TtTextTable *table, const TtChange *change, const TtInfo *info) {
    gboolean same = change->verdict == TT_VERDICT_SAME;
    tt_text_table_take(table, same ? NULL : tt_change_text(change, info));
    tt_text_table_take(table, same ? NULL : tt_change_percent(change));
    tt_text_table_cell(
        table, change->verdict >= TT_VERDICT_NOISE ? tt_verdict_label(change->verdict) : NULL);
}

static const char *name_in_row(const TtDiff *diff, guint row) {
    return tt_comparison_function(diff->comparison, diff->rows[row])->name;
}

static void print_functions(const TtDiff *diff) {
    g_autoptr(TtTextTable) table = tt_text_table_new();
    tt_text_table_add_figures(table, _("Old func"));
    tt_text_table_add_figures(table, _("New func"));
    add_change_columns(table, _("Func change"));
    add_change_columns(table, _("Tree change"));
    if (shows_waiting(diff))
        add_change_columns(table, _("Waiting change"));
    add_change_columns(table, _("Calls change"));
    tt_text_table_add_texts(table, NULL);
    tt_text_table_add_texts(table, _("Function"));
    guint count = diff->comparison->differences->len;
    for (guint i = 0; i < MIN(count, diff->limit); i++) {
        const TtDifference *row = tt_comparison_row(diff->comparison, diff->rows[i]);
        gboolean unmatched = tt_comparison_is_unmatched(diff->comparison, diff->rows[i]);
        gboolean is_new = unmatched && row->ids[TT_BEFORE] == TT_NO_ID;
        gboolean is_gone = unmatched && row->ids[TT_AFTER] == TT_NO_ID;
        tt_text_table_take(
            table,
            is_new ? NULL : tt_comparison_time_text(diff->comparison, TT_BEFORE, row->func.before));
        tt_text_table_take(
            table,
            is_gone ? NULL : tt_comparison_time_text(diff->comparison, TT_AFTER, row->func.after));
        add_change(table, &row->func, units_of(diff));
        add_change(table, &row->tree, units_of(diff));
        if (shows_waiting(diff))
            add_change(table, &row->waiting_tree, units_of(diff));
        // Samples count no calls, and a column of "unknown" would say nothing.
        add_change(table,
                   isnan(row->calls.before - row->calls.after)
                       ? &(TtChange){.verdict = TT_VERDICT_SAME}
                       : &row->calls,
                   NULL);
        tt_text_table_cell(table, is_new ? _("new") : is_gone ? _("vanished") : NULL);
        tt_text_table_name(table, name_in_row(diff, i), NULL);
    }
    tt_text_table_keep_names(table, diff->full_names);
    tt_text_table_print(table, diff->out);
    tt_text_table_print_left_out(count, diff->limit, diff->out);
}

// Growth from nothing has no percentage, and noise is not what failed the gate.
static char *growth_text(const TtDiff *diff, const TtChange *change) {
    if (!tt_change_is_notable(change))
        return NULL;
    return change->before == 0 ? tt_change_text(change, units_of(diff)) : tt_change_percent(change);
}

static void print_gate(const TtDiff *diff) {
    const TtComparison *comparison = diff->comparison;
    g_autofree char *threshold = tt_units_percent(diff->threshold);
    putc('\n', diff->out);
    if (tt_session_shows_heap(comparison->sessions[TT_AFTER]))
        tt_terminal_line(diff->out,
                         diff->failed ? _("Regression: these grew by more than %s.")
                                      : _("Passed: nothing grew by more than %s."),
                         threshold);
    else
        tt_terminal_line(diff->out,
                         diff->failed
                             ? _("Regression: these are slower by more than %s.")
                             : _("Passed: nothing was shown to be slower by more than %s."),
                         threshold);
    g_autoptr(TtTextTable) table = tt_text_table_new();
    tt_text_table_add_figures(table, tt_wording(comparison->sessions[TT_AFTER], _("Func time")));
    tt_text_table_add_figures(table, tt_wording(comparison->sessions[TT_AFTER], _("Tree time")));
    gboolean waits = tt_diff_waits_longer(diff);
    if (waits)
        tt_text_table_add_figures(table, _("Waiting"));
    tt_text_table_add_texts(table, _("Function"));
    if (tt_change_exceeds(&comparison->total, diff->threshold) || waits) {
        tt_text_table_cell(table, NULL);
        tt_text_table_take(table, growth_text(diff, &comparison->total));
        if (waits)
            tt_text_table_take(table, growth_text(diff, &comparison->waiting));
        tt_text_table_cell(table, _("(total)"));
    }
    for (guint i = 0; i < comparison->differences->len; i++) {
        if (!row_fails(diff, diff->rows[i]))
            continue;
        const TtDifference *row = tt_comparison_row(comparison, diff->rows[i]);
        tt_text_table_take(table, growth_text(diff, &row->func));
        tt_text_table_take(table, growth_text(diff, &row->tree));
        if (waits)
            tt_text_table_take(table, growth_text(diff, &row->waiting_tree));
        tt_text_table_name(table, name_in_row(diff, i), NULL);
    }
    tt_text_table_print(table, diff->out);
}

void tt_diff_text(const TtDiff *diff) {
    print_heading(diff);
    print_functions(diff);
    const GPtrArray *notes = diff->comparison->notes;
    if (notes->len)
        putc('\n', diff->out);
    for (guint i = 0; i < notes->len; i++)
        tt_terminal_line(diff->out, "%s", (const char *)notes->pdata[i]);
    if (!isnan(diff->threshold))
        print_gate(diff);
}

static void write_change(TtJson *json, const char *key, const TtChange *change) {
    static const char *const verdicts[] = {
        [TT_VERDICT_UNKNOWN] = NULL,        [TT_VERDICT_SAME] = "same",
        [TT_VERDICT_UNTESTED] = "untested", [TT_VERDICT_NOISE] = "noise",
        [TT_VERDICT_LESS] = "real",         [TT_VERDICT_MORE] = "real",
    };
    tt_json_open(json, key, '{');
    tt_json_double(json, "old", change->before);
    tt_json_double(json, "new", change->after);
    tt_json_double(json, "percent", 100 * tt_change_fraction(change));
    tt_json_string(json, "verdict", verdicts[change->verdict]);
    tt_json_close(json, '}');
}

static void write_function(TtJson *json, const TtDiff *diff, TtId id) {
    const TtDifference *row = tt_comparison_row(diff->comparison, id);
    const TtFunction *function = tt_comparison_function(diff->comparison, id);
    tt_json_open(json, NULL, '{');
    tt_json_string(json, "symbol", function->symbol);
    tt_json_string(json, "name", function->name);
    tt_json_string(json, "file", function->file);
    tt_json_string(json, "status",
                   row->ids[TT_BEFORE] == TT_NO_ID  ? "new"
                   : row->ids[TT_AFTER] == TT_NO_ID ? "vanished"
                                                    : "both");
    write_change(json, "calls", &row->calls);
    write_change(json, "tree", &row->tree);
    write_change(json, "func", &row->func);
    write_change(json, "waiting_tree", &row->waiting_tree);
    write_change(json, "waiting_func", &row->waiting_func);
    tt_json_bool(json, "regression", row_fails(diff, id));
    tt_json_close(json, '}');
}

void tt_diff_json(const TtDiff *diff) {
    const TtComparison *comparison = diff->comparison;
    const TtInfo *info = units_of(diff);
    TtJson *json = &(TtJson){.out = diff->out};
    tt_json_open(json, NULL, '{');
    tt_json_string(json, "unit", info->unit);
    tt_json_double(json, "ticks_per_second",
                   info->ticks_per_second > 0 ? info->ticks_per_second : NAN);
    tt_json_string(json, "event", tt_event_name(info));
    tt_json_int(json, "old_runs", comparison->sessions[TT_BEFORE]->info.runs);
    tt_json_int(json, "new_runs", info->runs);
    tt_json_double(json, "fail_above", 100 * diff->threshold);
    tt_json_bool(json, "regression", diff->failed);
    write_change(json, "total", &comparison->total);
    write_change(json, "waiting", &comparison->waiting);
    write_change(json, "elapsed", &comparison->elapsed);
    tt_json_open(json, "warnings", '[');
    for (guint i = 0; i < comparison->notes->len; i++)
        tt_json_string(json, NULL, comparison->notes->pdata[i]);
    tt_json_close(json, ']');
    tt_json_open(json, "functions", '[');
    for (guint i = 0; i < MIN(comparison->differences->len, diff->limit); i++)
        write_function(json, diff, diff->rows[i]);
    tt_json_close(json, ']');
    tt_json_close(json, '}');
}
