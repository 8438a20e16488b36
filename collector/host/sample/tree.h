// Sums stacks into a tree of call paths whose size does not grow with the depth of recursion.
#pragma once

#include "collector/host/sample/address-space.h"

typedef struct TtTree TtTree;

TtTree *tt_tree_new(guint max_paths);
void tt_tree_free(TtTree *tree);

// Counts one sample. `frames` is as from tt_address_space_walk(), and `thread` is a row of the
// session.
void tt_tree_add(TtTree *tree, TtId thread, const GArray *frames, gint64 weight);

// Adds the nodes, links and call sites, with their functions.
void tt_tree_build(const TtTree *tree, TtCode *code, TtBuilder *builder);
