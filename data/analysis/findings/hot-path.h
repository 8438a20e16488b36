// Says where the time goes: the hot path, and the functions with the most func time.
#pragma once

#include "data/analysis/calltree/call-tree.h"

// Node ids (TtId) below `from`, or from the heaviest root for TT_NO_ID. It follows the heaviest
// child until a node's func time outweighs that child or the time has scattered, or rests on too
// few samples.
GArray *tt_hot_path(const TtCallTree *tree, TtId from);

// How many steps at the start of `path` are start-up wrappers, which only pass their time on.
// The last step never is one.
guint tt_hot_path_wrappers(const TtCallTree *tree, const GArray *path);

// The ids (TtId) of at most `count` functions with func time above 0, the largest first.
GArray *tt_top_functions(const TtSession *session, guint count);
