#include "ui/views/callgraph/graph-layout.h"

#include "data/model/priority-queue.h"
#include "ui/views/callgraph/graph-paint.h"

#include <glib/gi18n.h>
#include <math.h>

// One pixel is one of dot's points, and it counts lengths in inches.
#define INCH 72.0

// Above this many edges, dot's searches for a better order and straighter lines are cut short.
enum { MANY_EDGES = 250 };

static void append_inches(GString *text, const char *attribute, double pixels) {
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    g_string_append_printf(text, "%s=%s ", attribute,
                           g_ascii_formatd(number, sizeof number, "%.3f", pixels / INCH));
}

// The top of the heaviest chain of callers above the first node.
static guint topmost_caller(const TtGraphModel *model) {
    g_autofree guint8 *visited = g_new0(guint8, model->nodes->len + 1);
    for (guint at = 0;;) {
        const TtGraphEdge *heaviest = NULL;
        visited[at] = TRUE;
        for (guint i = 0; i < model->edges->len; i++) {
            const TtGraphEdge *edge = tt_graph_model_edge(model, i);
            if (edge->to == at && !visited[edge->from] &&
                (!heaviest || edge->weight > heaviest->weight))
                heaviest = edge;
        }
        if (!heaviest)
            return at;
        at = heaviest->from;
    }
}

// This is no picture, as data/formats/dot/writer.h makes: dot gets only sizes, and never a name.
static char *describe(const TtGraphModel *model) {
    GString *text = g_string_new("digraph {\nnode [shape=box fixedsize=true label=\"\"]\n");
    g_string_append(text, model->sideways ? "rankdir=LR nodesep=0.12 ranksep=0.14\n"
                                          : "nodesep=0.16 ranksep=0.22\n");
    if (model->edges->len > MANY_EDGES)
        g_string_append(text, "mclimit=0.2 nslimit=2 nslimit1=2 searchsize=10\n");
    // dot opens cycles going down from the node that it meets first, so callers stay above.
    if (model->nodes->len > 0)
        g_string_append_printf(text, "%u\n", model->whole ? 0 : topmost_caller(model));
    for (guint i = 0; i < model->nodes->len; i++) {
        g_string_append_printf(text, "%u [", i);
        append_inches(text, "width", tt_graph_model_node(model, i)->box.width);
        append_inches(text, "height", tt_graph_model_node(model, i)->box.height);
        g_string_append(text, "]\n");
    }
    // The first function's callees stand in the order of their edges, and others start out so.
    g_string_append(text, model->nodes->len > 0 ? "0 [ordering=out]\n" : "");
    g_autoptr(GArray) order = tt_priority_queue_new();
    for (guint i = 0; i < model->edges->len; i++) {
        const TtGraphEdge *edge = tt_graph_model_edge(model, i);
        tt_priority_queue_push(order, edge->dashed ? -1 : edge->weight, i, 0);
    }
    for (TtWeightedId next; tt_priority_queue_pop(order, &next);) {
        const TtGraphEdge *edge = tt_graph_model_edge(model, next.id);
        g_string_append_printf(text, "%u -> %u [weight=%d", edge->from, edge->to,
                               1 + (int)(edge->weight * 20));
        if (edge->label)
            g_string_append_printf(text,
                                   " label=<<table border=\"0\" fixedsize=\"true\" width=\"%d\" "
                                   "height=\"%d\"><tr><td></td></tr></table>>",
                                   (int)edge->label_box.width, (int)edge->label_box.height);
        g_string_append(text, "]\n");
    }
    g_string_append(text, "}\n");
    return g_string_free(text, FALSE);
}

static char *run_dot(const char *input, GCancellable *cancellable, GError **error) {
    g_autoptr(GError) failure = NULL;
    g_autoptr(GSubprocess) dot =
        g_subprocess_new(G_SUBPROCESS_FLAGS_STDIN_PIPE | G_SUBPROCESS_FLAGS_STDOUT_PIPE |
                             G_SUBPROCESS_FLAGS_STDERR_PIPE,
                         &failure, "dot", "-Tplain", NULL);
    if (!dot) {
        if (g_error_matches(failure, G_SPAWN_ERROR, G_SPAWN_ERROR_NOENT))
            g_set_error_literal(error, failure->domain, failure->code,
                                _("The call graph is laid out by the program “dot”, which was not "
                                  "found. Install the package “graphviz”, then try again."));
        else
            g_propagate_error(error, g_steal_pointer(&failure));
        return NULL;
    }
    g_autofree char *output = NULL, *complaint = NULL;
    if (!g_subprocess_communicate_utf8(dot, input, cancellable, &output, &complaint, error)) {
        g_subprocess_force_exit(dot);
        return NULL;
    }
    // dot exits with an error when a single edge is hard to route, yet its layout is whole.
    if (!g_str_has_suffix(output, "stop\n")) {
        g_set_error(error, G_SPAWN_ERROR, G_SPAWN_ERROR_FAILED,
                    _("“dot” could not lay out the graph. Try showing fewer functions.\n%s"),
                    g_strstrip(complaint));
        return NULL;
    }
    return g_steal_pointer(&output);
}

static TtPoint read_point(const TtGraphModel *model, char **words) {
    return (TtPoint){g_ascii_strtod(words[0], NULL) * INCH,
                     model->size.y - g_ascii_strtod(words[1], NULL) * INCH};
}

static void centre_box(TtBox *box, TtPoint centre) {
    box->x = round(centre.x - box->width / 2);
    box->y = round(centre.y - box->height / 2);
}

static guint read_index(const char *word) {
    return (guint)g_ascii_strtoull(word, NULL, 10);
}

static TtGraphEdge *find_edge(const TtGraphModel *model, guint from, guint to) {
    for (guint i = 0; i < model->edges->len; i++)
        if (tt_graph_model_edge(model, i)->from == from && tt_graph_model_edge(model, i)->to == to)
            return tt_graph_model_edge(model, i);
    return NULL;
}

// edge TAIL HEAD N X1 Y1 … XN YN [LABEL X Y] STYLE COLOUR
static void read_edge(TtGraphModel *model, char **words, guint count) {
    TtGraphEdge *edge = find_edge(model, read_index(words[1]), read_index(words[2]));
    guint points = read_index(words[3]);
    if (!edge || edge->curve || points < 4 || points > (count - 6) / 2)
        return;
    edge->curve = g_array_sized_new(FALSE, FALSE, sizeof(TtPoint), points);
    for (guint i = 0; i < points; i++) {
        TtPoint point = read_point(model, words + 4 + 2 * i);
        g_array_append_val(edge->curve, point);
    }
    if (edge->label)
        centre_box(&edge->label_box, read_point(model, words + count - 4));
}

static void read_line(TtGraphModel *model, const char *line) {
    g_auto(GStrv) words = g_strsplit(line, " ", -1);
    guint count = g_strv_length(words);
    if (count < 4)
        return;
    if (g_str_equal(words[0], "graph"))
        model->size =
            (TtPoint){g_ascii_strtod(words[2], NULL) * INCH, g_ascii_strtod(words[3], NULL) * INCH};
    else if (g_str_equal(words[0], "node") && read_index(words[1]) < model->nodes->len)
        centre_box(&tt_graph_model_node(model, read_index(words[1]))->box,
                   read_point(model, words + 2));
    else if (g_str_equal(words[0], "edge") && count >= 6)
        read_edge(model, words, count);
}

// dot leaves out an edge that it could not route; a call must not go missing for that.
static void route_straight(const TtGraphModel *model, TtGraphEdge *edge) {
    TtPoint from = tt_box_centre(tt_graph_model_node(model, edge->from)->box);
    TtPoint to = tt_box_centre(tt_graph_model_node(model, edge->to)->box);
    edge->curve = g_array_new(FALSE, FALSE, sizeof(TtPoint));
    g_array_append_vals(edge->curve, (TtPoint[]){from, from, to, to}, 4);
    centre_box(&edge->label_box, (TtPoint){(from.x + to.x) / 2, (from.y + to.y) / 2});
}

gboolean tt_graph_model_lay_out(TtGraphModel *model, GCancellable *cancellable, GError **error) {
    tt_graph_model_measure(model);
    g_autofree char *input = describe(model);
    g_autofree char *output = run_dot(input, cancellable, error);
    if (!output)
        return FALSE;
    g_auto(GStrv) lines = g_strsplit(output, "\n", -1);
    for (char **line = lines; *line; line++)
        read_line(model, *line);
    for (guint i = 0; i < model->edges->len; i++)
        if (!tt_graph_model_edge(model, i)->curve)
            route_straight(model, tt_graph_model_edge(model, i));
    return TRUE;
}

gboolean tt_graph_model_keep_places(TtGraphModel *model, const TtGraphModel *earlier) {
    // The first model of a run serves all later ones, so that a function which hovers about a
    // threshold finds its place still free.
    const TtGraphModel *plan = earlier->plan ? earlier->plan : earlier;
    if (plan->sideways != model->sideways || !pango_font_description_equal(plan->font, model->font))
        return FALSE;
    tt_graph_model_measure(model);
    g_autofree guint *places = g_new(guint, model->nodes->len);
    for (guint i = 0; i < model->nodes->len; i++) {
        const TtGraphNode *node = tt_graph_model_node(model, i);
        places[i] = tt_graph_model_find(plan, node->key);
        if (places[i] == TT_NO_ID ||
            node->box.width > tt_graph_model_node(plan, places[i])->box.width + TT_GRAPH_PADDING ||
            node->box.height > tt_graph_model_node(plan, places[i])->box.height)
            return FALSE;
    }
    g_autoptr(GPtrArray) routes = g_ptr_array_new();
    for (guint i = 0; i < model->edges->len; i++) {
        const TtGraphEdge *edge = tt_graph_model_edge(model, i);
        TtGraphEdge *route = find_edge(plan, places[edge->from], places[edge->to]);
        if (!route || (edge->label && !route->label))
            return FALSE;
        g_ptr_array_add(routes, route);
    }
    for (guint i = 0; i < model->nodes->len; i++)
        tt_graph_model_node(model, i)->box = tt_graph_model_node(plan, places[i])->box;
    for (guint i = 0; i < routes->len; i++) {
        const TtGraphEdge *route = routes->pdata[i];
        tt_graph_model_edge(model, i)->curve = g_array_ref(route->curve);
        tt_graph_model_edge(model, i)->label_box = route->label_box;
    }
    model->size = plan->size;
    model->plan = tt_graph_model_ref(plan);
    return TRUE;
}
