// Measures and paints a model, on screen and into image files.
#pragma once

#include "ui/canvas/palette.h"
#include "ui/views/callgraph/graph-model.h"

enum { TT_GRAPH_PADDING = 11 };

typedef struct {
    guint selected, cursor, hovered; // Nodes, or TT_NO_ID.
    const TtPoint *shifts;           // For each node, how far it has yet to glide; or NULL.
    double fade;                     // From 0 to 1: how faint the edges are while nodes glide.
} TtGraphHighlights;

// Sets the size of every box so that its text fits.
void tt_graph_model_measure(TtGraphModel *model);

// Paints what lies within the clip, in the model's coordinates.
void tt_graph_model_paint(const TtGraphModel *model, cairo_t *cr, const TtPalette *palette,
                          const TtGraphHighlights *marks);

// Paints the shapes alone, for a map.
void tt_graph_model_sketch(const TtGraphModel *model, cairo_t *cr, const TtPalette *palette,
                           guint selected);

// The model as a file's content. For a worker thread.
GBytes *tt_graph_model_to_svg(const TtGraphModel *model, GError **error);
GBytes *tt_graph_model_to_png(const TtGraphModel *model, GError **error);
