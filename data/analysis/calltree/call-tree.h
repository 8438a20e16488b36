// The call paths of all threads as one tree, top-down or bottom-up, for tree views and flame
// graphs.
#pragma once

#include "data/model/session.h"

#include <gio/gio.h>

typedef enum {
    TT_CALL_TREE_TOP_DOWN,
    TT_CALL_TREE_BOTTOM_UP, // Roots are all functions, and a node's children are its callers.
} TtCallTreeDirection;

// Bottom-up, the figures are those of the root's function when reached through this chain of
// callers: `calls` its calls, `tree` its func time, and `func` the part with no further caller.
// Either way `tree` is `func` plus the children's `tree`, and neither is negative or unknown.
typedef struct {
    TtId parent; // TT_NO_ID for a root.
    TtId function;
    TtId first_child; // Children have consecutive ids, the largest `tree` first.
    guint32 child_count;
    guint32 depth;    // 0 for a root.
    gboolean pending; // It has children, which tt_call_tree_expand() has yet to make.
    gint64 calls;     // On a sampled path, TT_UNKNOWN unless the exact counts settle it.
    gint64 tree, func;
    gint64 waiting; // Of the same calls as `tree`.
} TtCallNode;

typedef struct {
    TtSession *session;
    TtCallTreeDirection direction;
    GArray *nodes; // TtCallNode. The roots come first, the largest `tree` first.
    guint32 root_count;
    gint64 total;       // The sum of the roots' `tree`.
    gboolean estimated; // The paths were estimated from counts.
    guint64 visits;     // How often a recorded or unfolded path was looked at, to grow it so far.

    struct TtCallTreeGrowth *growth; // Private.
} TtCallTree;

// Estimates the paths if the session has none. A whole bottom-up tree can be quadratic in size, so
// its heaviest nodes are made at once and the rest are pending. NULL only if cancelled.
TtCallTree *tt_call_tree_new(const TtSession *session, TtCallTreeDirection direction,
                             GCancellable *cancellable, GError **error);

// The same for a viewer. Estimated paths cost next to nothing until they are opened, so in either
// direction all but the hot path and the heaviest nodes are pending. Figures are each path's own
// share, where tt_call_tree_new() joins light paths so as to list them all.
TtCallTree *tt_call_tree_explore(const TtSession *session, TtCallTreeDirection direction,
                                 GCancellable *cancellable, GError **error);

TtCallTree *tt_call_tree_ref(const TtCallTree *tree);
void tt_call_tree_unref(TtCallTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TtCallTree, tt_call_tree_unref)

// The three functions below change a tree that has pending nodes, so no other thread may be reading
// it. Ids last, and pointers to nodes do not.

// Makes the children of a pending node, and does nothing for another.
void tt_call_tree_expand(TtCallTree *tree, TtId id);

// The node with the same path as `node` of `other`, or else its deepest ancestor that `tree` has,
// or else TT_NO_ID.
TtId tt_call_tree_counterpart(TtCallTree *tree, const TtCallTree *other, TtId node);

// Top-down the heaviest node of `function`, and bottom-up its root; TT_NO_ID if there is none.
TtId tt_call_tree_reach(TtCallTree *tree, TtId function);

static inline const TtCallNode *tt_call_tree_node(const TtCallTree *tree, TtId id) {
    return &g_array_index(tree->nodes, TtCallNode, id);
}

// A run of consecutive nodes.
typedef struct {
    TtId first;
    guint32 count;
} TtCallNodes;

// The roots for TT_NO_ID.
static inline TtCallNodes tt_call_tree_children(const TtCallTree *tree, TtId id) {
    if (id == TT_NO_ID)
        return (TtCallNodes){0, tree->root_count};
    const TtCallNode *node = tt_call_tree_node(tree, id);
    return (TtCallNodes){node->first_child, node->child_count};
}
