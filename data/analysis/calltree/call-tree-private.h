// What the two ways of growing a call tree share.
#pragma once

#include "data/analysis/calltree/call-tree.h"

// The head of what a tree needs to make the children of its pending nodes.
typedef struct TtCallTreeGrowth {
    // Appends the children of a pending node to the tree's nodes.
    void (*add_children)(TtCallTree *tree, TtId node);
    // Optional: the functions along the heaviest path to `function`, from its root down.
    GArray *(*find_way)(const TtCallTree *tree, TtId function);
    void (*free)(struct TtCallTreeGrowth *growth);
} TtCallTreeGrowth;

// Without nodes. It takes `growth`.
TtCallTree *tt_call_tree_begin(const TtSession *session, TtCallTreeDirection direction,
                               TtCallTreeGrowth *growth);

// Puts the nodes from `first` on in the order of siblings.
void tt_call_tree_sort_from(TtCallTree *tree, TtId first);

// Expands the heaviest nodes above `least`, until there are `budget` more nodes or
// `may_go_on`, which may be NULL, refuses.
void tt_call_tree_expand_heaviest(TtCallTree *tree, double least, guint budget,
                                  gboolean (*may_go_on)(TtCallTree *tree, TtId node),
                                  GCancellable *cancellable);

// For a session with counts beside its paths: sets the calls of a whole top-down tree, or of the
// children of `parent` in a bottom-up one. `slots`, by function, is all TT_NO_ID before and after.
void tt_call_tree_count_top_down(TtCallTree *tree, TtId *slots);
void tt_call_tree_count_bottom_up(TtCallTree *tree, TtId parent, TtCallNodes children, TtId *slots);

static inline TtCallNode *tt_call_tree_edit(TtCallTree *tree, TtId id) {
    return &g_array_index(tree->nodes, TtCallNode, id);
}
