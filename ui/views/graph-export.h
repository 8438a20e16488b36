// Saves the call graph as it is on view.
#pragma once

#include "ui/view.h"
#include "ui/views/scene.h"

// Asks where to, then writes on a worker. `format` is "svg", "png" or "dot".
void tt_graph_export(TtView *view, const TtScene *scene, const char *format);
