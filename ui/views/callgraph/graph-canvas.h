// Shows a model, with pan, zoom, a minimap and a keyboard cursor. The items of its signals are
// nodes.
#pragma once

#include "ui/canvas/canvas.h"
#include "ui/views/callgraph/graph-model.h"

typedef enum {
    TT_FRAMING_AFRESH,   // Another profile: forget the zoom.
    TT_FRAMING_RECENTRE, // Another part of it: bring the centre into view.
    TT_FRAMING_HOLD,     // The same part: what the user is looking at stays where it is.
} TtFraming;

#define TT_TYPE_GRAPH_CANVAS (tt_graph_canvas_get_type())
G_DECLARE_FINAL_TYPE(TtGraphCanvas, tt_graph_canvas, TT, GRAPH_CANVAS, TtCanvas)

void tt_graph_canvas_set_model(TtGraphCanvas *self, const TtGraphModel *model, TtFraming framing);

// NULL before the first.
const TtGraphModel *tt_graph_canvas_get_model(TtGraphCanvas *self);

// Marks a node, or none for TT_NO_ID. Pans to it if need be.
void tt_graph_canvas_select(TtGraphCanvas *self, guint node);

void tt_graph_canvas_fit(TtGraphCanvas *self);
