// Saves the call graph as it is on view.
#pragma once

#include "ui/state.h"
#include "ui/views/scene.h"

// Asks where to, then writes on a worker. `format` is "svg", "png" or "dot".
void tt_graph_export(GtkWidget *parent, TtState *state, const TtScene *scene, const char *format);
