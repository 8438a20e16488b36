#include "data/analysis/findings/hot-path.h"

#include "data/model/events.h"
#include "data/model/priority-queue.h"

// A child with less of its parent's time than this is one among many.
static const double scattered = 0.1;

// Among paths with fewer samples than this, chance picks the heaviest. In a short run, a part of
// the time at the start stands in.
static const double few_samples = 20, few_share = 0.2;

// A wrapper passes on at least this much of its time.
static const double passed_on = 0.95;

// A path that passes its time on to the very end still shows this many steps.
enum { SHOWN_STEPS = 4 };

static const char *const runtime_prefixes[] = {
    "_start",
    "__libc_start_",
    "(below main)",
    "start_thread",
    "clone",
    "__clone",
    "_d_run_main",
    "rt.dmain2.",
    "std::rt::",
    "runtime.main",
    "runtime.goexit",
    "std::thread::_",
    "execute_native_thread_routine",
};

GArray *tt_hot_path(const TtCallTree *tree, TtId from) {
    GArray *path = g_array_new(FALSE, FALSE, sizeof(TtId));
    const TtInfo *info = &tree->session->info;
    gint64 start = from == TT_NO_ID ? tree->total : tt_call_tree_node(tree, from)->tree;
    double least =
        MIN(few_samples * tt_event_period(info, info->event, 0, 0), few_share * (double)start);
    for (TtId at = from;;) {
        TtCallNodes children = tt_call_tree_children(tree, at);
        gint64 time = children.count ? tt_call_tree_node(tree, children.first)->tree : 0;
        if (time == 0)
            return path;
        // The first step is always taken: it was asked for.
        if (at != from) {
            const TtCallNode *node = tt_call_tree_node(tree, at);
            if (time < node->func || (double)time < MAX(scattered * (double)node->tree, least))
                return path;
        }
        at = children.first;
        g_array_append_val(path, at);
    }
}

static gboolean is_runtime(const char *name) {
    for (gsize i = 0; i < G_N_ELEMENTS(runtime_prefixes); i++) {
        const char *prefix = runtime_prefixes[i];
        if (!g_str_has_prefix(name, prefix))
            continue;
        // "clone" and "clone3" are the runtime's, and "clone_tree" is not.
        char last = prefix[strlen(prefix) - 1], next = name[strlen(prefix)];
        if (!g_ascii_isalpha(last) || (!g_ascii_isalpha(next) && next != '_'))
            return TRUE;
    }
    return FALSE;
}

guint tt_hot_path_wrappers(const TtCallTree *tree, const GArray *path) {
    guint count = 0;
    for (guint step = 0; step + 1 < path->len; step++) {
        const TtCallNode *node = tt_call_tree_node(tree, g_array_index(path, TtId, step));
        const TtCallNode *next = tt_call_tree_node(tree, g_array_index(path, TtId, step + 1));
        if ((double)next->tree < passed_on * (double)node->tree)
            break;
        if (step + SHOWN_STEPS < path->len ||
            is_runtime(tt_session_function(tree->session, node->function)->name))
            count = step + 1;
    }
    return count;
}

GArray *tt_top_functions(const TtSession *session, guint count) {
    // Weights are negated, so the heap gives up the lightest, and among equals the highest id.
    g_autoptr(GArray) best = tt_priority_queue_new();
    TtWeightedId lightest;
    for (TtId id = 0; id < session->functions->len && count > 0; id++) {
        double weight = -tt_weight(tt_session_function(session, id)->func);
        if (weight == 0 || (best->len == count && weight >= tt_priority_queue_at(best, 0)->weight))
            continue;
        if (best->len == count)
            tt_priority_queue_pop(best, &lightest);
        tt_priority_queue_push(best, weight, TT_NO_ID - id, id);
    }
    GArray *top = g_array_set_size(g_array_new(FALSE, FALSE, sizeof(TtId)), best->len);
    while (tt_priority_queue_pop(best, &lightest))
        g_array_index(top, TtId, best->len) = lightest.extra;
    return top;
}
