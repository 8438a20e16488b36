#include "ui/views/scene-layout.h"

#include "ui/views/scene-paint.h"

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
static guint topmost_caller(const TtScene *scene) {
    g_autofree guint8 *visited = g_new0(guint8, scene->nodes->len + 1);
    for (guint at = 0;;) {
        const TtSceneEdge *heaviest = NULL;
        visited[at] = TRUE;
        for (guint i = 0; i < scene->edges->len; i++) {
            const TtSceneEdge *edge = tt_scene_edge(scene, i);
            if (edge->to == at && !visited[edge->from] &&
                (!heaviest || edge->weight > heaviest->weight))
                heaviest = edge;
        }
        if (!heaviest)
            return at;
        at = heaviest->from;
    }
}

static char *describe(const TtScene *scene) {
    GString *text = g_string_new("digraph {\nnode [shape=box fixedsize=true label=\"\"]\n");
    g_string_append(text, scene->sideways ? "rankdir=LR nodesep=0.16 ranksep=0.2\n"
                                          : "nodesep=0.2 ranksep=0.3\n");
    if (scene->edges->len > MANY_EDGES)
        g_string_append(text, "mclimit=0.2 nslimit=2 nslimit1=2 searchsize=10\n");
    // dot opens cycles going down from the node that it meets first, so callers stay above.
    if (scene->nodes->len > 0)
        g_string_append_printf(text, "%u\n", topmost_caller(scene));
    for (guint i = 0; i < scene->nodes->len; i++) {
        g_string_append_printf(text, "%u [", i);
        append_inches(text, "width", tt_scene_node(scene, i)->box.width);
        append_inches(text, "height", tt_scene_node(scene, i)->box.height);
        g_string_append(text, "]\n");
    }
    for (guint i = 0; i < scene->edges->len; i++) {
        const TtSceneEdge *edge = tt_scene_edge(scene, i);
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

static TtPoint read_point(const TtScene *scene, char **words) {
    return (TtPoint){g_ascii_strtod(words[0], NULL) * INCH,
                     scene->size.y - g_ascii_strtod(words[1], NULL) * INCH};
}

static void centre_box(TtBox *box, TtPoint centre) {
    box->x = round(centre.x - box->width / 2);
    box->y = round(centre.y - box->height / 2);
}

static guint read_index(const char *word) {
    return (guint)g_ascii_strtoull(word, NULL, 10);
}

static TtSceneEdge *find_edge(const TtScene *scene, guint from, guint to) {
    for (guint i = 0; i < scene->edges->len; i++)
        if (tt_scene_edge(scene, i)->from == from && tt_scene_edge(scene, i)->to == to)
            return tt_scene_edge(scene, i);
    return NULL;
}

// edge TAIL HEAD N X1 Y1 … XN YN [LABEL X Y] STYLE COLOUR
static void read_edge(TtScene *scene, char **words, guint count) {
    TtSceneEdge *edge = find_edge(scene, read_index(words[1]), read_index(words[2]));
    guint points = read_index(words[3]);
    if (!edge || edge->curve || points < 4 || points > (count - 6) / 2)
        return;
    edge->curve = g_array_sized_new(FALSE, FALSE, sizeof(TtPoint), points);
    for (guint i = 0; i < points; i++) {
        TtPoint point = read_point(scene, words + 4 + 2 * i);
        g_array_append_val(edge->curve, point);
    }
    if (edge->label)
        centre_box(&edge->label_box, read_point(scene, words + count - 4));
}

static void read_line(TtScene *scene, const char *line) {
    g_auto(GStrv) words = g_strsplit(line, " ", -1);
    guint count = g_strv_length(words);
    if (count < 4)
        return;
    if (g_str_equal(words[0], "graph"))
        scene->size =
            (TtPoint){g_ascii_strtod(words[2], NULL) * INCH, g_ascii_strtod(words[3], NULL) * INCH};
    else if (g_str_equal(words[0], "node") && read_index(words[1]) < scene->nodes->len)
        centre_box(&tt_scene_node(scene, read_index(words[1]))->box, read_point(scene, words + 2));
    else if (g_str_equal(words[0], "edge") && count >= 6)
        read_edge(scene, words, count);
}

// dot leaves out an edge that it could not route; a call must not go missing for that.
static void route_straight(const TtScene *scene, TtSceneEdge *edge) {
    TtPoint from = tt_box_centre(tt_scene_node(scene, edge->from)->box);
    TtPoint to = tt_box_centre(tt_scene_node(scene, edge->to)->box);
    edge->curve = g_array_new(FALSE, FALSE, sizeof(TtPoint));
    g_array_append_vals(edge->curve, (TtPoint[]){from, from, to, to}, 4);
    centre_box(&edge->label_box, (TtPoint){(from.x + to.x) / 2, (from.y + to.y) / 2});
}

gboolean tt_scene_lay_out(TtScene *scene, GCancellable *cancellable, GError **error) {
    tt_scene_measure(scene);
    g_autofree char *input = describe(scene);
    g_autofree char *output = run_dot(input, cancellable, error);
    if (!output)
        return FALSE;
    g_auto(GStrv) lines = g_strsplit(output, "\n", -1);
    for (char **line = lines; *line; line++)
        read_line(scene, *line);
    for (guint i = 0; i < scene->edges->len; i++)
        if (!tt_scene_edge(scene, i)->curve)
            route_straight(scene, tt_scene_edge(scene, i));
    return TRUE;
}

gboolean tt_scene_keep_places(TtScene *scene, const TtScene *earlier) {
    // The first scene of a run serves all later ones, so that a function which hovers about a
    // threshold finds its place still free.
    const TtScene *plan = earlier->plan ? earlier->plan : earlier;
    if (plan->sideways != scene->sideways || !pango_font_description_equal(plan->font, scene->font))
        return FALSE;
    tt_scene_measure(scene);
    g_autofree guint *places = g_new(guint, scene->nodes->len);
    for (guint i = 0; i < scene->nodes->len; i++) {
        const TtSceneNode *node = tt_scene_node(scene, i);
        places[i] = tt_scene_find(plan, node->key);
        if (places[i] == TT_NO_ID ||
            node->box.width > tt_scene_node(plan, places[i])->box.width + TT_SCENE_PADDING ||
            node->box.height > tt_scene_node(plan, places[i])->box.height)
            return FALSE;
    }
    g_autoptr(GPtrArray) routes = g_ptr_array_new();
    for (guint i = 0; i < scene->edges->len; i++) {
        const TtSceneEdge *edge = tt_scene_edge(scene, i);
        TtSceneEdge *route = find_edge(plan, places[edge->from], places[edge->to]);
        if (!route || (edge->label && !route->label))
            return FALSE;
        g_ptr_array_add(routes, route);
    }
    for (guint i = 0; i < scene->nodes->len; i++)
        tt_scene_node(scene, i)->box = tt_scene_node(plan, places[i])->box;
    for (guint i = 0; i < routes->len; i++) {
        const TtSceneEdge *route = routes->pdata[i];
        tt_scene_edge(scene, i)->curve = g_array_ref(route->curve);
        tt_scene_edge(scene, i)->label_box = route->label_box;
    }
    scene->size = plan->size;
    scene->plan = tt_scene_ref(plan);
    return TRUE;
}
