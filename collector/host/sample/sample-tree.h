// Sums stacks into a tree of call paths whose size does not grow with the depth of recursion.
//
// It is not the runtime's tree (runtime/timing/context-tree.h), which sees one call at a time and
// has no libc. This one sees whole stacks, so it can fold recursion and still show only real calls.
#pragma once

#include "collector/host/sample/stacks/call-links.h"

typedef struct TtSampleTree TtSampleTree;

TtSampleTree *tt_sample_tree_new(const TtSymbolizer *symbolizer, guint max_paths);
void tt_sample_tree_free(TtSampleTree *tree);

// `frames` is as from tt_call_path_new(), and `thread` is a row of the session. The time is
// spread over `when`, which counts from the last reset.
void tt_sample_tree_add(TtSampleTree *tree, TtId thread, const GArray *frames, gint64 running,
                        gint64 waiting, TtInterval when);

// Adds the nodes, samples, links and call sites, with their functions. The sites have 0 calls. A
// function gets its usual name, even if that was learnt after its samples.
void tt_sample_tree_build(const TtSampleTree *tree, const TtCallLinks *links, TtBuilder *builder);
