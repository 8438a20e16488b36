#include "data/analysis/findings/hot-path.h"

#include "data/model/events.h"
#include "data/model/priority-queue.h"

// A child with less of its parent's time than this is one among many.
static const double scattered = 0.1;

// Among paths with fewer samples than this, chance picks the heaviest. In a short run, a part of
// the time at the start stands in.
static const double few_samples = 20, few_share = 0.2;

// A part of the whole that no longer matters.
static const double small_part = 0.05;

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

// The least time that is worth following, of `start`.
static double least_time(const TtCallTree *tree, gint64 start, double share) {
    const TtInfo *info = &tree->session->info;
    double samples = few_samples * tt_event_period(info, info->event, 0, 0);
    return MAX(share * (double)start, MIN(samples, few_share * (double)start));
}

GArray *tt_hot_path(const TtCallTree *tree, TtId from) {
    GArray *path = g_array_new(FALSE, FALSE, sizeof(TtId));
    gint64 start = from == TT_NO_ID ? tree->total : tt_call_tree_node(tree, from)->tree;
    double least = least_time(tree, start, small_part);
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

typedef struct {
    const TtCallTree *tree;
    double least;
    GArray *rows;
    GArray *waiting; // TtHotRow: branches yet to be followed, the next one last.
} Outline;

static guint count_large(const Outline *outline, TtCallNodes nodes) {
    guint count = 0;
    while (count < nodes.count &&
           (double)tt_call_tree_node(outline->tree, nodes.first + count)->tree >= outline->least)
        count++;
    return count;
}

// Queues the large children, and one row for the others if together they are large too.
static void divide(Outline *outline, TtCallNodes children, guint level) {
    guint large = count_large(outline, children);
    TtHotRow rest = {TT_HOT_REST, children.first + large, 0, level, TRUE, 0};
    for (guint i = large; i < children.count; i++) {
        gint64 time = tt_call_tree_node(outline->tree, children.first + i)->tree;
        rest.time = tt_figure_add(rest.time, time);
        rest.count += time > 0;
    }
    if ((double)rest.time >= outline->least)
        g_array_append_val(outline->waiting, rest);
    for (TtId id = children.first + large; id-- > children.first;) {
        TtHotRow row = {TT_HOT_STEP, id,        1,
                        level,       level > 0, tt_call_tree_node(outline->tree, id)->tree};
        g_array_append_val(outline->waiting, row);
    }
}

static void add_row(Outline *outline, TtHotRow row, TtHotRow *passed) {
    if (passed->count == 1)
        passed->kind = TT_HOT_STEP;
    if (passed->count)
        g_array_append_val(outline->rows, *passed);
    passed->count = 0;
    g_array_append_val(outline->rows, row);
}

// Follows a branch for as long as one child holds the bulk of it.
static void follow(Outline *outline, TtHotRow row) {
    const TtCallTree *tree = outline->tree;
    TtHotRow passed = {0};
    gboolean named = FALSE;
    for (double shown = (double)row.time;; row.branch = FALSE) {
        const TtCallNode *node = tt_call_tree_node(tree, row.node);
        TtCallNodes children = tt_call_tree_children(tree, row.node);
        guint large = count_large(outline, children);
        double next = large ? (double)tt_call_tree_node(tree, children.first)->tree : 0;
        gboolean divides = large > 1 || (double)(node->tree - node->func) - next >= outline->least;
        // The inside of a small branch is detail.
        gboolean ends = !large || (double)node->tree < 2 * outline->least;
        gboolean first =
            !named && (row.level > 0 ||
                       !is_runtime(tt_session_function(tree->session, node->function)->name));
        row.time = node->tree;
        if (ends || divides || first || (double)node->func >= outline->least ||
            shown - next >= 4 * outline->least) {
            add_row(outline, row, &passed);
            named = TRUE;
            shown = next;
        } else if (passed.count++ == 0) {
            passed = (TtHotRow){TT_HOT_PASSED, row.node, 1, row.level, row.branch, row.time};
        }
        if (divides && !ends)
            divide(outline, children, row.level + 1);
        if (divides || ends)
            return;
        row.node = children.first;
    }
}

GArray *tt_hot_path_outline(const TtCallTree *tree, guint count) {
    g_autoptr(GArray) waiting = g_array_new(FALSE, FALSE, sizeof(TtHotRow));
    Outline outline = {tree, least_time(tree, tree->total, small_part),
                       g_array_new(FALSE, FALSE, sizeof(TtHotRow)), waiting};
    while (tree->total > 0 && (outline.rows->len == 0 || outline.rows->len > count) &&
           outline.least <= (double)tree->total) {
        g_array_set_size(outline.rows, 0);
        divide(&outline, tt_call_tree_children(tree, TT_NO_ID), 0);
        // Several roots are parts of the whole like any others.
        for (guint i = 0; i < waiting->len; i++)
            g_array_index(waiting, TtHotRow, i).branch = waiting->len > 1;
        while (waiting->len) {
            TtHotRow row = g_array_index(waiting, TtHotRow, waiting->len - 1);
            g_array_set_size(waiting, waiting->len - 1);
            if (row.kind == TT_HOT_REST && row.count > 1)
                g_array_append_val(outline.rows, row);
            else if (row.kind == TT_HOT_STEP)
                follow(&outline, row);
        }
        outline.least *= 1.2;
    }
    return g_array_set_size(outline.rows, MIN(outline.rows->len, count));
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
