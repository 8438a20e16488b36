// Saves the call graph as it is on view.
#pragma once

#include "ui/views/callgraph/graph-model.h"
#include "ui/widgets/view.h"

// Asks where to, then writes on a worker. `format` is "svg", "png" or "dot".
void tt_graph_export(TtView *view, const TtGraphModel *model, const char *format);
