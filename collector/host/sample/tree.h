// Sums stacks into a tree of call paths whose size does not grow with the depth of recursion.
#pragma once

#include "collector/host/sample/stacks/symbolizer.h"

typedef struct TtTree TtTree;

TtTree *tt_tree_new(const TtSymbolizer *symbolizer, guint max_paths);
void tt_tree_free(TtTree *tree);

// `frames` is as from tt_call_path_new(), and `thread` is a row of the session.
void tt_tree_add(TtTree *tree, TtId thread, const GArray *frames, gint64 running, gint64 waiting);

// Adds the nodes, links and call sites, with their functions. The sites have 0 calls.
void tt_tree_build(const TtTree *tree, TtBuilder *builder);
