#include "ui/views/callgraph/graph-build.h"

#include "data/model/search.h"
#include "data/presentation/labels.h"
#include "data/presentation/units.h"
#include "data/presentation/wording.h"
#include "ui/presentation/describe.h"
#include "ui/presentation/difference.h"

#include <glib/gi18n.h>

enum { MOST_VANISHED = 12, LONGEST_TITLE = 44 };

static char *function_key(const TtSession *session, TtId id) {
    const TtFunction *function = tt_session_function(session, id);
    const char *module = tt_session_module_path(session, function);
    const char *file = function->flags & TT_FUNCTION_LOCAL ? function->file : NULL;
    return g_strjoin("\n", function->symbol, module ? module : "", file ? file : "",
                     function->compile_unit, NULL);
}

static char *title_of(const TtSession *session, TtId function) {
    g_autofree char *label = tt_labels_fit(tt_labels_of(session), function,
                                           &(TtLabelSpace){TT_LABEL_BRIEF, .room = LONGEST_TITLE});
    return g_strdelimit(g_strdup(label ? label : ""), "\n\r\t", ' ');
}

static gboolean calls_itself(const TtSession *session, TtId function) {
    TtIds callees = tt_session_callees(session, function);
    for (guint i = 0; i < callees.count; i++)
        if (tt_session_edge(session, callees.ids[i])->callee == function)
            return TRUE;
    return FALSE;
}

static char *two_figures(char *tree, char *func) {
    // Translators: the tree time and func time in a box of the call graph. Keep it short.
    char *text = g_strdup_printf(_("tree %s · func %s"), tree, func);
    g_free(tree);
    g_free(func);
    return text;
}

static void word_plain(TtGraphNode *node, const TtSession *session, const TtGraphInput *source) {
    const TtFunction *function = tt_session_function(session, node->function);
    gint64 tree =
        tt_session_shown_time(session, node->function, source->costs->trees[node->function]);
    gint64 func = tt_session_shown_time(session, node->function, function->func);
    g_autofree char *percent = tt_units_spent_share(session, tree);
    node->figures = two_figures(g_strconcat(function->tree == TT_UNKNOWN ? "~" : "", percent, NULL),
                                tt_units_spent_share(session, func));
    node->details = tt_describe_function(session, node->function);
    node->heat = tt_units_share(session, source->by_func_time ? func : tree);
}

// `heat` is left as the change itself, until the largest of the model is known.
static void word_change(TtGraphNode *node, const TtGraphInput *source, TtId row) {
    const TtDifference *difference = tt_comparison_row(source->comparison, row);
    const TtChange *shown = source->by_func_time ? &difference->func : &difference->tree;
    if (tt_comparison_is_unmatched(source->comparison, row))
        node->figures = g_strdup(difference->ids[TT_AFTER] == TT_NO_ID ? _("gone") : _("new"));
    else
        node->figures = two_figures(tt_difference_label(&difference->tree),
                                    tt_difference_label(&difference->func));
    node->details = tt_difference_describe(source->comparison, row);
    node->heat = tt_change_is_notable(shown) ? shown->after - shown->before : 0;
}

static void add_function(TtGraphModel *model, const TtGraphInput *source, TtId function) {
    TtGraphNode node = {.kind = TT_PRUNED_FUNCTION,
                        .function = function,
                        .key = function_key(model->session, function),
                        .title = title_of(model->session, function),
                        .recursive = calls_itself(model->session, function),
                        .found = *source->search &&
                                 tt_search_matches(model->session, function, source->search)};
    if (source->comparison)
        word_change(&node, source, source->comparison->rows[TT_AFTER][function]);
    else
        word_plain(&node, model->session, source);
    g_array_append_val(model->nodes, node);
}

static void add_placeholder(TtGraphModel *model, const TtPrunedNode *pruned) {
    gboolean callers = pruned->kind == TT_PRUNED_MORE_CALLERS;
    g_autofree char *key = function_key(model->session, pruned->function);
    g_autofree char *name = tt_describe_name(model->session, pruned->function);
    g_autofree char *count = tt_units_count(pruned->hidden);
    g_autofree char *heading = g_strdup_printf(
        callers ? ngettext("%s more caller of %s", "%s more callers of %s", pruned->hidden)
                : ngettext("%s more callee of %s", "%s more callees of %s", pruned->hidden),
        count, name);
    TtGraphNode node = {
        .kind = pruned->kind,
        .function = pruned->function,
        .key = g_strconcat(key, callers ? "\ncallers" : "\ncallees", NULL),
        .title = g_strdup_printf(ngettext("%s more", "%s more", pruned->hidden), count),
        .details = g_strconcat(heading, "\n", _("Click to show the heaviest of them"), NULL),
        .dashed = TRUE};
    g_array_append_val(model->nodes, node);
}

static void add_start(TtGraphModel *model) {
    TtGraphNode node = {.kind = TT_PRUNED_START,
                        .function = TT_NO_ID,
                        .key = g_strdup(""),
                        .title = g_strdup(C_("call graph", "Start")),
                        .details = g_strdup(_("The start of the program and of its threads"))};
    g_array_append_val(model->nodes, node);
}

static GString *edge_heading(const TtGraphModel *model, const TtGraphEdge *edge) {
    GString *text = g_string_new(tt_graph_model_node(model, edge->from)->title);
    g_string_append_printf(text, " → %s", tt_graph_model_node(model, edge->to)->title);
    return text;
}

static char *count_label(double calls) {
    g_autofree char *count = tt_units_count(calls);
    return g_strconcat(count, "×", NULL);
}

static void word_edge(const TtGraphModel *model, const TtCosts *costs, TtGraphEdge *edge,
                      const TtPrunedEdge *pruned) {
    gint64 time = tt_session_shown_time(
        model->session, tt_graph_model_node(model, edge->to)->function, pruned->time);
    GString *text = edge_heading(model, edge);
    tt_describe_add(text, _("Calls"), tt_units_count(tt_figure_value(pruned->calls)));
    if (edge->from == edge->to)
        g_string_append_printf(text, "\n%s", _("Recursive: its time counts in the outermost call"));
    else
        tt_describe_add(text,
                        model->pruned->estimated ? _("Estimated time")
                                                 : tt_wording(model->session, _("Time")),
                        tt_describe_time(model->session, time));
    if (edge->from != edge->to)
        tt_describe_add_waiting(text, model->session, costs->edge_waiting[pruned->edge]);
    if (costs->indirect[pruned->edge] > 0)
        g_string_append_printf(
            text, "\n%s",
            _("These calls pass through other functions, whose arrows show the same time"));
    edge->details = g_string_free(text, FALSE);
    if (pruned->calls != TT_UNKNOWN)
        edge->label = count_label((double)pruned->calls);
    else if (edge->from != edge->to)
        edge->label = tt_units_spent_share(model->session, time);
}

// Takes `line`.
static void add_label_line(TtGraphEdge *edge, char *line) {
    g_autofree char *old = edge->label, *owned = line;
    edge->label = old ? g_strconcat(old, "\n", line, NULL) : g_strdup(line);
}

static void word_skipped(TtGraphEdge *edge, const TtPrunedEdge *pruned) {
    g_autofree char *count = tt_units_count(pruned->skipped), *details = edge->details;
    add_label_line(edge, g_strdup_printf(ngettext("via %s", "via %s", pruned->skipped), count));
    g_autofree char *line =
        g_strdup_printf(ngettext("By way of %s function that is not shown",
                                 "By way of %s functions that are not shown", pruned->skipped),
                        count);
    edge->details = g_strconcat(details, "\n", line, NULL);
}

// An arrow to a placeholder says how much time that hides, and one from it how many calls.
static void word_sum(const TtGraphModel *model, TtGraphEdge *edge, const TtPrunedEdge *pruned) {
    TtPrunedKind from = tt_graph_model_node(model, edge->from)->kind;
    if (model->differential || from == TT_PRUNED_START)
        return;
    edge->label = from == TT_PRUNED_MORE_CALLERS && pruned->calls != TT_UNKNOWN
                      ? count_label((double)pruned->calls)
                      : tt_units_spent_share(model->session, pruned->time);
    GString *text = edge_heading(model, edge);
    tt_describe_add(text, _("Calls"), tt_units_count(tt_figure_value(pruned->calls)));
    tt_describe_add(text, tt_wording(model->session, _("Time")),
                    tt_describe_time(model->session, pruned->time));
    edge->details = g_string_free(text, FALSE);
}

static void word_edge_change(const TtGraphModel *model, TtGraphEdge *edge, const TtChange *calls) {
    GString *text = edge_heading(model, edge);
    tt_describe_add(text, _("Calls"), tt_difference_text(calls, NULL));
    edge->details = g_string_free(text, FALSE);
    if (isnan(calls->after))
        return;
    g_autofree char *before = tt_units_count(calls->before), *after = count_label(calls->after);
    edge->change = tt_difference_heat(calls, fmax(calls->before, calls->after));
    edge->label = edge->change != 0 ? g_strconcat(before, " → ", after, NULL) : g_strdup(after);
}

static void add_edges(TtGraphModel *model, const TtGraphInput *source) {
    const GArray *edges = model->pruned->edges;
    g_autofree TtChange *changes =
        source->comparison ? tt_comparison_edges(source->comparison, TT_AFTER) : NULL;
    gint64 heaviest = 1;
    for (guint i = 0; i < edges->len; i++)
        heaviest = MAX(heaviest, g_array_index(edges, TtPrunedEdge, i).time);
    for (guint i = 0; i < edges->len; i++) {
        const TtPrunedEdge *pruned = &g_array_index(edges, TtPrunedEdge, i);
        TtGraphEdge edge = {.from = pruned->from,
                            .to = pruned->to,
                            .weight = (double)MAX(pruned->time, 0) / (double)heaviest,
                            .dashed = pruned->edge == TT_NO_ID};
        if (edge.dashed)
            word_sum(model, &edge, pruned);
        else if (changes)
            word_edge_change(model, &edge, &changes[pruned->edge]);
        else
            word_edge(model, source->costs, &edge, pruned);
        if (pruned->skipped)
            word_skipped(&edge, pruned);
        else if (model->session->reference && !changes && !edge.dashed &&
                 pruned->calls != TT_UNKNOWN && edge.from != edge.to)
            add_label_line(&edge, tt_units_spent_share(model->session, pruned->time));
        g_array_append_val(model->edges, edge);
    }
}

static guint find_vanished(TtGraphModel *model, const TtGraphInput *source, TtId earlier,
                           guint *room) {
    const TtSession *before = source->comparison->sessions[TT_BEFORE];
    g_autofree char *identity = function_key(before, earlier);
    g_autofree char *key = g_strconcat(identity, "\ngone", NULL);
    guint index = tt_graph_model_find(model, key);
    if (index != TT_NO_ID || *room == 0)
        return index;
    --*room;
    TtGraphNode node = {.kind = TT_PRUNED_FUNCTION,
                        .function = TT_NO_ID,
                        .key = g_steal_pointer(&key),
                        .title = title_of(before, earlier),
                        .dashed = TRUE};
    word_change(&node, source, source->comparison->rows[TT_BEFORE][earlier]);
    g_array_append_val(model->nodes, node);
    return model->nodes->len - 1;
}

// Adds what the functions on view used to call, and that is now gone, so that a saving shows.
static void add_vanished(TtGraphModel *model, const TtGraphInput *source) {
    const TtComparison *comparison = source->comparison;
    const TtSession *before = comparison->sessions[TT_BEFORE];
    g_autofree TtChange *changes = tt_comparison_edges(comparison, TT_BEFORE);
    guint shown = model->nodes->len, room = MOST_VANISHED;
    for (guint from = 0; from < shown; from++) {
        const TtGraphNode *node = tt_graph_model_node(model, from);
        if (node->kind != TT_PRUNED_FUNCTION)
            continue;
        TtId row = comparison->rows[TT_AFTER][node->function];
        TtId caller = tt_comparison_row(comparison, row)->ids[TT_BEFORE];
        if (caller == TT_NO_ID)
            continue;
        TtIds calls = tt_session_callees(before, caller);
        for (guint i = 0; i < calls.count; i++) {
            TtId callee = tt_session_edge(before, calls.ids[i])->callee;
            const TtDifference *difference =
                tt_comparison_row(comparison, comparison->rows[TT_BEFORE][callee]);
            if (difference->ids[TT_AFTER] != TT_NO_ID ||
                fmax(difference->tree.before, difference->func.before) <
                    comparison->total.before / 200)
                continue;
            TtGraphEdge edge = {
                .from = from, .to = find_vanished(model, source, callee, &room), .dashed = TRUE};
            if (edge.to == TT_NO_ID)
                continue;
            word_edge_change(model, &edge, &changes[calls.ids[i]]);
            g_array_append_val(model->edges, edge);
        }
    }
}

// The largest change gets the full colour, unless even that is small beside the total.
static void scale_changes(TtGraphModel *model, const TtComparison *comparison) {
    double full = fmax(comparison->total.before, comparison->total.after) / 10;
    for (guint i = 0; i < model->nodes->len; i++)
        full = fmax(full, fabs(tt_graph_model_node(model, i)->heat));
    for (guint i = 0; full > 0 && i < model->nodes->len; i++)
        tt_graph_model_node(model, i)->heat /= full;
}

void tt_graph_model_build(TtGraphModel *model, const TtGraphInput *source) {
    model->differential = source->comparison != NULL;
    for (guint i = 0; i < model->pruned->nodes->len; i++) {
        const TtPrunedNode *node = &g_array_index(model->pruned->nodes, TtPrunedNode, i);
        if (node->kind == TT_PRUNED_FUNCTION)
            add_function(model, source, node->function);
        else if (node->kind == TT_PRUNED_START)
            add_start(model);
        else
            add_placeholder(model, node);
    }
    add_edges(model, source);
    if (source->comparison) {
        add_vanished(model, source);
        scale_changes(model, source->comparison);
    }
}
