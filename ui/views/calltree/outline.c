#include "ui/views/calltree/outline.h"

#include "data/analysis/findings/hot-path.h"
#include "data/model/search.h"
#include "data/model/sort.h"

struct TtOutline {
    GMutex lock; // A cancelled job may still be at work when the next begins.
    TtCallTree *tree;
    GHashTable *open; // A set of node ids.
};

typedef struct {
    const TtCallTree *tree;
    TtOutlineKey key;
} Sorting;

static gboolean is_open(const TtOutline *outline, TtId node) {
    return g_hash_table_contains(outline->open, GUINT_TO_POINTER(node));
}

static void open_node(TtOutline *outline, TtId node) {
    tt_call_tree_expand(outline->tree, node);
    g_hash_table_add(outline->open, GUINT_TO_POINTER(node));
}

static void open_way_to(TtOutline *outline, TtId node) {
    while (node != TT_NO_ID && (node = tt_call_tree_node(outline->tree, node)->parent) != TT_NO_ID)
        open_node(outline, node);
}

// The child of `parent` that has the function of the earlier tree's node.
static TtId find_child(const TtCallTree *tree, TtId parent, const TtCallTree *earlier, TtId node) {
    TtCallNodes children = tt_call_tree_children(tree, parent);
    for (TtId child = children.first; child < children.first + children.count; child++)
        if (tt_search_is_same(tree->session, tt_call_tree_node(tree, child)->function,
                              earlier->session, tt_call_tree_node(earlier, node)->function))
            return child;
    return TT_NO_ID;
}

// Walks the open parts of both trees together, so that a deep path costs no more than its length.
static void carry_over(TtOutline *outline, TtOutline *earlier, TtId *kept) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&earlier->lock);
    typedef struct {
        TtId old, new;
    } Pair;
    g_autoptr(GArray) pairs = g_array_new(FALSE, FALSE, sizeof(Pair));
    g_array_append_val(pairs, ((Pair){TT_NO_ID, TT_NO_ID}));
    TtId wanted = *kept;
    *kept = TT_NO_ID;
    for (guint i = 0; i < pairs->len; i++) {
        Pair parent = g_array_index(pairs, Pair, i);
        TtCallNodes children = tt_call_tree_children(earlier->tree, parent.old);
        for (TtId old = children.first; old < children.first + children.count; old++) {
            if (old != wanted && !is_open(earlier, old))
                continue;
            Pair pair = {old, find_child(outline->tree, parent.new, earlier->tree, old)};
            if (old == wanted)
                *kept = pair.new;
            if (pair.new != TT_NO_ID && is_open(earlier, old)) {
                open_node(outline, pair.new);
                g_array_append_val(pairs, pair);
            }
        }
    }
}

TtOutline *tt_outline_new(const TtCallTree *tree, TtOutline *earlier, TtId *node) {
    TtOutline *outline = g_atomic_rc_box_new0(TtOutline);
    g_mutex_init(&outline->lock);
    outline->tree = tt_call_tree_ref(tree);
    outline->open = g_hash_table_new(NULL, NULL);
    if (earlier)
        carry_over(outline, earlier, node);
    else
        *node = TT_NO_ID;
    return outline;
}

TtOutline *tt_outline_ref(TtOutline *outline) {
    return g_atomic_rc_box_acquire(outline);
}

static void clear_outline(gpointer data) {
    TtOutline *outline = data;
    g_mutex_clear(&outline->lock);
    tt_call_tree_unref(outline->tree);
    g_hash_table_unref(outline->open);
}

void tt_outline_unref(TtOutline *outline) {
    g_atomic_rc_box_release_full(outline, clear_outline);
}

static TtId hot_path_end(TtOutline *outline, TtId from) {
    for (;;) {
        if (from != TT_NO_ID)
            tt_call_tree_expand(outline->tree, from);
        g_autoptr(GArray) path = tt_hot_path(outline->tree, from);
        if (path->len == 0)
            return from;
        from = g_array_index(path, TtId, path->len - 1);
        if (!tt_call_tree_node(outline->tree, from)->pending)
            return from;
    }
}

// Returns the node to select.
static TtId apply(TtOutline *outline, const TtOutlineEdit *edit) {
    TtId node = edit->selected;
    switch (edit->verb) {
    case TT_OUTLINE_OPEN:
        open_node(outline, edit->target);
        return node;
    case TT_OUTLINE_CLOSE:
        g_hash_table_remove(outline->open, GUINT_TO_POINTER(edit->target));
        return node;
    case TT_OUTLINE_CLOSE_ALL:
        g_hash_table_remove_all(outline->open);
        return node;
    case TT_OUTLINE_HOT_PATH:
        node = hot_path_end(outline, edit->target);
        open_way_to(outline, node);
        // Bottom-up, the path ends at the least telling of its functions.
        if (outline->tree->direction == TT_CALL_TREE_BOTTOM_UP)
            return edit->target == TT_NO_ID ? 0 : edit->target;
        return node;
    case TT_OUTLINE_REVEAL:
        node = tt_call_tree_reach(outline->tree, edit->target);
        open_way_to(outline, node);
        return node;
    default:
        return node;
    }
}

static double figure_of(TtId id, gconstpointer data) {
    const Sorting *sorting = data;
    const TtCallNode *node = tt_call_tree_node(sorting->tree, id);
    if (sorting->key == TT_OUTLINE_CALLS)
        return node->calls == TT_UNKNOWN ? -1 : (double)node->calls;
    if (sorting->key == TT_OUTLINE_WAITING)
        return (double)node->waiting;
    return (double)(sorting->key == TT_OUTLINE_TREE ? node->tree : node->func);
}

static const char *name_of(TtId id, gconstpointer data) {
    const TtCallTree *tree = ((const Sorting *)data)->tree;
    return tt_session_function(tree->session, tt_call_tree_node(tree, id)->function)->name;
}

// Pushes the children so that the first to be shown is on top.
static void push_children(GArray *stack, const TtCallTree *tree, TtId parent,
                          const TtOutlineEdit *edit) {
    TtCallNodes children = tt_call_tree_children(tree, parent);
    if (children.count == 0)
        return;
    guint start = stack->len;
    for (TtId child = children.first + children.count; child-- > children.first;)
        g_array_append_val(stack, child);
    TtId *ids = &g_array_index(stack, TtId, start);
    Sorting sorting = {tree, edit->key};
    if (children.count == 1 || (edit->key == TT_OUTLINE_TREE && edit->descending))
        return;
    if (edit->key == TT_OUTLINE_NAME)
        tt_sort_by_text(ids, children.count, name_of, &sorting, !edit->descending);
    else
        tt_sort_by_value(ids, children.count, figure_of, &sorting, !edit->descending);
}

TtListing *tt_outline_edit(TtOutline *outline, const TtOutlineEdit *edit) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&outline->lock);
    const TtCallTree *tree = outline->tree;
    TtId selected = apply(outline, edit);
    TtListing listing = {tt_outline_ref(outline), tree->session, tree->estimated,
                         g_array_new(FALSE, FALSE, sizeof(TtOutlineRow)), TT_NO_ID};
    g_autoptr(GArray) stack = g_array_new(FALSE, FALSE, sizeof(TtId));
    push_children(stack, tree, TT_NO_ID, edit);
    while (stack->len > 0) {
        TtId id = g_array_index(stack, TtId, stack->len - 1);
        g_array_set_size(stack, stack->len - 1);
        const TtCallNode *node = tt_call_tree_node(tree, id);
        TtOutlineRow row = {id,
                            node->function,
                            node->depth,
                            node->child_count > 0 || node->pending,
                            is_open(outline, id),
                            node->calls,
                            node->tree,
                            node->func,
                            node->waiting};
        if (id == selected)
            listing.selected = listing.rows->len;
        g_array_append_val(listing.rows, row);
        if (row.open)
            push_children(stack, tree, id, edit);
    }
    return g_memdup2(&listing, sizeof listing);
}

void tt_listing_free(TtListing *listing) {
    tt_outline_unref(listing->outline);
    g_array_unref(listing->rows);
    g_free(listing);
}
