// Shows a scene, with pan, zoom, a minimap and a keyboard cursor. The items of its signals are
// nodes.
#pragma once

#include "ui/views/canvas.h"
#include "ui/views/scene.h"

typedef enum {
    TT_FRAMING_AFRESH,   // Another profile: forget the zoom.
    TT_FRAMING_RECENTRE, // Another part of it: bring the centre into view.
    TT_FRAMING_HOLD,     // The same part: what the user is looking at stays where it is.
} TtFraming;

#define TT_TYPE_GRAPH_CANVAS (tt_graph_canvas_get_type())
G_DECLARE_FINAL_TYPE(TtGraphCanvas, tt_graph_canvas, TT, GRAPH_CANVAS, TtCanvas)

void tt_graph_canvas_set_scene(TtGraphCanvas *self, const TtScene *scene, TtFraming framing);

// NULL before the first.
const TtScene *tt_graph_canvas_get_scene(TtGraphCanvas *self);

// Marks a node, or none for TT_NO_ID. Pans to it if need be.
void tt_graph_canvas_select(TtGraphCanvas *self, guint node);

void tt_graph_canvas_fit(TtGraphCanvas *self);
