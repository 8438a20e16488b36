// A call graph as a picture: boxes, arrows and their text, with no figures left to work out.
#pragma once

#include "data/analysis/callgraph/prune.h"
#include "ui/canvas/paint.h"

enum { TT_GRAPH_MARGIN = 16 };

// A graph is shrunk unasked only as far as its names stay easy to read.
#define TT_GRAPH_READABLE_SCALE 0.75

typedef struct {
    TtPrunedKind kind;
    TtId function; // In the model's session; TT_NO_ID for one that has vanished.
    char *key;     // The same for the same thing in a later model.
    char *title, *figures, *details;
    double heat; // A share of the total; in a differential model, a change from -1 to 1.
    gboolean recursive, dashed;
    gboolean found; // By the search.
    TtBox box;
} TtGraphNode;

typedef struct {
    guint from, to; // No two edges have both in common.
    char *label, *details;
    double weight; // From 0 to 1.
    double change; // From -1 to 1, in a differential model.
    gboolean dashed;
    GArray *curve; // TtPoint: a start, then three for each Bézier segment.
    TtBox label_box;
} TtGraphEdge;

// Immutable once it is laid out.
typedef struct TtGraphModel TtGraphModel;
struct TtGraphModel {
    TtSession *session;
    TtPruned *pruned;                         // What it shows.
    guint budget, caller_depth, callee_depth; // What it was pruned with.
    gboolean whole; // Of the whole program: then its first node is the outermost.
    GArray *nodes, *edges;
    guint centre; // The node of the selected function, or TT_NO_ID.
    gboolean differential, sideways;
    PangoFontDescription *font;
    TtPoint size;
    TtGraphModel *plan; // The earlier model whose places this one took, or NULL.
};

// `font` has an absolute size.
TtGraphModel *tt_graph_model_new(const TtSession *session, const PangoFontDescription *font);
TtGraphModel *tt_graph_model_ref(const TtGraphModel *model);
void tt_graph_model_unref(TtGraphModel *model);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TtGraphModel, tt_graph_model_unref)

// The scale, of at most 1, at which all of it is in sight.
double tt_graph_model_fitting_scale(const TtGraphModel *model, TtPoint room);

// These return an index, or TT_NO_ID.
guint tt_graph_model_find(const TtGraphModel *model, const char *key);
guint tt_graph_model_find_function(const TtGraphModel *model, TtId function);
guint tt_graph_model_node_at(const TtGraphModel *model, TtPoint point);
guint tt_graph_model_label_at(const TtGraphModel *model, TtPoint point);

// Where an arrow key leads from a node: along a call if one goes that way, otherwise to the
// nearest node. `direction` is a unit vector along an axis.
guint tt_graph_model_walk(const TtGraphModel *model, guint from, TtPoint direction);

static inline TtGraphNode *tt_graph_model_node(const TtGraphModel *model, guint index) {
    return &g_array_index(model->nodes, TtGraphNode, index);
}

static inline TtGraphEdge *tt_graph_model_edge(const TtGraphModel *model, guint index) {
    return &g_array_index(model->edges, TtGraphEdge, index);
}
