#include "app/report/diff.h"

#include "app/cli/table.h"
#include "data/analysis/filter/time-range.h"
#include "data/model/timeline.h"
#include "data/presentation/labels.h"
#include "data/presentation/units.h"
#include "data/presentation/wording.h"

#include <glib/gi18n.h>

enum { USUAL_ROWS = 5 }; // Of each list in a terminal.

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

gboolean tt_diff_row_fails(const TtDiff *diff, TtId row) {
    return tt_comparison_regressed(diff->comparison, row, diff->threshold) ||
           row_waits_longer(diff, row);
}

char *tt_diff_note(const TtDiff *diff, guint index) {
    gboolean is_on_runs = index == 0 && diff->comparison->wants_runs;
    return g_strjoin(" ", diff->comparison->notes->pdata[index],
                     is_on_runs ? _("Record them with --repeat.") : NULL, NULL);
}

static TtStyle style_of(const TtChange *change) {
    return change->verdict == TT_VERDICT_MORE   ? TT_STYLE_SLOWER
           : change->verdict == TT_VERDICT_LESS ? TT_STYLE_FASTER
                                                : TT_STYLE_PLAIN;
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
    tt_terminal_styled(diff->out, style_of(change), format, text, *percent ? percent : _("new"),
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
    tt_text_table_add_figures(table, comparison->has_waiting ? _("Running") : _("Total"));
    if (waits) {
        tt_text_table_add_figures(table, _("Waiting"));
        tt_text_table_set_worth(table, TT_WORTH_USEFUL);
        tt_text_table_add_figures(table, _("Elapsed"));
        tt_text_table_set_worth(table, TT_WORTH_USEFUL);
    }
    tt_text_table_add_figures(table, _("Runs"));
    tt_text_table_add_texts(table, _("Recorded"));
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
        tt_text_table_take(table, tt_comparison_side_text(comparison, side));
        tt_text_table_take(table, name_side(diff, side));
    }
    tt_text_table_print(table, diff->out);
    print_change(diff,
                 comparison->has_waiting ? _("Change in running time per run: %s (%s), %s")
                                         : _("Change in the total per run: %s (%s), %s"),
                 &comparison->total);
    if (waits) {
        print_change(diff, _("Change in waiting: %s (%s), %s"), &comparison->waiting);
        print_change(diff, _("Change in the length of a run: %s (%s), %s"), &comparison->elapsed);
    }
}

static void add_change_columns(TtTextTable *table, const char *title, TtWorth worth) {
    tt_text_table_add_figures(table, title);
    tt_text_table_set_worth(table, worth);
    tt_text_table_add_figures(table, "%");
    tt_text_table_set_worth(table, worth);
    tt_text_table_add_texts(table, NULL);
    tt_text_table_set_worth(table, MIN(worth, TT_WORTH_USEFUL));
}

// An unchanged figure stays blank, and the notes say once what single runs leave open.
static void add_change(TtTextTable *table, const TtChange *change, const TtInfo *info) {
    gboolean same = change->verdict == TT_VERDICT_SAME;
    tt_text_table_take(table, same ? NULL : tt_change_text(change, info));
    tt_text_table_set_style(table, style_of(change));
    tt_text_table_take(table, same ? NULL : tt_change_percent(change));
    tt_text_table_set_style(table, style_of(change));
    tt_text_table_cell(
        table, change->verdict >= TT_VERDICT_NOISE ? tt_verdict_label(change->verdict) : NULL);
}

// The table shortens it. Only its session knows what tells it from functions of the same name.
static void add_name(TtTextTable *table, const TtDiff *diff, TtId row) {
    const TtId *ids = tt_comparison_row(diff->comparison, row)->ids;
    TtSide side = ids[TT_AFTER] == TT_NO_ID ? TT_BEFORE : TT_AFTER;
    g_autofree char *name = tt_labels_fit(tt_labels_of(diff->comparison->sessions[side]), ids[side],
                                          &(TtLabelSpace){TT_LABEL_FULL, .room = INFINITY});
    tt_text_table_keep_names(table, diff->full_names);
    tt_text_table_name(table, name);
}

static void add_time(TtTextTable *table, const TtDiff *diff, TtId row, TtSide side) {
    const TtDifference *difference = tt_comparison_row(diff->comparison, row);
    double time = side_of(&difference->func, side);
    if (difference->ids[side] == TT_NO_ID && tt_comparison_is_unmatched(diff->comparison, row))
        tt_text_table_cell(table, NULL);
    else if (time == 0 && diff->comparison->sessions[side]->info.times_sampled)
        tt_text_table_unsampled(table, tt_comparison_time_text(diff->comparison, side, 0));
    else
        tt_text_table_take(table, tt_comparison_time_text(diff->comparison, side, time));
}

static const char *status_of(const TtDiff *diff, TtId row) {
    if (!tt_comparison_is_unmatched(diff->comparison, row))
        return NULL;
    return tt_comparison_row(diff->comparison, row)->ids[TT_BEFORE] == TT_NO_ID ? _("new")
                                                                                : _("vanished");
}

static void print_functions(const TtDiff *diff) {
    g_autoptr(TtTextTable) table = tt_text_table_new();
    tt_text_table_add_figures(table, _("Old func"));
    tt_text_table_set_worth(table, TT_WORTH_SPARE);
    tt_text_table_add_figures(table, _("New func"));
    add_change_columns(table, _("Func change"), TT_WORTH_NEEDED);
    add_change_columns(table, _("Tree change"),
                       diff->sort == TT_DIFF_BY_TREE ? TT_WORTH_NEEDED : TT_WORTH_SPARE);
    if (shows_waiting(diff))
        add_change_columns(table, _("Waiting change"),
                           diff->sort == TT_DIFF_BY_WAITING ? TT_WORTH_NEEDED : TT_WORTH_SPARE);
    add_change_columns(table, _("Calls change"),
                       diff->sort == TT_DIFF_BY_CALLS ? TT_WORTH_NEEDED : TT_WORTH_SPARE);
    tt_text_table_add_texts(table, NULL);
    tt_text_table_set_worth(table, TT_WORTH_USEFUL);
    tt_text_table_add_texts(table, _("Function"));
    guint count = diff->comparison->differences->len;
    for (guint i = 0; i < MIN(count, diff->limit); i++) {
        const TtDifference *row = tt_comparison_row(diff->comparison, diff->rows[i]);
        add_time(table, diff, diff->rows[i], TT_BEFORE);
        add_time(table, diff, diff->rows[i], TT_AFTER);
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
        tt_text_table_cell(table, status_of(diff, diff->rows[i]));
        add_name(table, diff, diff->rows[i]);
    }
    putc('\n', diff->out);
    tt_text_table_print(table, diff->out);
    tt_text_table_print_left_out(count, diff->limit, diff->out);
}

// The functions whose own time has that verdict, and has changed by enough of the total to matter.
// Returns how many it printed.
static guint print_changed(const TtDiff *diff, TtVerdict verdict, const char *title) {
    enum { PARTS_OF_TOTAL = 200 };
    const TtComparison *comparison = diff->comparison;
    double least = fmax(comparison->total.before, comparison->total.after) / PARTS_OF_TOTAL;
    g_autoptr(TtTextTable) table = tt_text_table_new();
    const char *const titles[] = {_("Old"), _("New"), _("Change"), "%", _("Calls")};
    for (gsize i = 0; i < G_N_ELEMENTS(titles); i++)
        tt_text_table_add_figures(table, titles[i]);
    tt_text_table_set_worth(table, TT_WORTH_USEFUL);
    tt_text_table_add_texts(table, _("Function"));
    guint count = 0, most = diff->limit < G_MAXINT ? diff->limit : USUAL_ROWS;
    for (guint i = 0; i < comparison->differences->len && count < most; i++) {
        const TtDifference *row = tt_comparison_row(comparison, diff->rows[i]);
        if (row->func.verdict != verdict || fabs(row->func.after - row->func.before) < least)
            continue;
        count++;
        add_time(table, diff, diff->rows[i], TT_BEFORE);
        add_time(table, diff, diff->rows[i], TT_AFTER);
        tt_text_table_take(table, tt_change_text(&row->func, units_of(diff)));
        tt_text_table_set_style(table, style_of(&row->func));
        const char *status = status_of(diff, diff->rows[i]);
        tt_text_table_take(table, status ? g_strdup(status) : tt_change_percent(&row->func));
        tt_text_table_set_style(table, style_of(&row->func));
        tt_text_table_take(table, row->calls.verdict == TT_VERDICT_SAME
                                      ? g_strdup(tt_verdict_label(TT_VERDICT_SAME))
                                  : status ? NULL
                                           : tt_change_percent(&row->calls));
        add_name(table, diff, diff->rows[i]);
    }
    if (count) {
        putc('\n', diff->out);
        tt_terminal_styled(diff->out, TT_STYLE_STRONG, "%s", title);
        tt_text_table_print(table, diff->out);
    }
    return count;
}

static void print_summary(const TtDiff *diff) {
    gboolean is_heap = tt_session_shows_heap(diff->comparison->sessions[TT_AFTER]);
    guint count =
        print_changed(diff, TT_VERDICT_MORE,
                      is_heap ? _("More in their own code") : _("Slower in their own code"));
    count += print_changed(diff, TT_VERDICT_LESS,
                           is_heap ? _("Less in their own code") : _("Faster in their own code"));
    count += print_changed(diff, TT_VERDICT_UNTESTED, _("These need more runs to tell"));
    putc('\n', diff->out);
    tt_terminal_line(diff->out, "%s",
                     count ? _("For all functions, add --sort func.")
                           : _("No single function has clearly changed. For all of them, add "
                               "--sort func."));
}

// Only what is slower has a place there, and growth from nothing has no percentage.
static void add_growth(TtTextTable *table, const TtDiff *diff, const TtChange *change) {
    tt_text_table_take(table, !tt_change_exceeds(change, diff->threshold) ? NULL
                              : change->before == 0 ? tt_change_text(change, units_of(diff))
                                                    : tt_change_percent(change));
    tt_text_table_set_style(table, TT_STYLE_SLOWER);
}

static void print_gate(const TtDiff *diff) {
    const TtComparison *comparison = diff->comparison;
    g_autofree char *threshold = tt_units_percent(diff->threshold);
    putc('\n', diff->out);
    const TtSession *session = comparison->sessions[TT_AFTER];
    TtStyle style = diff->failed ? TT_STYLE_SLOWER : TT_STYLE_FASTER;
    if (tt_session_shows_heap(session))
        tt_terminal_styled(diff->out, style,
                           diff->failed ? _("Regression: these grew by more than %s.")
                                        : _("Passed: nothing grew by more than %s."),
                           threshold);
    else
        tt_terminal_styled(diff->out, style,
                           diff->failed
                               ? _("Regression: these are slower by more than %s.")
                               : _("Passed: nothing was shown to be slower by more than %s."),
                           threshold);
    g_autoptr(TtTextTable) table = tt_text_table_new();
    tt_text_table_add_figures(table, tt_wording(session, _("Func time")));
    tt_text_table_add_figures(table, tt_wording(session, _("Tree time")));
    gboolean waits = tt_diff_waits_longer(diff);
    if (waits)
        tt_text_table_add_figures(table, _("Waiting"));
    tt_text_table_add_texts(table, _("Function"));
    if (tt_change_exceeds(&comparison->total, diff->threshold) || waits) {
        tt_text_table_cell(table, NULL);
        add_growth(table, diff, &comparison->total);
        if (waits)
            add_growth(table, diff, &comparison->waiting);
        tt_text_table_cell(table, _("(total)"));
    }
    guint count = 0, most = diff->lists_all ? G_MAXUINT : USUAL_ROWS;
    for (guint i = 0; i < comparison->differences->len; i++) {
        if (!tt_diff_row_fails(diff, diff->rows[i]) || ++count > most)
            continue;
        const TtDifference *row = tt_comparison_row(comparison, diff->rows[i]);
        add_growth(table, diff, &row->func);
        add_growth(table, diff, &row->tree);
        if (waits)
            add_growth(table, diff, &row->waiting_tree);
        add_name(table, diff, diff->rows[i]);
    }
    tt_text_table_print(table, diff->out);
    if (count > most)
        tt_terminal_styled(diff->out, TT_STYLE_FAINT,
                           ngettext("And %u more.", "And %u more.", count - most), count - most);
}

void tt_diff_text(const TtDiff *diff) {
    print_heading(diff);
    (diff->lists_all ? print_functions : print_summary)(diff);
    for (guint i = 0; i < diff->comparison->notes->len; i++) {
        g_autofree char *note = tt_diff_note(diff, i);
        if (i == 0)
            putc('\n', diff->out);
        tt_terminal_styled(diff->out, TT_STYLE_WARNING, "%s", note);
    }
    if (!isnan(diff->threshold))
        print_gate(diff);
}
