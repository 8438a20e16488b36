// Says where the time goes: the hot path, and the functions with the most func time.
#pragma once

#include "data/analysis/calltree/call-tree.h"

// Node ids (TtId) below `from`, or from the heaviest root for TT_NO_ID. It follows the heaviest
// child until a node's func time outweighs that child or the time has scattered, is a small part
// of what it was, or rests on too few samples.
GArray *tt_hot_path(const TtCallTree *tree, TtId from);

typedef enum {
    TT_HOT_STEP,   // `node` itself.
    TT_HOT_PASSED, // `count` steps that pass nearly all on: `node`, its first child, and so on.
    TT_HOT_REST,   // `count` small callees: `node` and the siblings after it.
} TtHotRowKind;

typedef struct {
    TtHotRowKind kind;
    TtId node;
    guint count;
    guint level;     // How often the time has divided above it, for indenting.
    gboolean branch; // It begins one of the parts into which the time divides.
    gint64 time;     // Tree time.
} TtHotRow;

// The hot path as an outline of at most `count` TtHotRow, where that is 8 or more. It names the
// steps at which time is spent or divides, follows each large part, and ends where they get small.
// A row is called by the one before it, or if it is a branch by the last row of the level above.
GArray *tt_hot_path_outline(const TtCallTree *tree, guint count);

// The ids (TtId) of at most `count` functions with func time above 0, the largest first.
GArray *tt_top_functions(const TtSession *session, guint count);
