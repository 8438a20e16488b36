// The call paths of all threads as one tree, top-down or bottom-up, for tree views and flame
// graphs.
#pragma once

#include "data/session.h"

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
    gint64 calls, tree, func;
} TtCallNode;

typedef struct {
    TtSession *session;
    TtCallTreeDirection direction;
    GArray *nodes; // TtCallNode. The roots come first, the largest `tree` first.
    guint32 root_count;
    gint64 total;       // The sum of the roots' `tree`.
    gboolean estimated; // The paths were estimated from counts.

    struct TtCallTreeGrowth *growth; // Private.
} TtCallTree;

// Estimates the paths if the session has none. A whole bottom-up tree can be quadratic in size, so
// its heaviest nodes are made at once and the rest are pending. NULL only if cancelled.
TtCallTree *tt_call_tree_new(const TtSession *session, TtCallTreeDirection direction,
                             GCancellable *cancellable, GError **error);
TtCallTree *tt_call_tree_ref(const TtCallTree *tree);
void tt_call_tree_unref(TtCallTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TtCallTree, tt_call_tree_unref)

// Makes the children of a pending node, and does nothing for another. Ids last, pointers to nodes
// do not. This alone changes a tree: never call it on one that another thread is reading.
void tt_call_tree_expand(TtCallTree *tree, TtId node);

// The node with the same path as `node` of `other`, or else its deepest ancestor that `tree` has,
// or else TT_NO_ID.
TtId tt_call_tree_counterpart(const TtCallTree *tree, const TtCallTree *other, TtId node);

// The node of `function` with the largest `tree`, or TT_NO_ID.
TtId tt_call_tree_heaviest(const TtCallTree *tree, TtId function);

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
