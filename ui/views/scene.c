#include "ui/views/scene.h"

#include <math.h>

static void clear_node(gpointer data) {
    TtSceneNode *node = data;
    g_free(node->key);
    g_free(node->title);
    g_free(node->figures);
    g_free(node->details);
}

static void clear_edge(gpointer data) {
    TtSceneEdge *edge = data;
    g_free(edge->label);
    g_free(edge->details);
    g_clear_pointer(&edge->curve, g_array_unref);
}

TtScene *tt_scene_new(const TtSession *session, const PangoFontDescription *font) {
    TtScene *scene = g_atomic_rc_box_new0(TtScene);
    scene->session = tt_session_ref(session);
    scene->nodes = g_array_new(FALSE, TRUE, sizeof(TtSceneNode));
    scene->edges = g_array_new(FALSE, TRUE, sizeof(TtSceneEdge));
    g_array_set_clear_func(scene->nodes, clear_node);
    g_array_set_clear_func(scene->edges, clear_edge);
    scene->centre = TT_NO_ID;
    scene->font = pango_font_description_copy(font);
    return scene;
}

TtScene *tt_scene_ref(const TtScene *scene) {
    return g_atomic_rc_box_acquire((TtScene *)scene);
}

static void clear_scene(gpointer data) {
    TtScene *scene = data;
    g_clear_pointer(&scene->session, tt_session_unref);
    g_clear_pointer(&scene->pruned, tt_pruned_free);
    g_array_unref(scene->nodes);
    g_array_unref(scene->edges);
    pango_font_description_free(scene->font);
    g_clear_pointer(&scene->plan, tt_scene_unref);
}

void tt_scene_unref(TtScene *scene) {
    g_atomic_rc_box_release_full(scene, clear_scene);
}

guint tt_scene_find(const TtScene *scene, const char *key) {
    for (guint i = 0; i < scene->nodes->len; i++)
        if (g_str_equal(tt_scene_node(scene, i)->key, key))
            return i;
    return TT_NO_ID;
}

guint tt_scene_find_function(const TtScene *scene, TtId function) {
    for (guint i = 0; function != TT_NO_ID && i < scene->nodes->len; i++) {
        const TtSceneNode *node = tt_scene_node(scene, i);
        if (node->kind == TT_PRUNED_FUNCTION && node->function == function)
            return i;
    }
    return TT_NO_ID;
}

guint tt_scene_node_at(const TtScene *scene, TtPoint point) {
    for (guint i = 0; i < scene->nodes->len; i++)
        if (tt_box_contains(tt_scene_node(scene, i)->box, point.x, point.y))
            return i;
    return TT_NO_ID;
}

guint tt_scene_label_at(const TtScene *scene, TtPoint point) {
    for (guint i = 0; i < scene->edges->len; i++) {
        const TtSceneEdge *edge = tt_scene_edge(scene, i);
        if (edge->label && tt_box_contains(tt_box_grow(edge->label_box, 4), point.x, point.y))
            return i;
    }
    return TT_NO_ID;
}

// How far `to` lies from `from`: x along `direction` and y across it.
static TtPoint offset(const TtScene *scene, guint from, guint to, TtPoint direction) {
    TtPoint a = tt_box_centre(tt_scene_node(scene, from)->box);
    TtPoint b = tt_box_centre(tt_scene_node(scene, to)->box);
    double x = b.x - a.x, y = b.y - a.y;
    return (TtPoint){x * direction.x + y * direction.y, fabs(x * direction.y - y * direction.x)};
}

static guint heaviest_neighbour(const TtScene *scene, guint from, TtPoint direction) {
    guint best = TT_NO_ID;
    double most = -1;
    for (guint i = 0; i < scene->edges->len; i++) {
        const TtSceneEdge *edge = tt_scene_edge(scene, i);
        guint other = edge->from == from ? edge->to : edge->from;
        if ((edge->from == from || edge->to == from) && edge->weight > most &&
            offset(scene, from, other, direction).x > 1) {
            best = other;
            most = edge->weight;
        }
    }
    return best;
}

guint tt_scene_walk(const TtScene *scene, guint from, TtPoint direction) {
    gboolean along_calls = scene->sideways ? direction.x != 0 : direction.y != 0;
    guint best = along_calls ? heaviest_neighbour(scene, from, direction) : TT_NO_ID;
    if (best != TT_NO_ID)
        return best;
    double least = INFINITY;
    for (guint i = 0; i < scene->nodes->len; i++) {
        TtPoint away = offset(scene, from, i, direction);
        // Across the calls, a row is finished before another is tried.
        double cost = away.x + away.y * (along_calls ? 1 : 1000);
        if (away.x > 1 && cost < least) {
            best = i;
            least = cost;
        }
    }
    return best;
}
