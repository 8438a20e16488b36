#include "ui/views/compare/compare-table.h"

#include "data/presentation/columns.h"
#include "data/presentation/units.h"
#include "ui/presentation/describe.h"
#include "ui/presentation/difference.h"
#include "ui/table/cell-values.h"

#include <glib/gi18n.h>

enum { NAME, IMPACT, FUNC, VERDICT, TREE, WAITING, CALLS };

#define HIDDEN TT_TABLE_COLUMN_HIDDEN

static const TtTableColumn columns[] = {
    {"name", N_("Function"), N_("Matched by symbol, across builds"), 14,
     TT_TABLE_COLUMN_TEXT | TT_TABLE_COLUMN_EXPAND},
    {"impact", N_("Impact"),
     N_("The size of the change in func time, up or down, as a share of the larger total"), 0, 0},
    {"func", N_("Func Time"), N_("The change in the time in the function itself, per run"), 0, 0},
    {"verdict", N_("Verdict"),
     N_("Whether the change in func time is more than the runs vary by themselves"), 11,
     TT_TABLE_COLUMN_TEXT},
    {"tree", N_("Tree Time"),
     N_("The change in the time in the function and all it calls, per run"), 0, 0},
    {"waiting", N_("Waiting"),
     N_("The change in the waiting in the function and all it calls, per run"), 0, 0},
    {"calls", N_("Calls"), N_("The change in the number of calls, per run"), 0, 0},
    {"func-before", N_("Func Before"), N_("Func time per run in the baseline"), 0, HIDDEN},
    {"func-after", N_("Func After"), N_("Func time per run in this profile"), 0, HIDDEN},
    {"tree-before", N_("Tree Before"), N_("Tree time per run in the baseline"), 0, HIDDEN},
    {"tree-after", N_("Tree After"), N_("Tree time per run in this profile"), 0, HIDDEN},
    {"calls-before", N_("Calls Before"), N_("Calls per run in the baseline"), 0, HIDDEN},
    {"calls-after", N_("Calls After"), N_("Calls per run in this profile"), 0, HIDDEN},
};

// The columns after CALLS come in pairs: before and after, for each of the three figures.
static const TtChange *change_in(const TtComparison *comparison, guint row, guint column) {
    const TtDifference *difference = tt_comparison_row(comparison, row);
    if (column == WAITING)
        return &difference->waiting_tree;
    guint figure = column > CALLS   ? (column - CALLS - 1) / 2
                   : column < TREE  ? 0
                   : column == TREE ? 1
                                    : 2;
    return figure == 0 ? &difference->func : figure == 1 ? &difference->tree : &difference->calls;
}

static double number(gconstpointer data, guint row, guint column) {
    const TtComparison *comparison = data;
    const TtChange *change = change_in(comparison, row, column);
    if (column > CALLS)
        return (column - CALLS) % 2 ? change->before : change->after;
    if (column != IMPACT)
        return change->after - change->before;
    return fabs(change->after - change->before) /
           fmax(fmax(comparison->total.before, comparison->total.after), 1);
}

static const char *text(gconstpointer data, guint row, guint column) {
    const TtDifference *difference = tt_comparison_row(data, row);
    if (column == NAME)
        return tt_comparison_function(data, row)->name;
    if (!tt_comparison_is_unmatched(data, row))
        return tt_verdict_label(difference->func.verdict);
    return difference->ids[TT_BEFORE] == TT_NO_ID ? _("new") : _("gone");
}

static TtTone tone_of(const TtChange *change) {
    if (!tt_change_is_notable(change))
        return TT_TONE_DIM;
    return change->after > change->before ? TT_TONE_BAD : TT_TONE_GOOD;
}

static void fill_cell(gconstpointer data, guint row, guint column, TtCell *cell) {
    const TtComparison *comparison = data;
    const TtDifference *difference = tt_comparison_row(comparison, row);
    const TtChange *change = change_in(comparison, row, column);
    const TtInfo *info =
        change == &difference->calls ? NULL : &comparison->sessions[TT_AFTER]->info;
    TtSide side = tt_difference_side(comparison, row);
    if (column == NAME) {
        tt_cell_set_function(cell, comparison->sessions[side], difference->ids[side]);
    } else if (column == IMPACT) {
        cell->text = tt_units_percent(number(data, row, column));
        cell->bar = fmin(fmax(number(data, row, column), 0), 1);
    } else if (column == VERDICT) {
        cell->text = g_strdup(text(data, row, column));
        cell->tone = tt_change_is_notable(change) ? TT_TONE_PLAIN : TT_TONE_DIM;
    } else if (column > CALLS) {
        double value = number(data, row, column);
        cell->text = info ? tt_comparison_time_text(
                                comparison, (column - CALLS) % 2 ? TT_BEFORE : TT_AFTER, value)
                          : tt_units_count(value);
    } else {
        cell->text = tt_change_text(change, info);
        cell->note =
            info && change->before > 0 && change->after > 0 ? tt_difference_brief(change) : NULL;
        cell->tooltip = tt_difference_text(change, info ? comparison : NULL);
        cell->tone = tone_of(change);
    }
}

static TtId function_of(gconstpointer data, guint row) {
    return tt_comparison_row(data, row)->ids[TT_AFTER];
}

static guint8 *search(gconstpointer data, const char *sought, GCancellable *cancellable) {
    const TtComparison *comparison = data;
    guint8 *found = g_new0(guint8, comparison->differences->len + 1);
    for (TtSide side = TT_BEFORE; side <= TT_AFTER; side++) {
        const TtSession *session = comparison->sessions[side];
        g_autofree guint8 *matches = tt_describe_search(session, sought, cancellable);
        for (TtId id = 0; matches && id < session->functions->len; id++)
            found[comparison->rows[side][id]] = MAX(found[comparison->rows[side][id]], matches[id]);
    }
    return found;
}

const TtTableSpec tt_compare_table = {.name = "changes",
                                      .label = N_("Changes"),
                                      .columns = columns,
                                      .column_count = G_N_ELEMENTS(columns),
                                      .sort_column = IMPACT,
                                      .cell = fill_cell,
                                      .number = number,
                                      .text = text,
                                      .function = function_of,
                                      .follows_selection = TRUE,
                                      .search = search};

void tt_compare_table_show(TtTable *table, TtComparison *comparison, gboolean keep_place) {
    const TtColumn *calls = tt_columns_find("calls", NULL);
    tt_table_set_column_available(table, CALLS,
                                  tt_column_applies(calls, comparison->sessions[TT_BEFORE]) &&
                                      tt_column_applies(calls, comparison->sessions[TT_AFTER]));
    tt_table_set_column_available(table, WAITING,
                                  comparison->waiting.before > 0 || comparison->waiting.after > 0);
    tt_table_set_rows(table, comparison->sessions[TT_AFTER], comparison,
                      (GDestroyNotify)tt_comparison_unref, comparison->differences->len,
                      keep_place);
}
