// The text report's views of call paths: the trees, the hot path and the slowest calls.

#include "app/report/text.h"

#include "data/analysis/findings/hot-path.h"
#include "data/analysis/findings/top-waits.h"
#include "data/model/events.h"
#include "data/model/sort.h"
#include "data/presentation/units.h"
#include "data/presentation/wording.h"

#include <glib/gi18n.h>

// Deeper levels show their number, so that a deep chain does not take quadratic space.
enum { MAX_INDENT = 24 };

// A whole bottom-up tree is quadratic in the depth, so the work of growing one is capped, at
// seconds. A new node is as much work as many visits, since it becomes a row.
enum { MAX_WORK = 1 << 26, WORK_PER_NODE = 16 };

guint tt_report_path(const TtSession *session, TtId node, TtId path[TT_REPORT_PATH_STEPS]) {
    guint steps = 0;
    for (; node != TT_NO_ID && steps < TT_REPORT_PATH_STEPS;
         node = tt_session_node(session, node)->parent)
        path[TT_REPORT_PATH_STEPS - ++steps] = node;
    memmove(path, path + TT_REPORT_PATH_STEPS - steps, steps * sizeof *path);
    return steps;
}

static TtTextTable *new_tree_table(const TtReport *report, const TtCallTree *tree) {
    gboolean top_down = tree->direction == TT_CALL_TREE_TOP_DOWN;
    TtTextTable *table = tt_text_table_new();
    tt_text_table_add_figures(table, _("Calls"));
    tt_text_table_set_worth(table, TT_WORTH_USEFUL);
    tt_text_add_time_columns(table, top_down ? tt_wording(report->session, _("Tree time"))
                                             : tt_wording(report->session, _("Func time")));
    if (top_down) {
        tt_text_table_add_figures(table, tt_wording(report->session, _("Func time")));
        tt_text_table_set_worth(table, TT_WORTH_USEFUL);
        tt_text_table_add_figures(table, "%");
        tt_text_table_set_worth(table, TT_WORTH_SPARE);
    }
    tt_text_add_waiting_column(table, tree->session);
    tt_text_table_add_texts(table, tt_text_row_title(report));
    return table;
}

static void add_node(TtTextTable *table, const TtCallTree *tree, TtId id, const char *indent) {
    const TtCallNode *node = tt_call_tree_node(tree, id);
    tt_text_table_take(table, tt_units_calls(node->calls));
    tt_text_add_time(table, tree->session,
                     tt_session_shown_time(tree->session, node->function, node->tree));
    if (tree->direction == TT_CALL_TREE_TOP_DOWN)
        tt_text_add_time(table, tree->session,
                         tt_session_shown_time(tree->session, node->function, node->func));
    tt_text_add_waiting(table, tree->session,
                        tt_session_shown_time(tree->session, node->function, node->waiting));
    tt_text_table_function(table, indent, tree->session, node->function, NULL);
}

static char *indent_of(guint depth) {
    guint width = tt_terminal_screen()->width;
    guint step = width ? 1 : 2, deepest = width ? width / 5 : MAX_INDENT;
    return depth <= deepest ? g_strnfill((gsize)step * depth, ' ')
                            : g_strdup_printf("%*s[%u] ", (int)(step * deepest), "", depth);
}

// Pushes the children that are large enough, so that the largest is on top. Returns whether it
// left any out.
static gboolean push_children(GArray *stack, const TtCallTree *tree, TtId id, double least) {
    TtCallNodes children = tt_call_tree_children(tree, id);
    guint before = stack->len;
    for (TtId child = children.first + children.count; child-- > children.first;)
        if ((double)tt_call_tree_node(tree, child)->tree >= least)
            g_array_append_val(stack, child);
    return stack->len - before < children.count;
}

static guint64 work_done(const TtCallTree *tree) {
    return tree->visits + (guint64)tree->nodes->len * WORK_PER_NODE;
}

static void print_tree(const TtReport *report, TtCallTreeDirection direction, const char *title,
                       const char *estimated_title) {
    g_autoptr(TtCallTree) tree = tt_call_tree_new(report->session, direction, NULL, NULL);
    g_autoptr(TtTextTable) table = new_tree_table(report, tree);
    g_autoptr(GArray) stack = g_array_new(FALSE, FALSE, sizeof(TtId));
    double least = report->min_share * (double)tree->total;
    gboolean pruned = push_children(stack, tree, TT_NO_ID, least), cut = FALSE;
    guint64 most_work = work_done(tree) + MAX_WORK;
    guint rows = 0;
    for (; stack->len && rows < report->limit; rows++) {
        TtId id = g_array_index(stack, TtId, stack->len - 1);
        g_array_set_size(stack, stack->len - 1);
        g_autofree char *indent = indent_of(tt_call_tree_node(tree, id)->depth);
        add_node(table, tree, id, indent);
        if (work_done(tree) < most_work)
            tt_call_tree_expand(tree, id);
        cut |= tt_call_tree_node(tree, id)->pending;
        pruned |= push_children(stack, tree, id, least);
    }
    tt_text_title(report, tree->estimated ? estimated_title : title);
    tt_text_print(report, table, rows);
    g_autofree char *percent = tt_units_percent(report->min_share);
    if (stack->len)
        tt_terminal_line(report->out, "%s", _("The rest is left out by --limit."));
    if (cut)
        tt_terminal_line(report->out, "%s",
                         _("The tree is too large to print whole, so some callers are left out. "
                           "Filter the profile, or raise --min-percent."));
    if (pruned)
        tt_terminal_line(report->out, _("Paths with less than %s are left out; see --min-percent."),
                         percent);
}

void tt_report_tree(const TtReport *report) {
    print_tree(report, TT_CALL_TREE_TOP_DOWN, _("Call tree"),
               _("Call tree, estimated from counts"));
}

void tt_report_bottom_up(const TtReport *report) {
    print_tree(report, TT_CALL_TREE_BOTTOM_UP, _("Functions with their callers below them"),
               _("Functions with their callers below them, estimated from counts"));
}

// Whether another branch of `level` follows `row`, from the same division.
static gboolean has_later_branch(const GArray *rows, guint row, guint level) {
    while (++row < rows->len && g_array_index(rows, TtHotRow, row).level >= level)
        if (g_array_index(rows, TtHotRow, row).level == level &&
            g_array_index(rows, TtHotRow, row).branch)
            return TRUE;
    return FALSE;
}

static char *draw_branches(const GArray *rows, guint index) {
    const TtHotRow *row = &g_array_index(rows, TtHotRow, index);
    GString *lines = g_string_new(NULL);
    for (guint level = !g_array_index(rows, TtHotRow, 0).branch; level <= row->level; level++) {
        gboolean later = has_later_branch(rows, index, level);
        if (level == row->level && row->branch)
            g_string_append(lines, later ? "├ " : "└ ");
        else
            g_string_append(lines, later ? "│ " : "  ");
    }
    return g_string_free(lines, FALSE);
}

static void add_folded(TtTextTable *table, const TtSession *session, const TtHotRow *row,
                       const char *indent) {
    tt_text_table_cell(table, NULL);
    tt_text_add_time(table, session, row->time);
    for (int i = 0; i < 2 + tt_event_shows_waiting(session); i++)
        tt_text_table_cell(table, NULL);
    g_autofree char *text = g_strdup_printf(
        row->kind == TT_HOT_REST
            ? ngettext("%u smaller part", "%u smaller parts", row->count)
            : ngettext("%u step that passes it on", "%u steps that pass it on", row->count),
        row->count);
    tt_text_table_take(table, g_strdup_printf("%s(%s)", indent, text));
    tt_text_table_set_style(table, TT_STYLE_FAINT);
}

void tt_report_hot_path(const TtReport *report) {
    enum { FEWEST_ROWS = 8, MOST_ROWS = 18 };
    g_autoptr(TtCallTree) tree =
        tt_call_tree_new(report->session, TT_CALL_TREE_TOP_DOWN, NULL, NULL);
    g_autoptr(GArray) rows =
        tt_hot_path_outline(tree, CLAMP(report->limit, FEWEST_ROWS, MOST_ROWS));
    g_autoptr(TtTextTable) table = new_tree_table(report, tree);
    // Under a low limit, the end of the heaviest branch is what matters.
    guint end = MIN(rows->len, 1);
    while (end < rows->len && (end < report->limit || !g_array_index(rows, TtHotRow, end).branch ||
                               g_array_index(rows, TtHotRow, end).level >
                                   g_array_index(rows, TtHotRow, end - 1).level))
        end++;
    for (guint i = end - MIN(end, report->limit); i < end; i++) {
        const TtHotRow *row = &g_array_index(rows, TtHotRow, i);
        g_autofree char *indent = draw_branches(rows, i);
        if (row->kind == TT_HOT_STEP)
            add_node(table, tree, row->node, indent);
        else
            add_folded(table, report->session, row, indent);
    }
    tt_text_title(report, tree->estimated ? _("Hot path, estimated from counts") : _("Hot path"));
    tt_text_print(report, table, rows->len);
}

void tt_report_waits(const TtReport *report) {
    enum { MOST_WAITS = 5 };
    const TtSession *session = report->session;
    if (!tt_waits_are_notable(session))
        return;
    if (session->wait_spans->len) {
        tt_report_top_waits(report, MIN(report->limit, MOST_WAITS));
        return;
    }
    g_autoptr(GArray) waits = tt_top_waits(session, MIN(report->limit, MOST_WAITS));
    if (waits->len == 0)
        return;
    g_autoptr(TtTextTable) table = tt_text_table_new();
    tt_text_table_add_figures(table, _("Waiting"));
    tt_text_table_add_figures(table, "%");
    tt_text_table_add_texts(table, _("Function and its caller"));
    for (guint i = 0; i < waits->len; i++) {
        const TtWait *wait = &g_array_index(waits, TtWait, i);
        g_autofree char *name = tt_text_function(report, wait->function);
        g_autofree char *caller =
            wait->caller == TT_NO_ID ? NULL : tt_text_function(report, wait->caller);
        tt_text_table_take(table, tt_units_waiting(session, wait->waiting));
        tt_text_table_take(table,
                           tt_units_percent((double)wait->waiting / (double)session->waiting));
        tt_text_table_take(table, g_strjoin(" ← ", name, caller, NULL));
    }
    tt_text_title(report, session->wait_spans->len > 0
                              ? _("Most waiting that holds work up; --show waits tells more")
                              : _("Most waiting; --event waiting shows all of it"));
    tt_text_table_print(table, report->out);
}

// In a terminal, as many callers as take about a line.
static char *path_text(const TtReport *report, const TtSlowCall *call) {
    const TtSession *session = report->session;
    guint width = tt_terminal_screen()->width;
    TtId path[TT_REPORT_PATH_STEPS];
    guint steps = tt_report_path(session, call->node, path);
    if (steps == 0)
        return tt_text_function(report, call->function);
    GString *text = g_string_new(NULL);
    for (guint i = steps; i-- > 0;) {
        const TtNode *node = tt_session_node(session, path[i]);
        g_autofree char *name = tt_text_function(report, node->function);
        if (width && text->len &&
            tt_terminal_measure(text->str) + tt_terminal_measure(name) > width)
            return g_string_free(g_string_append(text, "…"), FALSE);
        g_string_append(text, name);
        if (node->parent != TT_NO_ID)
            g_string_append(text, i ? " ← " : " ← …");
    }
    return g_string_free(text, FALSE);
}

static double duration_of(TtId id, gconstpointer session) {
    const GArray *calls = ((const TtSession *)session)->slow_calls;
    return tt_figure_value(g_array_index(calls, TtSlowCall, id).duration);
}

static char *thread_text(const TtSession *session, TtId id) {
    if (id == TT_NO_ID)
        return NULL;
    const TtThread *thread = &g_array_index(session->threads, TtThread, id);
    return thread->tid > 0 ? g_strdup_printf("%d", thread->tid) : g_strdup(thread->name);
}

void tt_report_slow_calls(const TtReport *report) {
    const TtSession *session = report->session;
    guint count = session->slow_calls->len;
    g_autofree TtId *order = tt_sort_new_ids(count);
    tt_sort_by_value(order, count, duration_of, session, TRUE);
    g_autoptr(TtTextTable) table = tt_text_table_new();
    tt_text_table_add_figures(table, _("Duration"));
    tt_text_table_add_texts(table, NULL);
    tt_text_table_add_figures(table, _("Start"));
    tt_text_table_add_figures(table, _("Thread"));
    tt_text_table_add_texts(table, _("Function and its callers"));
    for (guint i = 0; i < MIN(count, report->limit); i++) {
        const TtSlowCall *call = &g_array_index(session->slow_calls, TtSlowCall, order[i]);
        tt_text_table_take(table, tt_units_time(&session->info, tt_figure_value(call->duration)));
        tt_text_table_cell(table, call->unfinished ? _("unfinished") : NULL);
        tt_text_table_take(table, tt_units_time(&session->info, tt_figure_value(call->start)));
        tt_text_table_take(table, thread_text(session, call->thread));
        tt_text_table_take(table, path_text(report, call));
    }
    tt_text_title(report, _("Slowest calls"));
    tt_text_print(report, table, count);
}
