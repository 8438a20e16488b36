#include "tests/fuzz/exercise.h"

#include "data/analysis/callgraph/prune.h"
#include "data/analysis/calltree/flame-layout.h"
#include "data/analysis/compare/compare.h"
#include "data/analysis/filter/apply.h"
#include "data/analysis/findings/findings.h"
#include "data/analysis/findings/hot-path.h"
#include "data/analysis/findings/process-tree.h"
#include "data/analysis/findings/top-waits.h"
#include "data/analysis/link-order/link-order.h"
#include "data/analysis/merge/merge.h"
#include "data/analysis/waits/wait-list.h"
#include "data/formats/formats.h"
#include "data/model/events.h"
#include "data/model/search.h"
#include "data/presentation/columns.h"
#include "data/presentation/diagnostics.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

const char *as_file(const void *bytes, size_t size) {
    static char path[32];
    static int fd;
    if (!*path) {
        fd = memfd_create("input", MFD_CLOEXEC);
        g_snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    }
    g_assert_cmpint(pwrite(fd, bytes, size, 0), ==, (ssize_t)size);
    g_assert_cmpint(ftruncate(fd, (off_t)size), ==, 0);
    return path;
}

TtSession *read_profile(const void *bytes, size_t size) {
    g_autoptr(GError) error = NULL;
    TtSession *session = tt_formats_read(
        as_file(bytes, size), &(TtReadOptions){.symbols = g_getenv("FUZZ_SYMBOLS")}, &error);
    g_assert_true(session ? !error : g_utf8_validate(error->message, -1, NULL));
    return session;
}

static void write_as(const TtSession *session, const TtFormat *format) {
    if (!format->write || tt_format_obstacle(format, session))
        return;
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GError) error = NULL;
    char *bytes = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&bytes, &size);
    gboolean written = format->write(session, out, &(TtWriteOptions){.notes = notes}, &error);
    fclose(out);
    g_assert_true(written == !error);
    // Whatever could be read can be saved and opened again.
    if (g_str_equal(format->name, "ticktree")) {
        g_autoptr(TtSession) copy = tt_formats_read(as_file(bytes, size), NULL, &error);
        g_assert_no_error(error);
        g_assert_cmpint(copy->total, ==, tt_session_origin(session)->total);
    }
    free(bytes);
}

static void show_list(const TtSession *session) {
    gsize count;
    const TtColumn *columns = tt_columns_list(&count);
    for (gsize i = 0; i < count; i++) {
        TtId shown = tt_column_applies(&columns[i], session) ? session->functions->len : 0;
        for (TtId id = 0; id < shown; id++) {
            g_autofree char *text = tt_column_text(&columns[i], session, id);
            g_assert_true(!text || g_utf8_validate(text, -1, NULL));
        }
    }
    g_array_unref(tt_diagnostics_list(session));
}

static void show_top_down(const TtSession *session) {
    g_autoptr(TtCallTree) tree = tt_call_tree_new(session, TT_CALL_TREE_TOP_DOWN, NULL, NULL);
    g_array_unref(tt_hot_path(tree, TT_NO_ID));
    g_array_unref(tt_hot_path_outline(tree, 12));
    g_array_unref(tt_findings_list(tree->session, 5));
    g_array_unref(tt_top_functions(session, 2));
    g_array_unref(tt_top_waits(session, 2));
    tt_wait_list_free(tt_wait_list_new(session));
    g_array_unref(tt_process_tree(session, NULL, NULL));
    tt_flame_free(tt_flame_new(tree, TT_NO_ID, 0.001, NULL, NULL));
}

static void show_bottom_up(const TtSession *session) {
    tt_call_tree_unref(tt_call_tree_new(session, TT_CALL_TREE_BOTTOM_UP, NULL, NULL));
}

// As the window does: it searches, and opens the trees as far as each function.
static void explore(const TtSession *session) {
    g_autofree guint8 *matches = tt_search_functions(session, "a", NULL, NULL);
    tt_flame_matched_time(session, matches, NULL);
    for (TtCallTreeDirection way = TT_CALL_TREE_TOP_DOWN; way <= TT_CALL_TREE_BOTTOM_UP; way++) {
        g_autoptr(TtCallTree) tree = tt_call_tree_explore(session, way, NULL, NULL);
        for (TtId id = 0; id < session->functions->len; id++) {
            TtId node = tt_call_tree_reach(tree, id);
            tt_call_tree_counterpart(tree, tree, node);
            tt_flame_free(tt_flame_new(tree, node, 0.001, NULL, NULL));
        }
    }
}

static void show_neighbours(const TtSession *session) {
    g_autoptr(TtCosts) costs = tt_costs_new(session, NULL, NULL);
    for (TtId id = 0; id < session->functions->len; id++) {
        TtExpansion more = {id, TT_PRUNED_MORE_CALLEES};
        TtPruneOptions options = {
            id, 2, 2, .max_nodes = 3, .expansions = &more, .expansion_count = 1};
        tt_pruned_free(tt_prune(session, costs, &options, NULL, NULL));
    }
}

static void preview_order(const TtSession *session) {
    g_autoptr(GArray) order = tt_link_order(session, TT_ORDER_CLUSTER, NULL, NULL);
    if (order)
        tt_link_order_pages(session, order);
}

static void merge_and_compare(const TtSession *session) {
    g_autoptr(TtMerger) merger = tt_merger_new();
    for (int run = 0; run < 2; run++)
        g_assert_true(tt_merger_add(merger, session, NULL));
    g_autoptr(TtSession) whole = tt_merger_take(merger);
    g_autoptr(TtSession) sum = tt_event_select(whole, session->info.event);
    g_autoptr(TtComparison) comparison = tt_compare(session, sum, NULL);
    g_assert_nonnull(comparison);
    for (TtId row = 0; row < comparison->differences->len; row++) {
        tt_comparison_regressed(comparison, row, 0);
        tt_comparison_row_waits_longer(comparison, row, 0);
        g_free(tt_change_text(&tt_comparison_row(comparison, row)->func, &sum->info));
    }
    g_autoptr(TtCallTree) before = tt_call_tree_new(session, TT_CALL_TREE_TOP_DOWN, NULL, NULL);
    g_autoptr(TtCallTree) after = tt_call_tree_new(sum, TT_CALL_TREE_TOP_DOWN, NULL, NULL);
    g_free(tt_comparison_paths(comparison, (const TtCallTree *[]){before, after}, TT_AFTER));
    g_free(tt_comparison_edges(comparison, TT_BEFORE));
    write_as(sum, tt_formats_find_writer("ticktree", NULL));
}

enum { RULES = TT_FILTER_BY_MODULE + 1, FILTERS = RULES + TT_GROUP_NAMESPACE };

static void apply_filter(const TtSession *session, gsize way) {
    g_autoptr(TtFilter) filter = tt_filter_new();
    if (way < RULES)
        tt_filter_add(filter, (TtFilterKind)way, "*a*");
    else
        filter->grouping = (TtGrouping)(way - RULES + 1);
    g_autoptr(TtSession) filtered = tt_filter_apply(session, filter, NULL, NULL);
    if (filtered)
        g_array_unref(tt_diagnostics_list(filtered));
}

// FALSE beyond the last step.
static gboolean take_step(const TtSession *session, gsize step) {
    static void (*const analyses[])(const TtSession *) = {
        show_list,       show_top_down, show_bottom_up,   explore,
        show_neighbours, preview_order, merge_and_compare};
    gsize count;
    const TtFormat *formats = tt_formats_list(&count);
    if (step < count)
        write_as(session, &formats[step]);
    else if (step < count + G_N_ELEMENTS(analyses))
        analyses[step - count](session);
    else if (step < count + G_N_ELEMENTS(analyses) + FILTERS)
        apply_filter(session, step - count - G_N_ELEMENTS(analyses));
    else
        return FALSE;
    return TRUE;
}

void exercise(const TtSession *whole, uint8_t choice) {
    g_autoptr(TtSession) session = tt_event_select(whole, choice % TT_EVENT_COUNT);
    if (!g_getenv("FUZZ_THOROUGH"))
        take_step(session, choice / TT_EVENT_COUNT);
    else
        for (gsize step = 0; take_step(session, step); step++)
            continue;
}
