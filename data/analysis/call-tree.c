#include "data/analysis/call-tree.h"

#include "data/analysis/contexts.h"
#include "data/analysis/ranking.h"
#include "data/analysis/search.h"

#include <string.h>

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

typedef struct TtCallTreeGrowth {
    TtContexts *contexts;
    gint64 *values;                   // By context: what it adds to a node's `tree`.
    TtId *first_child, *next_sibling; // By context; only top-down.
    Member *members;                  // Each context is among the members of one unexpanded node.
    guint32 member_count;
    GArray *spans; // By node: its members.
    GArray *batch; // The members that are being sorted into new nodes.
    TtId *slots;   // By function: its node among those, or TT_NO_ID.
} Growth;

static const TtNode *context_at(const Growth *growth, TtId id) {
    return &g_array_index(growth->contexts->nodes, TtNode, id);
}

static TtCallNode *edit_node(TtCallTree *tree, TtId id) {
    return &g_array_index(tree->nodes, TtCallNode, id);
}

static int compare_nodes(const void *left, const void *right) {
    const TtCallNode *a = left, *b = right;
    if (a->tree != b->tree)
        return a->tree > b->tree ? -1 : 1;
    return (a->function > b->function) - (a->function < b->function);
}

static void add_member(const TtCallTree *tree, TtCallNode *node, Member member) {
    const Growth *growth = tree->growth;
    const TtNode *origin = context_at(growth, member.origin);
    gboolean top_down = tree->direction == TT_CALL_TREE_TOP_DOWN;
    gboolean goes_on = top_down ? growth->first_child[member.at] != TT_NO_ID
                                : context_at(growth, member.at)->parent != TT_NO_ID;
    node->calls = tt_figure_add(node->calls, origin->calls);
    node->tree = tt_figure_add(node->tree, growth->values[member.origin]);
    if (top_down || !goes_on)
        node->func = tt_figure_add(node->func, MAX(origin->func, 0));
    node->pending |= goes_on;
    node->child_count++; // Counts the members, until place_members().
}

// Sorts the batch into the members from `place` on, by the nodes from `first` on.
static void place_members(TtCallTree *tree, TtId first, guint32 place) {
    Growth *growth = tree->growth;
    for (TtId id = first; id < tree->nodes->len; id++) {
        TtCallNode *node = edit_node(tree, id);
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
        growth->slots[edit_node(tree, id)->function] = TT_NO_ID;
}

// Makes a child of `parent` for each function in the batch, and returns how many.
static guint32 add_children(TtCallTree *tree, TtId parent, guint32 place) {
    Growth *growth = tree->growth;
    TtId first = tree->nodes->len;
    guint32 depth = parent == TT_NO_ID ? 0 : edit_node(tree, parent)->depth + 1;
    for (guint i = 0; i < growth->batch->len; i++) {
        Member member = g_array_index(growth->batch, Member, i);
        TtId function = context_at(growth, member.at)->function;
        if (growth->slots[function] == TT_NO_ID) {
            growth->slots[function] = tree->nodes->len;
            TtCallNode node = {.parent = parent, .function = function, .depth = depth};
            g_array_append_val(tree->nodes, node);
        }
        add_member(tree, edit_node(tree, growth->slots[function]), member);
    }
    guint32 count = tree->nodes->len - first;
    if (count > 1)
        qsort(edit_node(tree, first), count, sizeof(TtCallNode), compare_nodes);
    place_members(tree, first, place);
    g_array_set_size(growth->batch, 0);
    return count;
}

static void batch(Growth *growth, TtId origin, TtId at) {
    g_array_append_vals(growth->batch, &(Member){origin, at}, 1);
}

void tt_call_tree_expand(TtCallTree *tree, TtId node) {
    if (!edit_node(tree, node)->pending)
        return;
    Growth *growth = tree->growth;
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
    TtId first = tree->nodes->len;
    guint32 count = add_children(tree, node, place);
    edit_node(tree, node)->first_child = first;
    edit_node(tree, node)->child_count = count;
    edit_node(tree, node)->pending = FALSE;
}

static TtId *new_ids(gsize count) {
    return memset(g_new(TtId, count + 1), 0xFF, (count + 1) * sizeof(TtId));
}

static void free_growth(Growth *growth) {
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
    growth->contexts = contexts;
    growth->values = g_new0(gint64, count + 1);
    growth->members = g_new0(Member, count + 1);
    growth->spans = g_array_new(FALSE, FALSE, sizeof(Span));
    growth->batch = g_array_new(FALSE, FALSE, sizeof(Member));
    growth->slots = new_ids(session->functions->len);
    for (TtId id = 0; id < count; id++)
        growth->values[id] = MAX(context_at(growth, id)->func, 0);
    return growth;
}

static void grow_top_down(TtCallTree *tree, GCancellable *cancellable) {
    Growth *growth = tree->growth;
    guint32 count = growth->contexts->nodes->len;
    growth->first_child = new_ids(count);
    growth->next_sibling = new_ids(count);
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
    tree->root_count = add_children(tree, TT_NO_ID, 0);
    for (TtId id = 0; id < tree->nodes->len && !g_cancellable_is_cancelled(cancellable); id++)
        tt_call_tree_expand(tree, id);
    g_clear_pointer(&tree->growth, free_growth);
}

static void grow_bottom_up(TtCallTree *tree, GCancellable *cancellable) {
    Growth *growth = tree->growth;
    guint32 count = growth->contexts->nodes->len;
    for (TtId id = 0; id < count; id++)
        batch(growth, id, id);
    tree->root_count = add_children(tree, TT_NO_ID, 0);

    double least = MAX(eager_share * (double)tree->total, 1);
    gint64 steps = (gint64)EAGER_STEPS * count + EAGER_NODES;
    g_autoptr(GArray) queue = tt_ranking_new();
    for (TtId queued = 0; steps > 0 && tree->nodes->len - tree->root_count < EAGER_NODES;) {
        for (; queued < tree->nodes->len; queued++)
            if (edit_node(tree, queued)->pending && (double)edit_node(tree, queued)->tree >= least)
                tt_ranking_push(queue, (double)edit_node(tree, queued)->tree, queued, 0);
        TtRanked next;
        if (!tt_ranking_pop(queue, &next) || g_cancellable_is_cancelled(cancellable))
            break;
        steps -= g_array_index(growth->spans, Span, next.id).count;
        tt_call_tree_expand(tree, next.id);
    }
}

TtCallTree *tt_call_tree_new(const TtSession *session, TtCallTreeDirection direction,
                             GCancellable *cancellable, GError **error) {
    TtContexts *contexts = tt_contexts_new(session, NULL, cancellable, error);
    if (!contexts)
        return NULL;
    g_autoptr(TtCallTree) tree = g_atomic_rc_box_new0(TtCallTree);
    tree->session = tt_session_ref(session);
    tree->direction = direction;
    tree->nodes = g_array_new(FALSE, FALSE, sizeof(TtCallNode));
    tree->estimated = session->info.paths_estimated || contexts->nodes != session->nodes;
    tree->growth = new_growth(session, contexts);
    for (TtId id = 0; id < contexts->nodes->len; id++)
        tree->total = tt_figure_add(tree->total, tree->growth->values[id]);
    if (direction == TT_CALL_TREE_TOP_DOWN)
        grow_top_down(tree, cancellable);
    else
        grow_bottom_up(tree, cancellable);
    return g_cancellable_set_error_if_cancelled(cancellable, error) ? NULL : g_steal_pointer(&tree);
}

TtCallTree *tt_call_tree_ref(const TtCallTree *tree) {
    return g_atomic_rc_box_acquire((gpointer)tree);
}

static void clear_tree(gpointer data) {
    TtCallTree *tree = data;
    g_clear_pointer(&tree->growth, free_growth);
    g_array_unref(tree->nodes);
    tt_session_unref(tree->session);
}

void tt_call_tree_unref(TtCallTree *tree) {
    g_atomic_rc_box_release_full(tree, clear_tree);
}

TtId tt_call_tree_counterpart(const TtCallTree *tree, const TtCallTree *other, TtId node) {
    g_autoptr(GArray) path = g_array_new(FALSE, FALSE, sizeof(TtId));
    for (; node != TT_NO_ID; node = tt_call_tree_node(other, node)->parent)
        g_array_append_vals(path, &tt_call_tree_node(other, node)->function, 1);
    TtId found = TT_NO_ID;
    for (guint step = path->len; step-- > 0;) {
        TtCallNodes children = tt_call_tree_children(tree, found);
        TtId child = children.first, end = children.first + children.count;
        while (child < end &&
               !tt_search_is_same(tree->session, tt_call_tree_node(tree, child)->function,
                                  other->session, g_array_index(path, TtId, step)))
            child++;
        if (child == end)
            break;
        found = child;
    }
    return found;
}

TtId tt_call_tree_heaviest(const TtCallTree *tree, TtId function) {
    TtId heaviest = TT_NO_ID;
    for (TtId id = 0; id < tree->nodes->len; id++) {
        const TtCallNode *node = tt_call_tree_node(tree, id);
        if (node->function == function &&
            (heaviest == TT_NO_ID || node->tree > tt_call_tree_node(tree, heaviest)->tree))
            heaviest = id;
    }
    return heaviest;
}
