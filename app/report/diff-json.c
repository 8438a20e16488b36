// A comparison as JSON.
#include "app/report/diff.h"

#include "data/formats/io/json.h"
#include "data/model/events.h"

#include <math.h>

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
    tt_json_bool(json, "regression", tt_diff_row_fails(diff, id));
    tt_json_close(json, '}');
}

void tt_diff_json(const TtDiff *diff) {
    const TtComparison *comparison = diff->comparison;
    const TtInfo *info = &comparison->sessions[TT_AFTER]->info;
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
    for (guint i = 0; i < comparison->notes->len; i++) {
        g_autofree char *note = tt_diff_note(diff, i);
        tt_json_string(json, NULL, note);
    }
    tt_json_close(json, ']');
    tt_json_open(json, "functions", '[');
    for (guint i = 0; i < MIN(comparison->differences->len, diff->limit); i++)
        write_function(json, diff, diff->rows[i]);
    tt_json_close(json, ']');
    tt_json_close(json, '}');
}
