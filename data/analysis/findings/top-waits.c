#include "data/analysis/findings/top-waits.h"

#include "data/analysis/waits/wait-list.h"
#include "data/util/hash.h"

#include <string.h>

// Of the running time, and of all the waiting.
#define NOTABLE_WAITING 0.05
#define LEAST_WAIT 0.001

gboolean tt_waits_are_notable(const TtSession *session) {
    return session->info.event == TT_EVENT_RUNNING && session->nodes->len > 0 &&
           (double)session->waiting > NOTABLE_WAITING * (double)MAX(session->total, 0);
}

static gboolean is_in_library(const TtSession *session, const TtFunction *function) {
    const char *name =
        function->module == TT_NO_ID ? NULL : tt_session_module_name(session, function->module);
    return name && strstr(name, ".so");
}

// For each node, the node by which its library was entered, or else itself.
static TtId *find_entries(const TtSession *session) {
    TtId *entries = g_new0(TtId, (gsize)session->nodes->len + 1);
    for (TtId id = 0; id < session->nodes->len; id++) {
        const TtNode *node = tt_session_node(session, id);
        const TtFunction *function = tt_session_function(session, node->function);
        entries[id] = id;
        if (node->parent == TT_NO_ID)
            continue;
        const TtFunction *caller =
            tt_session_function(session, tt_session_node(session, node->parent)->function);
        // A bucket, such as the kernel's, tells less than its caller.
        gboolean is_bucket = (function->flags & (TT_FUNCTION_SYNTHETIC | TT_FUNCTION_REGION |
                                                 TT_FUNCTION_LIBRARY)) == TT_FUNCTION_SYNTHETIC &&
                             function->calls == TT_UNKNOWN;
        gboolean is_internal = function->calls == TT_UNKNOWN &&
                               caller->module == function->module &&
                               is_in_library(session, function) &&
                               tt_session_node(session, entries[node->parent])->parent != TT_NO_ID;
        if (is_bucket || is_internal)
            entries[id] = entries[node->parent];
    }
    return entries;
}

static guint hash_wait(gconstpointer key) {
    const TtWait *wait = key;
    return (guint)tt_hash_mix(wait->function, wait->caller);
}

static gboolean same_wait(gconstpointer left, gconstpointer right) {
    const TtWait *a = left, *b = right;
    return a->function == b->function && a->caller == b->caller;
}

static int longest_first(gconstpointer left, gconstpointer right) {
    const TtWait *a = left, *b = right;
    if (a->waiting != b->waiting)
        return a->waiting > b->waiting ? -1 : 1;
    if (a->function != b->function)
        return a->function < b->function ? -1 : 1;
    return (a->caller > b->caller) - (a->caller < b->caller);
}

static void add_wait(GHashTable *sums, TtId function, TtId caller, gint64 waiting) {
    TtWait wanted = {function, caller, 0};
    TtWait *sum = g_hash_table_lookup(sums, &wanted);
    if (!sum)
        g_hash_table_add(sums, sum = g_memdup2(&wanted, sizeof wanted));
    sum->waiting = tt_figure_add(sum->waiting, waiting);
}

static void add_all_waiting(GHashTable *sums, const TtSession *session) {
    g_autofree TtId *entries = find_entries(session);
    for (TtId id = 0; id < session->nodes->len; id++) {
        gint64 waiting = tt_session_node(session, id)->waiting_func;
        const TtNode *entry = tt_session_node(session, entries[id]);
        if (waiting > 0)
            add_wait(sums, entry->function,
                     entry->parent == TT_NO_ID ? TT_NO_ID
                                               : tt_session_node(session, entry->parent)->function,
                     waiting);
    }
}

static void add_blocking_waits(GHashTable *sums, const TtSession *session) {
    g_autoptr(TtWaitList) list = tt_wait_list_new(session);
    for (guint i = 0; i < list->blocking; i++) {
        const TtWaitRow *row = tt_wait_list_row(list, i);
        TtId caller =
            row->place.caller == TT_NO_ID ? TT_NO_ID : tt_wait_list_function(list, row->place);
        TtId call = row->place.call == TT_NO_ID ? TT_NO_ID
                                                : tt_wait_frame(session, row->place.call)->function;
        if (call != TT_NO_ID)
            add_wait(sums, call, caller, row->time);
        else if (caller != TT_NO_ID)
            add_wait(sums, caller, TT_NO_ID, row->time);
    }
}

GArray *tt_top_waits(const TtSession *session, guint count) {
    g_autoptr(GHashTable) sums = g_hash_table_new_full(hash_wait, same_wait, g_free, NULL);
    if (session->wait_spans->len > 0)
        add_blocking_waits(sums, session);
    else
        add_all_waiting(sums, session);
    GArray *waits = g_array_new(FALSE, FALSE, sizeof(TtWait));
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, sums);
    for (gpointer wait; g_hash_table_iter_next(&iterator, &wait, NULL);)
        if ((double)((TtWait *)wait)->waiting >= LEAST_WAIT * (double)session->waiting)
            g_array_append_vals(waits, wait, 1);
    g_array_sort(waits, longest_first);
    return g_array_set_size(waits, MIN(waits->len, count));
}
