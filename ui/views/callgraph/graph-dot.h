// Writes a differential model in Graphviz's DOT language, with the words and colours on view.
#pragma once

#include "ui/views/callgraph/graph-model.h"

#include <stdio.h>

void tt_graph_model_write_dot(const TtGraphModel *model, FILE *out);
