#include "data/model/session.h"

#include "data/model/session-private.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *const tt_function_flag_names[] = {"library",   "estimated", "too-short", "suspect",
                                              "synthetic", "region",    "root",      "local",
                                              "untimed",   "inlined",   "split",     NULL};

TtId *tt_ids_new_absent(gsize count) {
    return memset(g_new(TtId, count + 1), 0xFF, (count + 1) * sizeof(TtId));
}

TtSession *tt_session_ref(const TtSession *session) {
    return g_atomic_rc_box_acquire((gpointer)session);
}

static TtSession *new_borrower(const TtSession *session) {
    TtSession *view = g_atomic_rc_box_new0(TtSession);
    memcpy(view, session, offsetof(TtSession, time_shares));
    g_mutex_init(&view->time_shares.lock);
    g_mutex_init(&view->labels.lock);
    return view;
}

TtSession *tt_session_new_view(const TtSession *origin) {
    g_return_val_if_fail(!origin->origin, NULL);
    TtSession *view = new_borrower(origin);
    view->origin = tt_session_ref(origin);
    for (const TtSessionTable *table = tt_session_tables; table->row_size; table++)
        if (table->per_event)
            *tt_session_rows(view, table) = g_array_copy(*tt_session_rows(origin, table));
    return view;
}

TtSession *tt_session_new_relative(const TtSession *session, gint64 reference) {
    TtSession *view = new_borrower(session);
    view->origin = (TtSession *)tt_session_origin(session);
    view->absolute = tt_session_ref(session);
    view->reference = reference;
    return view;
}

static void clear_memo(TtMemo *memo) {
    if (memo->value)
        memo->free(memo->value);
    g_mutex_clear(&memo->lock);
}

// What a view shares with its origin, besides tables.
static void free_shared(TtSession *session) {
    TtIndex *indexes[] = {&session->callers, &session->callees, &session->children,
                          &session->sites_to};
    for (gsize i = 0; i < G_N_ELEMENTS(indexes); i++) {
        g_free(indexes[i]->first);
        g_free(indexes[i]->rows);
    }
    g_ptr_array_unref(session->warnings);
    g_string_chunk_free(session->strings);
}

static void clear_session(gpointer data) {
    TtSession *session = data;
    clear_memo(&session->time_shares);
    clear_memo(&session->labels);
    if (session->absolute) {
        tt_session_unref(session->absolute);
        return;
    }
    gboolean borrows = session->origin && !tt_session_shows_heap(session);
    for (const TtSessionTable *table = tt_session_tables; table->row_size; table++)
        if (table->per_event || !borrows)
            g_array_unref(*tt_session_rows(session, table));
    if (session->origin)
        tt_session_unref(session->origin);
    if (!borrows)
        free_shared(session);
}

void tt_session_unref(TtSession *session) {
    g_atomic_rc_box_release_full(session, clear_session);
}

static TtIds rows_of(const TtIndex *index, guint32 key) {
    g_assert(index->first); // Only a finished session has indexes.
    return (TtIds){index->rows + index->first[key], index->first[key + 1] - index->first[key]};
}

TtIds tt_session_callers(const TtSession *session, TtId function) {
    g_return_val_if_fail(function < session->functions->len, (TtIds){0});
    return rows_of(&session->callers, function);
}

TtIds tt_session_callees(const TtSession *session, TtId function) {
    g_return_val_if_fail(function < session->functions->len, (TtIds){0});
    return rows_of(&session->callees, function);
}

TtIds tt_session_sites(const TtSession *session, TtId callee) {
    return session->sites->len ? rows_of(&session->sites_to, callee) : (TtIds){NULL, 0};
}

TtIds tt_session_children(const TtSession *session, TtId node) {
    g_return_val_if_fail(node == TT_NO_ID || node < session->nodes->len, (TtIds){0});
    return rows_of(&session->children, node == TT_NO_ID ? session->nodes->len : node);
}

TtId tt_session_find_ancestor(const TtSession *session, TtId node, TtId function) {
    while (node != TT_NO_ID && tt_session_node(session, node)->function != function)
        node = tt_session_node(session, node)->parent;
    return node;
}

static int compare_to_durations(const void *key, const void *row) {
    TtId wanted = *(const TtId *)key, found = ((const TtDurations *)row)->function;
    return (wanted > found) - (wanted < found);
}

const TtDurations *tt_session_durations(const TtSession *session, TtId function) {
    if (session->durations->len == 0)
        return NULL;
    return bsearch(&function, session->durations->data, session->durations->len,
                   sizeof(TtDurations), compare_to_durations);
}

gint64 tt_session_percentile(const TtSession *session, TtId function, double fraction) {
    const TtDurations *durations = tt_session_durations(session, function);
    if (!durations || durations->bucket_count == 0)
        return TT_UNKNOWN;
    return tt_histogram_percentile(
        &g_array_index(session->buckets, TtBucket, durations->first_bucket),
        durations->bucket_count, fraction, durations->min, durations->max);
}

gboolean tt_session_has_counts(const TtSession *session) {
    for (TtId id = 0; id < session->functions->len; id++)
        if (tt_session_function(session, id)->calls != TT_UNKNOWN)
            return TRUE;
    return FALSE;
}

gboolean tt_session_has_path_counts(const TtSession *session) {
    for (TtId id = 0; id < session->nodes->len; id++)
        if (tt_session_node(session, id)->calls != TT_UNKNOWN)
            return TRUE;
    return FALSE;
}

gboolean tt_session_is_counted_elsewhere(const TtSession *session, const TtEdge *edge) {
    const TtFunction *caller = tt_session_function(session, edge->caller);
    const TtFunction *callee = tt_session_function(session, edge->callee);
    gboolean from_library = caller->calls == TT_UNKNOWN || caller->flags & TT_FUNCTION_LIBRARY;
    return edge->calls == TT_UNKNOWN && callee->calls > 0 &&
           !(from_library && callee->flags & TT_FUNCTION_LIBRARY);
}

gboolean tt_function_is_nameless(const TtFunction *function) {
    const char *plus = strrchr(function->symbol, '+');
    return plus && function->address && g_str_has_prefix(plus, "+0x") &&
           g_ascii_strtoull(plus + 1, NULL, 16) == function->address;
}

const char *tt_session_module_name(const TtSession *session, TtId module) {
    const char *path = tt_session_module(session, module)->path;
    const char *slash = path ? strrchr(path, '/') : NULL;
    return slash && slash[1] ? slash + 1 : path;
}

double tt_range_variance(const TtRange *range, gint64 sum, guint32 runs) {
    if (sum == TT_UNKNOWN || runs < 2)
        return NAN;
    // Rounding in the squares must not invent a spread between equal figures.
    if (range->min == range->max && range->min != TT_UNKNOWN)
        return 0;
    return fmax(range->squares - (double)sum * (double)sum / runs, 0) / (runs - 1);
}
