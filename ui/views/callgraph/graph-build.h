// Turns a pruned call graph into a model, plain or differential. For a worker thread.
#pragma once

#include "data/analysis/compare/compare.h"
#include "ui/views/callgraph/graph-model.h"

typedef struct {
    const TtCosts *costs;
    const TtComparison *comparison; // NULL for a plain graph. The model is of its later session.
    const char *search;
    gboolean by_func_time; // What the colours show; otherwise tree time.
} TtGraphInput;

// Adds the nodes and edges of `model->pruned`.
void tt_graph_model_build(TtGraphModel *model, const TtGraphInput *source);
