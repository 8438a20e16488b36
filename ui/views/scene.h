// A call graph as a picture: boxes, arrows and their text, with no figures left to work out.
#pragma once

#include "data/analysis/prune.h"
#include "ui/views/paint.h"

typedef struct {
    TtPrunedKind kind;
    TtId function; // In the scene's session; TT_NO_ID for one that has vanished.
    char *key;     // The same for the same thing in a later scene.
    char *title, *figures, *details;
    double heat; // A share of the total; in a differential scene, a change from -1 to 1.
    gboolean recursive, dashed;
    gboolean found; // By the search.
    TtBox box;
} TtSceneNode;

typedef struct {
    guint from, to; // No two edges have both in common.
    char *label, *details;
    double weight; // From 0 to 1.
    double change; // From -1 to 1, in a differential scene.
    gboolean dashed;
    GArray *curve; // TtPoint: a start, then three for each Bézier segment.
    TtBox label_box;
} TtSceneEdge;

// Immutable once it is laid out.
typedef struct TtScene TtScene;
struct TtScene {
    TtSession *session;
    TtPruned *pruned; // What it shows.
    GArray *nodes, *edges;
    guint centre; // The node of the selected function, or TT_NO_ID.
    gboolean differential, sideways;
    PangoFontDescription *font;
    TtPoint size;
    TtScene *plan; // The earlier scene whose places this one took, or NULL.
};

// `font` has an absolute size.
TtScene *tt_scene_new(const TtSession *session, const PangoFontDescription *font);
TtScene *tt_scene_ref(const TtScene *scene);
void tt_scene_unref(TtScene *scene);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TtScene, tt_scene_unref)

// These return an index, or TT_NO_ID.
guint tt_scene_find(const TtScene *scene, const char *key);
guint tt_scene_find_function(const TtScene *scene, TtId function);
guint tt_scene_node_at(const TtScene *scene, TtPoint point);
guint tt_scene_label_at(const TtScene *scene, TtPoint point);

// Where an arrow key leads from a node: along a call if one goes that way, otherwise to the
// nearest node. `direction` is a unit vector along an axis.
guint tt_scene_walk(const TtScene *scene, guint from, TtPoint direction);

static inline TtSceneNode *tt_scene_node(const TtScene *scene, guint index) {
    return &g_array_index(scene->nodes, TtSceneNode, index);
}

static inline TtSceneEdge *tt_scene_edge(const TtScene *scene, guint index) {
    return &g_array_index(scene->edges, TtSceneEdge, index);
}
