#include "data/analysis/merge/merge-private.h"

#include "data/model/command-line.h"
#include "data/model/copy.h"
#include "data/model/wait-writer.h"
#include "data/util/hash.h"

#include <glib/gi18n.h>
#include <string.h>

enum { MAX_SLOW_CALLS = 20000 };

// The id of the row for the next process or thread of this `kind` in one input, which is `added`
// if no earlier input had so many. `seen` counts the kinds in the input.
static TtId match(GHashTable *known, GHashTable *seen, const char *kind, TtId added) {
    guint ordinal = GPOINTER_TO_UINT(g_hash_table_lookup(seen, kind));
    g_hash_table_insert(seen, g_strdup(kind), GUINT_TO_POINTER(ordinal + 1));
    g_autofree char *key = g_strdup_printf("%u %s", ordinal, kind);
    gpointer id;
    if (g_hash_table_lookup_extended(known, key, NULL, &id))
        return GPOINTER_TO_UINT(id);
    g_hash_table_insert(known, g_steal_pointer(&key), GUINT_TO_POINTER(added));
    return added;
}

static guint32 add_counts(guint32 a, guint32 b) {
    return (guint32)MIN((guint64)MAX(a, 1) + MAX(b, 1), G_MAXUINT32);
}

static TtId *add_processes(TtMerger *merger, const TtSession *session) {
    GArray *sums = tt_builder_session(merger->builder)->processes;
    guint known = sums->len;
    g_autoptr(GHashTable) seen = g_hash_table_new_full(tt_hash_text, g_str_equal, g_free, NULL);
    TtId *ids = g_new0(TtId, session->processes->len + 1);
    for (TtId id = 0; id < session->processes->len; id++) {
        TtProcess process = g_array_index(session->processes, TtProcess, id);
        const char *command = process.command ? process.command : "";
        g_autofree char *program = tt_process_first_word(command);
        ids[id] = match(merger->processes, seen, program, sums->len);
        process.crash = tt_builder_copy_crash(merger->builder, process.crash);
        if (ids[id] == sums->len) {
            process.command = tt_builder_intern(merger->builder, process.command);
            g_array_append_val(sums, process);
            continue;
        }
        TtProcess *sum = &g_array_index(sums, TtProcess, ids[id]);
        if (g_strcmp0(sum->command, process.command) != 0)
            sum->command = tt_builder_intern(merger->builder, program);
        sum->pid = sum->pid == process.pid ? sum->pid : 0;
        sum->status = sum->status == process.status ? sum->status : -1;
        sum->count = add_counts(sum->count, process.count);
        sum->crash = sum->crash.signal ? sum->crash : process.crash;
    }
    for (TtId id = known; id < sums->len; id++) {
        TtProcess *added = &g_array_index(sums, TtProcess, id);
        added->parent = tt_merge_map(ids, added->parent);
    }
    return ids;
}

static TtId *add_threads(TtMerger *merger, const TtSession *session) {
    g_autofree TtId *processes = add_processes(merger, session);
    GArray *sums = tt_builder_session(merger->builder)->threads;
    g_autoptr(GHashTable) seen = g_hash_table_new_full(tt_hash_text, g_str_equal, g_free, NULL);
    TtId *ids = g_new0(TtId, session->threads->len + 1);
    for (TtId id = 0; id < session->threads->len; id++) {
        TtThread thread = g_array_index(session->threads, TtThread, id);
        thread.process = tt_merge_map(processes, thread.process);
        g_autofree char *kind =
            g_strdup_printf("%u %s", thread.process, thread.name ? thread.name : "");
        ids[id] = match(merger->threads, seen, kind, sums->len);
        if (ids[id] == sums->len) {
            thread.name = tt_builder_intern(merger->builder, thread.name);
            g_array_append_val(sums, thread);
            continue;
        }
        TtThread *sum = &g_array_index(sums, TtThread, ids[id]);
        sum->tid = sum->tid == thread.tid ? sum->tid : 0;
        sum->count = add_counts(sum->count, thread.count);
        sum->user = tt_figure_add(sum->user, thread.user);
        sum->system = tt_figure_add(sum->system, thread.system);
    }
    return ids;
}

static int slowest_first(gconstpointer left, gconstpointer right) {
    const TtSlowCall *a = left, *b = right;
    if (a->duration != b->duration)
        return a->duration > b->duration ? -1 : 1;
    return (a->start > b->start) - (a->start < b->start);
}

static void keep_slowest(GArray *calls) {
    g_array_sort(calls, slowest_first);
    g_array_set_size(calls, MIN(calls->len, MAX_SLOW_CALLS));
}

// A run that timers measured has its counts on its paths. They are needed by thread if any other
// run was sampled, which is known only at the end.
static void add_thread_counts(TtMerger *merger, const TtMergeInput *input, const TtId *threads) {
    const TtSession *session = input->session;
    merger->has_counts |= session->counts->len > 0;
    merger->lacks_path_counts |= session->nodes->len > 0 && !tt_session_has_path_counts(session);
    if (session->counts->len == 0 && session->info.method)
        tt_copy_path_counts(merger->builder, session, input->functions, threads);
    else if (session->counts->len == 0)
        merger->lacks_counts = TRUE;
    for (guint i = 0; i < session->counts->len; i++) {
        const TtCount *count = &g_array_index(session->counts, TtCount, i);
        tt_builder_add_count(merger->builder, tt_merge_map(threads, count->thread),
                             tt_merge_map(input->functions, count->caller),
                             input->functions[count->callee], count->calls);
    }
}

// The runs follow each other, so that the work of one does not hide the waits of another.
static void add_waits(TtMerger *merger, const TtMergeInput *input, const TtId *threads) {
    const TtSession *sum = tt_builder_session(merger->builder);
    TtWaitCopy copy = {threads, .functions = input->functions};
    for (TtId id = 0; id < sum->wait_spans->len; id++)
        copy.shift = MAX(copy.shift, tt_wait_span(sum, id)->end);
    tt_waits_copy(merger->builder, input->session, &copy);
}

void tt_merge_add_paths(TtMerger *merger, const TtMergeInput *input) {
    const TtSession *session = input->session;
    merger->lacks_paths |= session->nodes->len == 0 && session->functions->len > 0;
    g_autofree TtId *threads = add_threads(merger, session);
    g_autofree TtId *nodes = g_new0(TtId, session->nodes->len + 1);
    for (TtId id = 0; id < session->nodes->len; id++) {
        const TtNode *node = tt_session_node(session, id);
        nodes[id] = tt_builder_add_node(
            merger->builder, tt_merge_map(nodes, node->parent), input->functions[node->function],
            tt_merge_map(threads, node->thread), node->calls, tt_merge_scale(input, node->func));
        tt_builder_add_waiting(merger->builder, nodes[id], node->waiting_func);
    }
    add_thread_counts(merger, input, threads);
    tt_merge_add_lines(merger, input, threads, nodes);
    add_waits(merger, input, threads);
    for (guint i = 0; i < session->links->len; i++) {
        const TtLink *link = &g_array_index(session->links, TtLink, i);
        tt_builder_add_link(merger->builder, nodes[link->caller], nodes[link->callee], link->calls);
    }
    GArray *slow_calls = tt_builder_session(merger->builder)->slow_calls;
    for (guint i = 0; i < session->slow_calls->len; i++) {
        TtSlowCall call = g_array_index(session->slow_calls, TtSlowCall, i);
        call.function = input->functions[call.function];
        call.thread = tt_merge_map(threads, call.thread);
        call.node = tt_merge_map(nodes, call.node);
        call.start = tt_merge_scale(input, call.start);
        call.duration = tt_merge_scale(input, call.duration);
        g_array_append_val(slow_calls, call);
    }
    if (slow_calls->len > 2 * MAX_SLOW_CALLS)
        keep_slowest(slow_calls);
}

void tt_merge_finish_paths(TtMerger *merger) {
    TtSession *sum = tt_builder_session(merger->builder);
    keep_slowest(sum->slow_calls);
    if (!merger->has_counts || merger->lacks_paths || merger->lacks_counts)
        g_array_set_size(sum->counts, 0);
    // A sampled run may have taken any path without a sample to show it.
    for (TtId id = 0; merger->lacks_path_counts && id < sum->nodes->len; id++)
        g_array_index(sum->nodes, TtNode, id).calls = TT_UNKNOWN;
    if (merger->lacks_path_counts)
        g_array_set_size(sum->links, 0);
    if (!merger->lacks_paths || sum->nodes->len == 0)
        return;
    tt_builder_warn(merger->builder,
                    _("Call paths were left out, because not all merged profiles have them."));
    g_array_set_size(sum->nodes, 0);
    for (TtId id = 0; id < sum->frames->len; id++)
        g_array_index(sum->frames, TtFrame, id).node = TT_NO_ID;
    g_array_set_size(sum->links, 0);
    for (guint i = 0; i < sum->slow_calls->len; i++)
        g_array_index(sum->slow_calls, TtSlowCall, i).node = TT_NO_ID;
}
