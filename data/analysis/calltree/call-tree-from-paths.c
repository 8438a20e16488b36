// Grows a call tree from a table of contexts, by merging those that have the same path.
#include "data/analysis/calltree/call-tree-private.h"

#include "data/analysis/callgraph/contexts.h"

// How much of a bottom-up tree is made at once: nodes beyond the roots, steps for each context,
// and the least part of the total.
enum { EAGER_NODES = 400 * 1000, EAGER_STEPS = 32 };
static const double eager_share = 1e-6;

// A node of the tree merges contexts. Top-down, `at` is the context itself. Bottom-up, it is the
// ancestor of `origin` that the node has climbed to.
typedef struct {
    TtId origin, at;
} Member;

typedef struct {
    guint32 first, count;
} Span;

typedef struct {
    TtCallTreeGrowth head;
    TtContexts *contexts;
    gint64 *values;                   // By context: what it adds to a node's `tree`.
    TtId *first_child, *next_sibling; // By context; only top-down.
    Member *members;                  // Each context is among the members of one unexpanded node.
    guint32 member_count;
    GArray *spans; // By node: its members.
    GArray *batch; // The members that are being sorted into new nodes.
    TtId *slots;   // By function: its node among those, or TT_NO_ID.
    gint64 steps;  // What is left of those for making a bottom-up tree at once.
} Growth;

static const TtNode *context_at(const Growth *growth, TtId id) {
    return &g_array_index(growth->contexts->nodes, TtNode, id);
}

static Growth *growth_of(const TtCallTree *tree) {
    return (Growth *)tree->growth;
}

static gboolean lacks_path_counts(const TtCallTree *tree) {
    return tree->session->counts->len > 0 && tree->session->info.times_sampled;
}

static void add_member(const TtCallTree *tree, TtCallNode *node, Member member) {
    const Growth *growth = growth_of(tree);
    const TtNode *origin = context_at(growth, member.origin);
    gboolean top_down = tree->direction == TT_CALL_TREE_TOP_DOWN;
    gboolean goes_on = top_down ? growth->first_child[member.at] != TT_NO_ID
                                : context_at(growth, member.at)->parent != TT_NO_ID;
    node->calls = tt_figure_add(node->calls, origin->calls);
    node->tree = tt_figure_add(node->tree, growth->values[member.origin]);
    node->waiting = tt_figure_add(node->waiting,
                                  MAX(top_down ? origin->waiting_tree : origin->waiting_func, 0));
    if (top_down || !goes_on)
        node->func = tt_figure_add(node->func, MAX(origin->func, 0));
    node->pending |= goes_on;
    node->child_count++; // Counts the members, until place_members().
}

// Sorts the batch into the members from `place` on, by the nodes from `first` on.
static void place_members(TtCallTree *tree, TtId first, guint32 place) {
    Growth *growth = growth_of(tree);
    for (TtId id = first; id < tree->nodes->len; id++) {
        TtCallNode *node = tt_call_tree_edit(tree, id);
        Span span = {place, node->child_count};
        g_array_append_val(growth->spans, span);
        growth->slots[node->function] = place;
        place += span.count;
        node->child_count = 0;
    }
    for (guint i = 0; i < growth->batch->len; i++) {
        Member member = g_array_index(growth->batch, Member, i);
        growth->members[growth->slots[context_at(growth, member.at)->function]++] = member;
    }
    for (TtId id = first; id < tree->nodes->len; id++)
        growth->slots[tt_call_tree_edit(tree, id)->function] = TT_NO_ID;
}

// Makes a child of `parent` for each function in the batch.
static void add_batch(TtCallTree *tree, TtId parent, guint32 place) {
    Growth *growth = growth_of(tree);
    TtId first = tree->nodes->len;
    guint32 depth = parent == TT_NO_ID ? 0 : tt_call_tree_edit(tree, parent)->depth + 1;
    for (guint i = 0; i < growth->batch->len; i++) {
        Member member = g_array_index(growth->batch, Member, i);
        TtId function = context_at(growth, member.at)->function;
        if (growth->slots[function] == TT_NO_ID) {
            growth->slots[function] = tree->nodes->len;
            TtCallNode node = {.parent = parent, .function = function, .depth = depth};
            g_array_append_val(tree->nodes, node);
        }
        add_member(tree, tt_call_tree_edit(tree, growth->slots[function]), member);
    }
    tt_call_tree_sort_from(tree, first);
    place_members(tree, first, place);
    if (tree->direction == TT_CALL_TREE_BOTTOM_UP && lacks_path_counts(tree))
        tt_call_tree_count_bottom_up(tree, parent, (TtCallNodes){first, tree->nodes->len - first},
                                     growth->slots);
    tree->visits += growth->batch->len;
    g_array_set_size(growth->batch, 0);
}

static void batch(Growth *growth, TtId origin, TtId at) {
    g_array_append_vals(growth->batch, &(Member){origin, at}, 1);
}

static void add_children(TtCallTree *tree, TtId node) {
    Growth *growth = growth_of(tree);
    Span span = g_array_index(growth->spans, Span, node);
    gboolean top_down = tree->direction == TT_CALL_TREE_TOP_DOWN;
    for (guint32 i = 0; i < span.count; i++) {
        Member member = growth->members[span.first + i];
        if (top_down)
            for (TtId at = growth->first_child[member.at]; at != TT_NO_ID;
                 at = growth->next_sibling[at])
                batch(growth, at, at);
        else if (context_at(growth, member.at)->parent != TT_NO_ID)
            batch(growth, member.origin, context_at(growth, member.at)->parent);
    }
    guint32 place = top_down ? growth->member_count : span.first;
    if (top_down)
        growth->member_count += growth->batch->len;
    add_batch(tree, node, place);
}

static void free_growth(TtCallTreeGrowth *head) {
    Growth *growth = (Growth *)head;
    tt_contexts_free(growth->contexts);
    g_free(growth->values);
    g_free(growth->first_child);
    g_free(growth->next_sibling);
    g_free(growth->members);
    g_array_unref(growth->spans);
    g_array_unref(growth->batch);
    g_free(growth->slots);
    g_free(growth);
}

static Growth *new_growth(const TtSession *session, TtContexts *contexts) {
    gsize count = contexts->nodes->len;
    Growth *growth = g_new0(Growth, 1);
    growth->head = (TtCallTreeGrowth){.add_children = add_children, .free = free_growth};
    growth->contexts = contexts;
    growth->values = g_new0(gint64, count + 1);
    growth->members = g_new0(Member, count + 1);
    growth->spans = g_array_new(FALSE, FALSE, sizeof(Span));
    growth->batch = g_array_new(FALSE, FALSE, sizeof(Member));
    growth->slots = tt_ids_new_absent(session->functions->len);
    for (TtId id = 0; id < count; id++)
        growth->values[id] = MAX(context_at(growth, id)->func, 0);
    return growth;
}

static void grow_top_down(TtCallTree *tree, GCancellable *cancellable) {
    Growth *growth = growth_of(tree);
    guint32 count = growth->contexts->nodes->len;
    growth->first_child = tt_ids_new_absent(count);
    growth->next_sibling = tt_ids_new_absent(count);
    for (TtId id = count; id-- > 0;) {
        TtId parent = context_at(growth, id)->parent;
        if (parent == TT_NO_ID) {
            batch(growth, id, id);
            continue;
        }
        growth->values[parent] = tt_figure_add(growth->values[parent], growth->values[id]);
        growth->next_sibling[id] = growth->first_child[parent];
        growth->first_child[parent] = id;
    }
    growth->member_count = growth->batch->len;
    add_batch(tree, TT_NO_ID, 0);
    tree->root_count = tree->nodes->len;
    for (TtId id = 0; id < tree->nodes->len && !g_cancellable_is_cancelled(cancellable); id++)
        tt_call_tree_expand(tree, id);
    if (lacks_path_counts(tree))
        tt_call_tree_count_top_down(tree, growth->slots);
    g_clear_pointer(&tree->growth, free_growth);
}

static gboolean spend_steps(TtCallTree *tree, TtId node) {
    Growth *growth = growth_of(tree);
    gboolean any_left = growth->steps > 0;
    growth->steps -= g_array_index(growth->spans, Span, node).count;
    return any_left;
}

static void grow_bottom_up(TtCallTree *tree, GCancellable *cancellable) {
    Growth *growth = growth_of(tree);
    guint32 count = growth->contexts->nodes->len;
    for (TtId id = 0; id < count; id++)
        batch(growth, id, id);
    add_batch(tree, TT_NO_ID, 0);
    tree->root_count = tree->nodes->len;
    growth->steps = (gint64)EAGER_STEPS * count + EAGER_NODES;
    tt_call_tree_expand_heaviest(tree, MAX(eager_share * (double)tree->total, 1), EAGER_NODES,
                                 spend_steps, cancellable);
}

TtCallTree *tt_call_tree_new(const TtSession *session, TtCallTreeDirection direction,
                             GCancellable *cancellable, GError **error) {
    TtContexts *contexts = tt_contexts_new(session, NULL, cancellable, error);
    if (!contexts)
        return NULL;
    Growth *growth = new_growth(session, contexts);
    g_autoptr(TtCallTree) tree = tt_call_tree_begin(session, direction, &growth->head);
    tree->estimated = session->info.paths_estimated || contexts->nodes != session->nodes;
    for (TtId id = 0; id < contexts->nodes->len; id++)
        tree->total = tt_figure_add(tree->total, growth->values[id]);
    if (direction == TT_CALL_TREE_TOP_DOWN)
        grow_top_down(tree, cancellable);
    else
        grow_bottom_up(tree, cancellable);
    return g_cancellable_set_error_if_cancelled(cancellable, error) ? NULL : g_steal_pointer(&tree);
}
