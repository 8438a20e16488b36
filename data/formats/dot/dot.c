#include "data/formats/dot/dot.h"

#include "data/demangle/short-names.h"
#include "data/formats/common/codecs.h"
#include "data/formats/common/export-notes.h"
#include "data/formats/common/picture.h"
#include "data/formats/io/plain-locale.h"
#include "data/model/events.h"
#include "data/presentation/units.h"

#include <glib/gi18n.h>

// dot takes about a second for a graph of this size, and refuses a string of 16 kB.
enum { MAX_NODES = 150, MAX_EDGES = 400, MAX_LABEL = 60, MAX_TOOLTIP = 1000 };

// Within quotes dot still reads backslashes, and HTML's entities.
static void put_text(FILE *out, const char *text, glong max_characters) {
    g_autofree char *safe = tt_picture_text(text, max_characters);
    for (const char *at = safe; *at; at++) {
        if (*at == '"' || *at == '\\')
            putc('\\', out);
        if (*at == '&')
            fputs("&amp;", out);
        else
            putc(*at, out);
    }
}

static void put_line(FILE *out, const char *before, char *owned_text) {
    fputs(before, out);
    put_text(out, owned_text, MAX_LABEL);
    g_free(owned_text);
}

static double share_of(const TtSession *session, gint64 time) {
    return session->total > 0 ? CLAMP((double)time / (double)session->total, 0, 1) : 0;
}

static void put_function(FILE *out, const TtSession *session, const TtCosts *costs, TtId id) {
    const TtFunction *function = tt_session_function(session, id);
    put_line(out, "label=\"", tt_short_name(function->name));
    put_line(out, function->tree == TT_UNKNOWN ? "\\ntree ≈" : "\\ntree ",
             tt_picture_time(session, tt_session_shown_time(session, id, costs->trees[id]),
                             session->total));
    put_line(out, "\\nfunc ",
             tt_picture_time(session, tt_session_shown_time(session, id, function->func),
                             session->total));
    if (tt_event_shows_waiting(session) && function->waiting_tree > 0)
        put_line(out, "\\nwaiting ", tt_units_waiting(session, function->waiting_tree));
    if (function->calls != TT_UNKNOWN)
        fprintf(out, "\\n%" G_GINT64_FORMAT "×", function->calls);
    fputs("\", tooltip=\"", out);
    put_text(out, function->name, MAX_TOOLTIP);
    // From a pale yellow to a red on which black can still be read.
    double heat = sqrt(share_of(session, function->func));
    fprintf(out, "\", fillcolor=\"#ff%02x%02x\"", (guint)(248 - 138 * heat),
            (guint)(225 - 145 * heat));
}

static void put_edge(FILE *out, const TtSession *session, const TtCosts *costs,
                     const TtPrunedEdge *edge) {
    fprintf(out, "  n%u -> n%u [penwidth=%.1f", edge->from, edge->to,
            1 + 4 * share_of(session, edge->time));
    if (edge->calls != TT_UNKNOWN)
        fprintf(out, ", label=\" %" G_GINT64_FORMAT "×", edge->calls);
    else
        put_line(out, ", label=\" ", tt_picture_time(session, edge->time, 0));
    fputs(edge->edge == TT_NO_ID            ? "\", style=dashed];\n"
          : costs->indirect[edge->edge] > 0 ? "\", style=dotted];\n"
                                            : "\"];\n",
          out);
}

void tt_dot_write_graph(const TtSession *session, const TtCosts *costs, const TtPruned *graph,
                        const TtWriteOptions *options, FILE *out) {
    TT_PLAIN_LOCALE(TRUE);
    g_autofree char *title = tt_write_title(session, options);
    fputs("digraph calls {\n  graph [fontname=\"sans-serif\", labelloc=t, label=\"", out);
    put_text(out, title, MAX_LABEL);
    if (session->info.has_waiting)
        put_line(out, "\\n", tt_units_total(session));
    fputs(graph->estimated ? "\\nWidths of arrows are estimated from call counts.\"];\n" : "\"];\n",
          out);
    fputs("  node [shape=box, style=\"filled,rounded\", fontname=\"sans-serif\", fontsize=11];\n"
          "  edge [fontname=\"sans-serif\", fontsize=10, color=\"#555555\"];\n",
          out);
    for (guint i = 0; i < graph->nodes->len; i++) {
        const TtPrunedNode *node = &g_array_index(graph->nodes, TtPrunedNode, i);
        fprintf(out, "  n%u [", i);
        if (node->kind == TT_PRUNED_FUNCTION)
            put_function(out, session, costs, node->function);
        else
            fprintf(out, "label=\"%u more\", style=\"dashed,rounded\"", node->hidden);
        fputs("];\n", out);
    }
    for (guint i = 0; i < graph->edges->len; i++)
        put_edge(out, session, costs, &g_array_index(graph->edges, TtPrunedEdge, i));
    fputs("}\n", out);
}

gboolean tt_dot_write(const TtSession *session, FILE *out, const TtWriteOptions *options,
                      GError **error) {
    TtPruneOptions whole = {.centre = TT_NO_ID,
                            .callee_depth = TT_PRUNE_ANY_DEPTH,
                            .max_nodes = MAX_NODES,
                            .max_edges = MAX_EDGES};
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
