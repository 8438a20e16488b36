// Writes a pruned call graph in Graphviz's DOT language.
#pragma once

#include "data/analysis/callgraph/prune.h"
#include "data/formats/io/format.h"

// `costs` and `graph` must be of `session`. To write a file atomically, see output.h.
void tt_dot_write_graph(const TtSession *session, const TtCosts *costs, const TtPruned *graph,
                        const TtWriteOptions *options, FILE *out);
