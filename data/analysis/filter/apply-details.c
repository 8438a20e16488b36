// Sites and durations are recorded for the whole run and not by path. So they last only where a
// filter keeps all that they sum.
#include "data/analysis/filter/apply-private.h"
#include "data/model/priority-queue.h"

#include <glib/gi18n.h>

static const TtEdge *find_edge(GHashTable *edges, const TtSite *site) {
    return g_hash_table_lookup(edges, &(TtEdge){.caller = site->caller, .callee = site->callee});
}

// Sets the figures of a site whose edge was `before` and is `now`.
static void refigure_site(const TtFilterPass *pass, TtSite *site, gboolean whole,
                          const TtEdge *before, const TtEdge *now) {
    const TtSelection *selection = pass->selection;
    gboolean same_edges = !selection->folded && !selection->visible && !selection->groups;
    if (same_edges && before && before->calls == site->calls && site->calls != TT_UNKNOWN) {
        // The edge's only site.
        site->calls = now->calls;
        site->time = before->time == site->time ? now->time : TT_UNKNOWN;
        site->waiting = now->waiting;
    } else if (!whole && !(same_edges && before && before->calls == now->calls &&
                           before->time == now->time)) {
        site->calls = site->time = TT_UNKNOWN;
    } else if (selection->visible || selection->groups) {
        site->time = TT_UNKNOWN;
    }
}

static void carry_sites(TtFilterPass *pass) {
    const TtSession *session = pass->session;
    if (session->sites->len == 0)
        return;
    g_autoptr(GHashTable) old_edges = tt_filter_index_edges(session);
    g_autoptr(GHashTable) new_edges = tt_filter_index_edges(tt_builder_session(pass->builder));
    for (guint i = 0; i < session->sites->len; i++) {
        const TtSite *old = &g_array_index(session->sites, TtSite, i);
        TtSite site = *old;
        site.caller = pass->functions[old->caller];
        site.callee = pass->functions[old->callee];
        const TtEdge *now = find_edge(new_edges, &site);
        if (!now || (pass->selection->folded && pass->selection->folded[old->callee]))
            continue;
        refigure_site(pass, &site, !pass->partial[old->caller], find_edge(old_edges, old), now);
        tt_builder_add_site(pass->builder, &site);
    }
}

// Sums the durations of the old functions in `members`, which became one new function.
static void add_durations(TtFilterPass *pass, const TtWeightedId *members, guint count) {
    const TtSession *session = pass->session;
    TtSession *draft = tt_builder_session(pass->builder);
    TtDurations sum = {members->extra, draft->buckets->len, 0, 0, G_MAXINT64, 0};
    gint64 calls[TT_HISTOGRAM_BUCKETS] = {0};
    for (guint i = 0; i < count; i++) {
        const TtDurations *row = &g_array_index(session->durations, TtDurations, members[i].id);
        sum.timed = tt_figure_add(sum.timed, row->timed);
        sum.min = MIN(sum.min, row->min);
        sum.max = MAX(sum.max, row->max);
        for (guint32 k = 0; k < row->bucket_count; k++) {
            TtBucket bucket = g_array_index(session->buckets, TtBucket, row->first_bucket + k);
            calls[bucket.index] = tt_figure_add(calls[bucket.index], bucket.calls);
        }
    }
    for (guint32 index = 0; index < TT_HISTOGRAM_BUCKETS; index++)
        if (calls[index] != 0)
            g_array_append_vals(draft->buckets, &(TtBucket){index, calls[index]}, 1);
    sum.bucket_count = draft->buckets->len - sum.first_bucket;
    g_array_append_val(draft->durations, sum);
}

static void carry_durations(TtFilterPass *pass) {
    const TtSession *session = pass->session;
    gsize count = tt_builder_session(pass->builder)->functions->len;
    g_autofree guint8 *partial = g_new0(guint8, count + 1);
    for (TtId id = 0; id < session->functions->len; id++)
        partial[MIN(pass->functions[id], count)] |= pass->partial[id];

    g_autoptr(GArray) rows = tt_priority_queue_new();
    gboolean lost = FALSE;
    for (guint i = 0; i < session->durations->len; i++) {
        TtId id = pass->functions[g_array_index(session->durations, TtDurations, i).function];
        if (id != TT_NO_ID && partial[id])
            lost = TRUE;
        else if (id != TT_NO_ID)
            tt_priority_queue_append(rows, id, i, id);
    }
    tt_priority_queue_sort(rows);
    for (guint first = 0, end = 0; first < rows->len; first = end) {
        while (end < rows->len &&
               tt_priority_queue_at(rows, end)->extra == tt_priority_queue_at(rows, first)->extra)
            end++;
        add_durations(pass, tt_priority_queue_at(rows, first), end - first);
    }
    if (lost)
        tt_builder_warn(pass->builder, "%s",
                        _("Durations of calls are unknown for functions that also ran outside the "
                          "part shown."));
}

static void carry_slow_calls(TtFilterPass *pass) {
    const TtSession *session = pass->session;
    for (guint i = 0; i < session->slow_calls->len; i++) {
        TtSlowCall call = g_array_index(session->slow_calls, TtSlowCall, i);
        // Without its path, a call is known to be in focus only if all of its function's are.
        gboolean kept = call.node != TT_NO_ID
                            ? pass->outcomes[call.node].kept
                            : pass->selection->focuses->len == 0 || !pass->partial[call.function];
        if (!kept || pass->functions[call.function] == TT_NO_ID ||
            !tt_filter_pass_keeps_thread(pass, call.thread))
            continue;
        call.function = pass->functions[call.function];
        call.thread = tt_filter_pass_thread(pass, call.thread);
        call.node = call.node == TT_NO_ID ? TT_NO_ID : pass->outcomes[call.node].anchor;
        g_array_append_val(tt_builder_session(pass->builder)->slow_calls, call);
    }
}

void tt_filter_apply_details(TtFilterPass *pass) {
    carry_sites(pass);
    carry_durations(pass);
    carry_slow_calls(pass);
}
