#include "data/analysis/findings/process-tree.h"

#include "data/model/sort.h"

static void add_times(TtTimes *sum, gint64 time, gint64 waiting) {
    *sum = (TtTimes){tt_figure_add(sum->time, time), tt_figure_add(sum->waiting, waiting)};
}

TtTimes *tt_thread_times(const TtSession *session) {
    guint count = session->threads->len;
    TtTimes *times = g_new0(TtTimes, count + 1);
    for (guint i = 0; i <= count && session->nodes->len == 0 && session->total != 0; i++)
        times[i] = (TtTimes){TT_UNKNOWN, TT_UNKNOWN};
    for (TtId id = 0; id < session->nodes->len; id++) {
        const TtNode *node = tt_session_node(session, id);
        add_times(&times[MIN(node->thread, count)], node->func, node->waiting_func);
    }
    return times;
}

// The count of processes stands for none.
static TtId parent_of(const TtSession *session, TtId id) {
    return MIN(g_array_index(session->processes, TtProcess, id).parent, session->processes->len);
}

// Each process after its parent, and siblings as in `order`.
static TtId *walk(const TtSession *session, const TtId *order, guint *visited) {
    guint count = session->processes->len;
    g_autofree TtId *child = tt_ids_new_absent(count), *sibling = tt_ids_new_absent(count);
    for (guint i = count; i-- > 0;) {
        sibling[order[i]] = child[parent_of(session, order[i])];
        child[parent_of(session, order[i])] = order[i];
    }
    TtId *visits = tt_ids_new_absent(count);
    *visited = 0;
    for (TtId at = child[count]; at != TT_NO_ID;) {
        visits[(*visited)++] = at;
        if (child[at] != TT_NO_ID) {
            at = child[at];
            continue;
        }
        while (at != count && sibling[at] == TT_NO_ID)
            at = parent_of(session, at);
        at = sibling[at];
    }
    return visits;
}

static int largest_first(gconstpointer left, gconstpointer right, gpointer data) {
    gint64 a = ((const TtProcessRow *)left)->total, b = ((const TtProcessRow *)right)->total;
    return (a < b) - (a > b);
}

GArray *tt_process_tree(const TtSession *session, GCompareDataFunc compare, gpointer data) {
    guint count = session->processes->len, visited;
    g_autofree TtTimes *threads = tt_thread_times(session);
    g_autofree TtProcessRow *rows = g_new0(TtProcessRow, count + 1);
    for (TtId id = 0; id < session->threads->len; id++)
        add_times(&rows[MIN(g_array_index(session->threads, TtThread, id).process, count)].own,
                  threads[id].time, threads[id].waiting);
    for (TtId id = 0; id < count; id++)
        rows[id].process = id;
    g_autofree TtId *order = tt_sort_new_ids(count);
    g_autofree TtId *unsorted = walk(session, order, &visited);
    for (guint i = visited; i-- > 0;) {
        TtProcessRow *row = &rows[unsorted[i]], *parent = &rows[parent_of(session, unsorted[i])];
        row->total = tt_figure_add(row->total, row->own.time);
        parent->total = tt_figure_add(parent->total, row->total);
        parent->descendants += row->descendants + 1;
    }
    g_autoptr(GArray) ranked =
        g_array_append_vals(g_array_new(FALSE, FALSE, sizeof *rows), rows, count);
    g_array_sort_with_data(ranked, compare ? compare : largest_first, data);
    for (guint i = 0; i < count; i++)
        order[i] = g_array_index(ranked, TtProcessRow, i).process;
    g_autofree TtId *sorted = walk(session, order, &visited);
    GArray *tree = g_array_sized_new(FALSE, FALSE, sizeof(TtProcessRow), visited);
    for (guint i = 0; i < visited; i++) {
        TtId parent = parent_of(session, sorted[i]);
        rows[sorted[i]].depth = parent == count ? 0 : rows[parent].depth + 1;
        g_array_append_val(tree, rows[sorted[i]]);
    }
    return tree;
}
