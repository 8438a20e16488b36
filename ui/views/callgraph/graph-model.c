#include "ui/views/callgraph/graph-model.h"

#include <math.h>

static void clear_node(gpointer data) {
    TtGraphNode *node = data;
    g_free(node->key);
    g_free(node->title);
    g_free(node->figures);
    g_free(node->details);
}

static void clear_edge(gpointer data) {
    TtGraphEdge *edge = data;
    g_free(edge->label);
    g_free(edge->details);
    g_clear_pointer(&edge->curve, g_array_unref);
}

TtGraphModel *tt_graph_model_new(const TtSession *session, const PangoFontDescription *font) {
    TtGraphModel *model = g_atomic_rc_box_new0(TtGraphModel);
    model->session = tt_session_ref(session);
    model->nodes = g_array_new(FALSE, TRUE, sizeof(TtGraphNode));
    model->edges = g_array_new(FALSE, TRUE, sizeof(TtGraphEdge));
    g_array_set_clear_func(model->nodes, clear_node);
    g_array_set_clear_func(model->edges, clear_edge);
    model->centre = TT_NO_ID;
    model->font = pango_font_description_copy(font);
    return model;
}

TtGraphModel *tt_graph_model_ref(const TtGraphModel *model) {
    return g_atomic_rc_box_acquire((TtGraphModel *)model);
}

static void clear_model(gpointer data) {
    TtGraphModel *model = data;
    g_clear_pointer(&model->session, tt_session_unref);
    g_clear_pointer(&model->pruned, tt_pruned_free);
    g_array_unref(model->nodes);
    g_array_unref(model->edges);
    pango_font_description_free(model->font);
    g_clear_pointer(&model->plan, tt_graph_model_unref);
}

void tt_graph_model_unref(TtGraphModel *model) {
    g_atomic_rc_box_release_full(model, clear_model);
}

double tt_graph_model_fitting_scale(const TtGraphModel *model, TtPoint room) {
    return fmin(1, fmin(fmax(room.x - 2 * TT_GRAPH_MARGIN, 1) / fmax(model->size.x, 1),
                        fmax(room.y - 2 * TT_GRAPH_MARGIN, 1) / fmax(model->size.y, 1)));
}

guint tt_graph_model_find(const TtGraphModel *model, const char *key) {
    for (guint i = 0; i < model->nodes->len; i++)
        if (g_str_equal(tt_graph_model_node(model, i)->key, key))
            return i;
    return TT_NO_ID;
}

guint tt_graph_model_find_function(const TtGraphModel *model, TtId function) {
    for (guint i = 0; function != TT_NO_ID && i < model->nodes->len; i++) {
        const TtGraphNode *node = tt_graph_model_node(model, i);
        if (node->kind == TT_PRUNED_FUNCTION && node->function == function)
            return i;
    }
    return TT_NO_ID;
}

guint tt_graph_model_node_at(const TtGraphModel *model, TtPoint point) {
    for (guint i = 0; i < model->nodes->len; i++)
        if (tt_box_contains(tt_graph_model_node(model, i)->box, point.x, point.y))
            return i;
    return TT_NO_ID;
}

guint tt_graph_model_label_at(const TtGraphModel *model, TtPoint point) {
    for (guint i = 0; i < model->edges->len; i++) {
        const TtGraphEdge *edge = tt_graph_model_edge(model, i);
        if (edge->label && tt_box_contains(tt_box_grow(edge->label_box, 4), point.x, point.y))
            return i;
    }
    return TT_NO_ID;
}

// How far `to` lies from `from`: x along `direction` and y across it.
static TtPoint offset(const TtGraphModel *model, guint from, guint to, TtPoint direction) {
    TtPoint a = tt_box_centre(tt_graph_model_node(model, from)->box);
    TtPoint b = tt_box_centre(tt_graph_model_node(model, to)->box);
    double x = b.x - a.x, y = b.y - a.y;
    return (TtPoint){x * direction.x + y * direction.y, fabs(x * direction.y - y * direction.x)};
}

static guint heaviest_neighbour(const TtGraphModel *model, guint from, TtPoint direction) {
    guint best = TT_NO_ID;
    double most = -1;
    for (guint i = 0; i < model->edges->len; i++) {
        const TtGraphEdge *edge = tt_graph_model_edge(model, i);
        guint other = edge->from == from ? edge->to : edge->from;
        if ((edge->from == from || edge->to == from) && edge->weight > most &&
            offset(model, from, other, direction).x > 1) {
            best = other;
            most = edge->weight;
        }
    }
    return best;
}

guint tt_graph_model_walk(const TtGraphModel *model, guint from, TtPoint direction) {
    gboolean along_calls = model->sideways ? direction.x != 0 : direction.y != 0;
    guint best = along_calls ? heaviest_neighbour(model, from, direction) : TT_NO_ID;
    if (best != TT_NO_ID)
        return best;
    double least = INFINITY;
    for (guint i = 0; i < model->nodes->len; i++) {
        TtPoint away = offset(model, from, i, direction);
        // Across the calls, a row is finished before another is tried.
        double cost = away.x + away.y * (along_calls ? 1 : 1000);
        if (away.x > 1 && cost < least) {
            best = i;
            least = cost;
        }
    }
    return best;
}
