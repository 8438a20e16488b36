#include "data/formats/common/stacks.h"

#include "data/analysis/callgraph/estimate.h"
#include "data/formats/common/export-notes.h"

#include <glib/gi18n.h>

// Stacks are cut only if together they hold more frames than the first two allow.
enum { FREE_FRAMES = 1 << 24, FRAMES_PER_NODE = 64, CUT_DEPTH = 1000 };

struct TtStacks {
    TtSession *paths;
    TtStacksFlags flags;
    GCancellable *cancellable;
    guint max_depth;
    gint64 *below; // By node, if stacks are cut: the time under it, with none negative or unknown.
    GArray *pending;   // Visit, the next one last.
    GArray *functions; // TtId
};

typedef struct {
    TtId node;
    guint depth;
    gboolean deeper; // Stands for all that is below `node`.
} Visit;

// A session of nodes alone, whose function ids are those of `session`.
static TtSession *merge_threads(const TtSession *session) {
    TtBuilder *builder = tt_builder_new(session->info.unit);
    g_autofree TtId *merged = g_new(TtId, session->nodes->len + 1);
    for (TtId id = 0; id < session->nodes->len; id++) {
        const TtNode *node = tt_session_node(session, id);
        TtId parent = node->parent == TT_NO_ID ? TT_NO_ID : merged[node->parent];
        merged[id] = tt_builder_add_node(builder, parent, node->function, TT_NO_ID, node->calls,
                                         MAX(node->func, 0));
    }
    return tt_builder_finish(builder);
}

static gboolean is_listed(const TtStacks *stacks, gint64 calls, gint64 time) {
    return time > 0 || (stacks->flags & TT_STACKS_WITH_CALLS && calls > 0);
}

static gboolean needs_cut(const TtStacks *stacks) {
    guint count = stacks->paths->nodes->len, deepest = 0;
    g_autofree guint *depths = g_new(guint, count + 1);
    guint64 frames = 0;
    for (TtId id = 0; id < count; id++) {
        const TtNode *node = tt_session_node(stacks->paths, id);
        depths[id] = node->parent == TT_NO_ID ? 1 : depths[node->parent] + 1;
        deepest = MAX(deepest, depths[id]);
        if (is_listed(stacks, node->calls, node->func))
            frames += depths[id];
    }
    return deepest > CUT_DEPTH && frames > FREE_FRAMES + (guint64)count * FRAMES_PER_NODE;
}

static gint64 *sum_below(const TtSession *paths) {
    gint64 *below = g_new0(gint64, paths->nodes->len);
    for (TtId id = paths->nodes->len; id-- > 0;) {
        const TtNode *node = tt_session_node(paths, id);
        if (node->parent != TT_NO_ID)
            below[node->parent] =
                tt_figure_add(below[node->parent], tt_figure_add(below[id], MAX(node->func, 0)));
    }
    return below;
}

static void push_children(TtStacks *stacks, TtId node, guint depth) {
    TtIds children = tt_session_children(stacks->paths, node);
    if (depth == stacks->max_depth && children.count > 0) {
        g_array_append_vals(stacks->pending, &(Visit){node, depth + 1, TRUE}, 1);
        return;
    }
    for (guint i = children.count; i-- > 0;)
        g_array_append_vals(stacks->pending, &(Visit){children.ids[i], depth + 1, FALSE}, 1);
}

static int compare_threads(gconstpointer a, gconstpointer b, gpointer paths) {
    TtId left = tt_session_node(paths, ((const Visit *)a)->node)->thread;
    TtId right = tt_session_node(paths, ((const Visit *)b)->node)->thread;
    return (left < right) - (left > right);
}

TtStacks *tt_stacks_new(const TtSession *session, TtStacksFlags flags,
                        const TtWriteOptions *options, GError **error) {
    g_autoptr(TtSession) paths = tt_estimate_paths(session, options->cancellable, error);
    if (!paths)
        return NULL;
    if (paths->info.paths_estimated)
        tt_note_estimated_paths(options);
    tt_note_unfit_times(session, options);
    TtStacks *stacks = g_new(TtStacks, 1);
    *stacks = (TtStacks){
        .paths = flags & TT_STACKS_MERGE_THREADS ? merge_threads(paths) : tt_session_ref(paths),
        .flags = flags,
        .cancellable = options->cancellable,
        .max_depth = G_MAXUINT,
        .pending = g_array_new(FALSE, FALSE, sizeof(Visit)),
        .functions = g_array_new(FALSE, FALSE, sizeof(TtId)),
    };
    if (needs_cut(stacks)) {
        stacks->max_depth = CUT_DEPTH;
        stacks->below = sum_below(stacks->paths);
        tt_write_note(options,
                      _("Stacks are cut at a depth of %d, and the time below is under “%s”."),
                      CUT_DEPTH, TT_STACKS_DEEPER);
    }
    push_children(stacks, TT_NO_ID, 0);
    g_array_sort_with_data(stacks->pending, compare_threads, stacks->paths);
    return stacks;
}

void tt_stacks_free(TtStacks *stacks) {
    tt_session_unref(stacks->paths);
    g_array_unref(stacks->pending);
    g_array_unref(stacks->functions);
    g_free(stacks->below);
    g_free(stacks);
}

gboolean tt_stacks_next(TtStacks *stacks, TtStack *stack) {
    while (stacks->pending->len > 0 && !g_cancellable_is_cancelled(stacks->cancellable)) {
        Visit visit = g_array_index(stacks->pending, Visit, stacks->pending->len - 1);
        g_array_set_size(stacks->pending, stacks->pending->len - 1);
        const TtNode *node = tt_session_node(stacks->paths, visit.node);
        g_array_set_size(stacks->functions, visit.depth);
        TtId *functions = &g_array_index(stacks->functions, TtId, 0);
        *stack = (TtStack){functions,           visit.depth,        node->thread,
                           MAX(node->calls, 0), MAX(node->func, 0), visit.node};
        if (visit.deeper) {
            functions[visit.depth - 1] = TT_NO_ID;
            stack->calls = 0;
            stack->time = stacks->below[visit.node];
        } else {
            functions[visit.depth - 1] = node->function;
            push_children(stacks, visit.node, visit.depth);
        }
        if (is_listed(stacks, stack->calls, stack->time))
            return TRUE;
    }
    return FALSE;
}
