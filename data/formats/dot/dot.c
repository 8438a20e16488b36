#include "data/formats/dot/dot.h"

#include "data/formats/common/codecs.h"
#include "data/formats/common/export-notes.h"
#include "data/formats/common/picture.h"
#include "data/formats/dot/writer.h"
#include "data/formats/io/plain-locale.h"
#include "data/model/events.h"
#include "data/presentation/labels.h"
#include "data/presentation/units.h"

#include <glib/gi18n.h>

// dot takes about a second for a graph of this size.
enum { MAX_NODES = 150, MAX_EDGES = 400, MAX_LABEL = 60, MAX_TOOLTIP = 1000 };

enum { EDGE_COLOUR = 0x555555 };

static void append_line(GString *label, const char *before, char *owned_text) {
    g_autofree char *line = tt_picture_text(owned_text, MAX_LABEL);
    g_string_append_printf(label, "%s%s", before, line);
    g_free(owned_text);
}

static double share_of(const TtSession *session, gint64 time) {
    return session->total > 0 ? CLAMP((double)time / (double)session->total, 0, 1) : 0;
}

static void put_function(FILE *out, const TtSession *session, const TtCosts *costs, guint node,
                         TtId id) {
    const TtFunction *function = tt_session_function(session, id);
    g_autoptr(GString) label = g_string_new(NULL);
    append_line(label, "",
                tt_labels_fit(tt_labels_of(session), id,
                              &(TtLabelSpace){TT_LABEL_BRIEF, .room = MAX_LABEL}));
    append_line(label, function->tree == TT_UNKNOWN ? "\ntree ≈" : "\ntree ",
                tt_picture_time(session, tt_session_shown_time(session, id, costs->trees[id]),
                                session->total));
    append_line(label, "\nfunc ",
                tt_picture_time(session, tt_session_shown_time(session, id, function->func),
                                session->total));
    if (tt_event_shows_waiting(session) && function->waiting_tree > 0)
        append_line(label, "\nwaiting ", tt_units_waiting(session, function->waiting_tree));
    if (function->calls != TT_UNKNOWN)
        g_string_append_printf(label, "\n%" G_GINT64_FORMAT "×", function->calls);
    g_autofree char *tooltip = tt_picture_text(function->name, MAX_TOOLTIP);
    // From a pale yellow to a red on which black can still be read.
    double heat = sqrt(share_of(session, function->func));
    guint32 fill = 0xFF0000 | (guint)(248 - 138 * heat) << 8 | (guint)(225 - 145 * heat);
    tt_dot_node(out, node, &(TtDotNode){label->str, tooltip, .fill = fill});
}

static void put_edge(FILE *out, const TtSession *session, const TtCosts *costs,
                     const TtPrunedEdge *edge) {
    g_autoptr(GString) label = g_string_new(NULL);
    if (edge->calls != TT_UNKNOWN)
        g_string_printf(label, " %" G_GINT64_FORMAT "×", edge->calls);
    else
        append_line(label, " ", tt_picture_time(session, edge->time, 0));
    if (edge->skipped)
        g_string_append_printf(label, "\n via %u more", edge->skipped);
    TtDotStroke stroke = edge->edge == TT_NO_ID            ? TT_DOT_DASHED
                         : costs->indirect[edge->edge] > 0 ? TT_DOT_DOTTED
                                                           : TT_DOT_SOLID;
    tt_dot_edge(out, &(TtDotEdge){edge->from, edge->to, label->str, share_of(session, edge->time),
                                  EDGE_COLOUR, stroke});
}

void tt_dot_write_graph(const TtSession *session, const TtCosts *costs, const TtPruned *graph,
                        const TtWriteOptions *options, FILE *out) {
    TT_PLAIN_LOCALE(TRUE);
    g_autoptr(GString) title = g_string_new(NULL);
    append_line(title, "", tt_write_title(session, options));
    if (session->info.has_waiting)
        append_line(title, "\n", tt_units_total(session));
    if (graph->estimated)
        g_string_append(title, "\nWidths of arrows are estimated from call counts.");
    tt_dot_begin(out, "calls", title->str, FALSE);
    for (guint i = 0; i < graph->nodes->len; i++) {
        const TtPrunedNode *node = &g_array_index(graph->nodes, TtPrunedNode, i);
        if (node->kind == TT_PRUNED_FUNCTION) {
            put_function(out, session, costs, i, node->function);
            continue;
        }
        g_autofree char *label = node->kind == TT_PRUNED_START
                                     ? g_strdup("start")
                                     : g_strdup_printf("%u more", node->hidden);
        tt_dot_node(out, i, &(TtDotNode){label, .unfilled = TRUE, .dashed = TRUE});
    }
    for (guint i = 0; i < graph->edges->len; i++)
        put_edge(out, session, costs, &g_array_index(graph->edges, TtPrunedEdge, i));
    tt_dot_end(out);
}

gboolean tt_dot_write(const TtSession *session, FILE *out, const TtWriteOptions *options,
                      GError **error) {
    TtPruneOptions whole = {.centre = TT_NO_ID, .max_nodes = MAX_NODES, .max_edges = MAX_EDGES};
    g_autoptr(TtCosts) costs = tt_costs_new(session, options->cancellable, error);
    g_autoptr(TtPruned) graph =
        costs ? tt_prune(session, costs, &whole, options->cancellable, error) : NULL;
    if (!graph)
        return FALSE;
    tt_dot_write_graph(session, costs, graph, options, out);
    if (graph->hidden_functions > 0 || graph->hidden_edges > 0)
        tt_write_note(options,
                      _("To keep the graph readable, its lightest parts are left out (functions: "
                        "%u, arrows: %u)."),
                      graph->hidden_functions, graph->hidden_edges);
    tt_note_left_out(session, TT_PART_CALLS, options);
    return TRUE;
}
