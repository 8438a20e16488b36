#include "app/report/diff.h"

#include "app/report/text.h"
#include "app/terminal.h"
#include "data/json.h"
#include "data/units.h"

#include <glib/gi18n.h>

static const TtInfo *units_of(const TtDiff *diff) {
    return &diff->comparison->sessions[TT_AFTER]->info;
}

static void print_heading(const TtDiff *diff) {
    const TtChange *total = &diff->comparison->total;
    g_autoptr(TtTable) table = tt_table_new();
    tt_table_add_texts(table, NULL);
    tt_table_add_figures(table, _("Total per run"));
    tt_table_add_figures(table, _("Runs"));
    tt_table_add_texts(table, _("File"));
    for (TtSide side = TT_BEFORE; side <= TT_AFTER; side++) {
        tt_table_cell(table, side == TT_BEFORE ? _("Old") : _("New"));
        tt_table_take(
            table, tt_units_time(units_of(diff), side == TT_BEFORE ? total->before : total->after));
        tt_table_take(table, tt_units_count(diff->comparison->sessions[side]->info.runs));
        tt_table_cell(table, diff->files[side]);
    }
    tt_table_print(table, diff->out);
    g_autofree char *change = tt_change_text(total, units_of(diff));
    g_autofree char *percent = tt_change_percent(total);
    tt_terminal_line(diff->out, _("Change in the total: %s (%s), %s"), change, percent,
                     tt_verdict_label(total->verdict));
    putc('\n', diff->out);
}

static void add_change_columns(TtTable *table, const char *title) {
    tt_table_add_figures(table, title);
    tt_table_add_figures(table, "%");
    tt_table_add_texts(table, NULL);
}

// An unchanged figure stays blank, and the notes say once that changes are untested.
static void add_change(TtTable *table, const TtChange *change, const TtInfo *info) {
    gboolean same = change->verdict == TT_VERDICT_SAME;
    tt_table_take(table, same ? NULL : tt_change_text(change, info));
    tt_table_take(table, same ? NULL : tt_change_percent(change));
    tt_table_cell(table,
                  change->verdict >= TT_VERDICT_NOISE ? tt_verdict_label(change->verdict) : NULL);
}

static char *name_in_row(const TtDiff *diff, guint row) {
    return tt_text_name(tt_comparison_function(diff->comparison, diff->rows[row])->name,
                        diff->full_names);
}

static void print_functions(const TtDiff *diff) {
    g_autoptr(TtTable) table = tt_table_new();
    tt_table_add_figures(table, _("Old func"));
    tt_table_add_figures(table, _("New func"));
    add_change_columns(table, _("Func change"));
    add_change_columns(table, _("Tree change"));
    add_change_columns(table, _("Calls change"));
    tt_table_add_texts(table, NULL);
    tt_table_add_texts(table, _("Function"));
    guint count = diff->comparison->differences->len;
    for (guint i = 0; i < MIN(count, diff->limit); i++) {
        const TtDifference *row = tt_comparison_row(diff->comparison, diff->rows[i]);
        gboolean is_new = row->ids[TT_BEFORE] == TT_NO_ID, is_gone = row->ids[TT_AFTER] == TT_NO_ID;
        tt_table_take(table, is_new ? NULL : tt_units_time(units_of(diff), row->func.before));
        tt_table_take(table, is_gone ? NULL : tt_units_time(units_of(diff), row->func.after));
        add_change(table, &row->func, units_of(diff));
        add_change(table, &row->tree, units_of(diff));
        // Samples count no calls, and a column of "unknown" would say nothing.
        add_change(table,
                   isnan(row->calls.before - row->calls.after)
                       ? &(TtChange){.verdict = TT_VERDICT_SAME}
                       : &row->calls,
                   NULL);
        tt_table_cell(table, is_new ? _("new") : is_gone ? _("vanished") : NULL);
        tt_table_take(table, name_in_row(diff, i));
    }
    tt_table_print(table, diff->out);
    tt_table_print_left_out(count, diff->limit, diff->out);
}

static void print_gate(const TtDiff *diff) {
    const TtComparison *comparison = diff->comparison;
    g_autofree char *threshold = tt_units_percent(diff->threshold);
    putc('\n', diff->out);
    tt_terminal_line(diff->out,
                     diff->failed ? _("Regression: these are slower by more than %s.")
                                  : _("Passed: nothing was shown to be slower by more than %s."),
                     threshold);
    g_autoptr(TtTable) table = tt_table_new();
    tt_table_add_figures(table, _("Func time"));
    tt_table_add_figures(table, _("Tree time"));
    tt_table_add_texts(table, _("Function"));
    if (tt_change_exceeds(&comparison->total, diff->threshold)) {
        tt_table_cell(table, NULL);
        tt_table_take(table, tt_change_percent(&comparison->total));
        tt_table_cell(table, _("(total)"));
    }
    for (guint i = 0; i < comparison->differences->len; i++) {
        if (!tt_comparison_regressed(comparison, diff->rows[i], diff->threshold))
            continue;
        tt_table_take(table,
                      tt_change_percent(&tt_comparison_row(comparison, diff->rows[i])->func));
        tt_table_take(table,
                      tt_change_percent(&tt_comparison_row(comparison, diff->rows[i])->tree));
        tt_table_take(table, name_in_row(diff, i));
    }
    tt_table_print(table, diff->out);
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
    tt_json_bool(json, "regression",
                 tt_comparison_regressed(diff->comparison, id, diff->threshold));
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
    tt_json_int(json, "old_runs", comparison->sessions[TT_BEFORE]->info.runs);
    tt_json_int(json, "new_runs", info->runs);
    tt_json_double(json, "fail_above", 100 * diff->threshold);
    tt_json_bool(json, "regression", diff->failed);
    write_change(json, "total", &comparison->total);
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
