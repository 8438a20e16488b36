// Makes the largest graph that is legible in the room there is. For a worker thread.
#pragma once

#include "ui/views/callgraph/graph-build.h"

// In the order of the choices of the setting "graph-direction".
typedef enum { TT_GRAPH_EITHER_WAY, TT_GRAPH_DOWNWARDS, TT_GRAPH_SIDEWAYS } TtGraphDirection;

typedef struct {
    const TtSession *session;
    TtGraphInput input;
    TtPruneOptions options; // `max_nodes` is the most to try.
    TtId selection;
    const PangoFontDescription *font;
    TtGraphDirection direction;
    TtPoint room;
    gboolean shrinks; // Functions are left out until the rest fit.
    // If not NULL, its number of functions and its direction are kept; and with `keeps_places`
    // its layout too, where that has a place for everything.
    const TtGraphModel *earlier;
    gboolean keeps_places;
} TtGraphRequest;

// A model that is laid out, or NULL.
TtGraphModel *tt_graph_fit(const TtGraphRequest *request, GCancellable *cancellable,
                           GError **error);
