// Places a model's boxes and arrows with Graphviz. Both functions are for a worker thread.
#pragma once

#include "ui/views/callgraph/graph-model.h"

// Runs `dot`, and kills it when cancelled. It is given sizes only, never names.
gboolean tt_graph_model_lay_out(TtGraphModel *model, GCancellable *cancellable, GError **error);

// Takes the places of an earlier model, if that has one for everything; so a live graph stays
// still while only its figures change.
gboolean tt_graph_model_keep_places(TtGraphModel *model, const TtGraphModel *earlier);
