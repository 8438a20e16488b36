#include "data/analysis/inlining/inlining.h"

#include "data/analysis/filter/apply.h"
#include "data/analysis/filter/system-code.h"
#include "data/analysis/inlining/inlining-private.h"
#include "data/demangle/demangle.h"
#include "data/model/copy.h"
#include "data/model/events.h"
#include "data/model/heap-tables.h"
#include "data/model/located-sites.h"

static gboolean has_inlined_rows(const TtSession *session) {
    for (TtId id = 0; id < session->functions->len; id++)
        if (tt_session_function(session, id)->flags & TT_FUNCTION_INLINED)
            return TRUE;
    return FALSE;
}

static gboolean can_expand(const TtSession *session) {
    return session->inlined_calls->len > 0 && tt_frames_have_nodes(session);
}

gboolean tt_inlining_is_known(const TtSession *session) {
    return can_expand(session) || has_inlined_rows(session);
}

TtInlining tt_inlining_resolve(const TtSession *session, TtInlining inlining) {
    if (inlining != TT_INLINING_USUAL)
        return inlining;
    if (!can_expand(session))
        return TT_INLINING_ALL;
    return session->info.times_sampled && session->spreads->len == 0 ? TT_INLINING_OWN
                                                                     : TT_INLINING_NONE;
}

// Only a function that has time or allocations gets a row: thousands of others have nothing to
// show.
static guint8 *choose_calls(const TtSession *session, TtInlining inlining, gboolean *any) {
    guint count = session->inlined_calls->len;
    g_autofree guint8 *hit = g_new0(guint8, (gsize)count + 1);
    for (TtId id = 0; id < session->frames->len; id++)
        hit[MIN(tt_session_location(session, tt_session_frame(session, id)->location)->inlined,
                count)] = TRUE;
    for (TtId id = 0; id < session->heap_frames->len; id++)
        hit[MIN(tt_heap_frame_location(session, id)->inlined, count)] = TRUE;
    g_autoptr(GHashTable) verdicts = g_hash_table_new(NULL, NULL); // Symbols are interned.
    for (TtId id = count; id-- > 0;) {
        const TtInlinedCall *call = tt_session_inlined_call(session, id);
        hit[MIN(call->outer, count)] |= hit[id];
        if (!hit[id] || g_hash_table_contains(verdicts, call->symbol))
            continue;
        g_autofree char *name = inlining == TT_INLINING_OWN ? tt_demangle(call->symbol) : NULL;
        gboolean shown = inlining == TT_INLINING_ALL ||
                         !tt_system_code_has_source(call->file, name ? name : call->symbol);
        g_hash_table_insert(verdicts, (gpointer)call->symbol, GINT_TO_POINTER(shown));
        *any |= shown;
    }
    guint8 *shown = g_new0(guint8, (gsize)count + 1);
    for (TtId id = 0; id < count; id++)
        shown[id] =
            g_hash_table_lookup(verdicts, tt_session_inlined_call(session, id)->symbol) != 0;
    return shown;
}

static TtId add_inlined_function(TtBuilder *builder, const TtInlinedCall *call, TtId module) {
    TtFunction like = {.symbol = call->symbol,
                       .file = call->file,
                       .flags = TT_FUNCTION_INLINED | TT_FUNCTION_LOCAL};
    TtId id = tt_builder_function_like(builder, &like, module);
    tt_builder_edit_function(builder, id)->line = call->line;
    return id;
}

// A function is at the line that calls the next one within it, even if that one is not shown.
static void add_steps(TtExpansion *expansion, const TtLocation *old, const guint8 *shown) {
    const TtSession *session = expansion->session;
    TtId module = tt_session_function(session, old->function)->module;
    TtId steps[TT_DEEPEST_INLINING + 1];
    guint count = 0;
    TtLocation step = {TT_NO_ID, TT_NO_ID, old->address, old->file, old->line};
    for (TtId id = old->inlined; id != TT_NO_ID;) {
        const TtInlinedCall *call = tt_session_inlined_call(session, id);
        if (shown[id] && count < TT_DEEPEST_INLINING) {
            step.function = add_inlined_function(expansion->builder, call, module);
            steps[count++] = tt_builder_location(expansion->builder, &step);
        }
        step.file = call->call_file;
        step.line = call->call_line;
        id = call->outer;
    }
    step.function = old->function;
    steps[count++] = tt_builder_location(expansion->builder, &step);
    while (count-- > 0)
        g_array_append_val(expansion->steps, steps[count]);
}

static TtId function_at(const TtExpansion *expansion, TtId location) {
    return tt_session_location(expansion->draft, location)->function;
}

// Calls that were made from inlined code move from the host to the function that made them. The
// counts of unknown size say who leads to that function, for filters that follow the counts.
static void add_counts(TtExpansion *expansion) {
    const TtSession *session = expansion->session;
    TtBuilder *builder = expansion->builder;
    if (session->counts->len == 0 && tt_session_has_path_counts(session))
        tt_copy_path_counts(builder, session, NULL, NULL);
    for (guint i = 0; i < session->counts->len; i++) {
        TtCount count = g_array_index(session->counts, TtCount, i);
        tt_builder_add_count(builder, count.thread, count.caller, count.callee, count.calls);
    }
    gboolean counted = expansion->draft->counts->len > 0;
    for (guint i = 0; counted && i < session->location_counts->len; i++) {
        TtLocationCount count = g_array_index(session->location_counts, TtLocationCount, i);
        TtIds steps = tt_expansion_steps(expansion, count.location);
        count.location = steps.ids[steps.count - 1];
        tt_builder_add_location_count(builder, &count);
        if (steps.count == 1 || count.calls <= 0)
            continue;
        tt_builder_add_count(builder, count.thread, function_at(expansion, steps.ids[0]),
                             count.callee, -count.calls);
        tt_builder_add_count(builder, count.thread, function_at(expansion, count.location),
                             count.callee, count.calls);
        for (guint step = 1; step < steps.count; step++)
            tt_builder_add_count(builder, count.thread, function_at(expansion, steps.ids[step - 1]),
                                 function_at(expansion, steps.ids[step]), TT_UNKNOWN);
    }
}

static void add_functions(TtExpansion *expansion) {
    const TtSession *session = expansion->session;
    for (TtId id = 0; id < session->functions->len; id++) {
        TtFunction function = *tt_session_function(session, id);
        function.calls = function.tree = function.func = 0;
        function.waiting_tree = function.waiting_func = 0;
        tt_copy_function(expansion->builder, &function);
    }
}

// Puts back what paths cannot give, as the time of a region.
static void settle_functions(TtExpansion *expansion) {
    for (TtId id = 0; id < expansion->draft->functions->len; id++) {
        TtFunction *function = tt_builder_edit_function(expansion->builder, id);
        if (id >= expansion->session->functions->len) {
            function->calls = TT_UNKNOWN;
            continue;
        }
        const TtFunction *old = tt_session_function(expansion->session, id);
        function->calls = old->calls;
        function->tree = old->tree;
        function->waiting_tree = old->waiting_tree;
        if (function->func != old->func)
            function->raw_func = TT_UNKNOWN;
    }
}

static void add_sites(TtExpansion *expansion) {
    const TtSession *session = expansion->session;
    g_autofree guint8 *relocated = g_new0(guint8, (gsize)expansion->draft->functions->len + 1);
    for (TtId id = 0; id < session->locations->len; id++)
        relocated[tt_session_location(session, id)->function] |=
            tt_session_location(session, id)->inlined != TT_NO_ID;
    for (TtId id = session->functions->len; id < expansion->draft->functions->len; id++)
        relocated[id] = TRUE;
    tt_builder_locate_sites(expansion->builder, session->sites, relocated);
}

static void move_counters(TtExpansion *expansion) {
    g_autofree TtId *locations = tt_counters_locate(expansion->session);
    for (TtId id = 0; id < expansion->draft->counters->len; id++) {
        if (locations[id] == TT_NO_ID)
            continue;
        TtCounter *counter = &g_array_index(expansion->draft->counters, TtCounter, id);
        TtIds steps = tt_expansion_steps(expansion, locations[id]);
        const TtLocation *call = tt_session_location(expansion->draft, steps.ids[steps.count - 1]);
        counter->caller = call->function;
        counter->file = call->file;
        counter->line = call->line;
    }
}

static void expand_heap(TtExpansion *expansion) {
    const TtSession *session = expansion->session;
    guint count = session->heap_frames->len;
    g_autofree TtId *ids = tt_ids_new_absent(count);
    for (TtId id = 0; id < count; id++) {
        TtIds steps = tt_expansion_steps(expansion, tt_heap_frame(session, id)->location);
        ids[id] = ids[MIN(tt_heap_frame(session, id)->parent, count)];
        for (guint i = 0; i < steps.count; i++)
            ids[id] = tt_builder_heap_frame(expansion->builder, ids[id], steps.ids[i]);
    }
    for (guint i = 0; i < expansion->draft->allocations->len; i++) {
        TtId *frame = &g_array_index(expansion->draft->allocations, TtAllocation, i).frame;
        *frame = ids[*frame];
    }
}

// Copies the tables that inlining does not change, but for their ids of nodes and frames.
static void add_others(TtExpansion *expansion) {
    const TtSession *session = expansion->session;
    TtSession *draft = expansion->draft;
    tt_copy_other_tables(expansion->builder, session,
                         (const GArray *[]){session->inlined_calls, session->spreads,
                                            session->links, session->edges, session->sites,
                                            session->location_counts, session->heap_frames, NULL});
    move_counters(expansion);
    expand_heap(expansion);
    for (guint i = 0; i < draft->slow_calls->len; i++) {
        TtId *node = &g_array_index(draft->slow_calls, TtSlowCall, i).node;
        *node = expansion->homes[MIN(*node, session->nodes->len)];
    }
    for (guint i = 0; i < draft->samples->len; i++) {
        TtSample *sample = &g_array_index(draft->samples, TtSample, i);
        sample->frame = expansion->frames[MIN(sample->frame, session->frames->len)];
        sample->node = sample->frame == TT_NO_ID ? expansion->homes[sample->node]
                                                 : tt_session_frame(draft, sample->frame)->node;
    }
}

static TtSession *expand(const TtSession *session, const guint8 *shown) {
    TtBuilder *builder = tt_copy_begin(session);
    g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(TtId));
    g_autofree guint32 *first_step = g_new0(guint32, (gsize)session->locations->len + 1);
    g_autofree TtId *homes = tt_ids_new_absent(session->nodes->len);
    g_autofree TtId *frames = tt_ids_new_absent(session->frames->len);
    TtExpansion expansion = {session, builder, tt_builder_session(builder), steps, first_step,
                             homes,   frames};
    add_functions(&expansion);
    for (TtId id = 0; id < session->locations->len; id++) {
        add_steps(&expansion, tt_session_location(session, id), shown);
        first_step[id + 1] = steps->len;
    }
    tt_expansion_add_paths(&expansion);
    add_counts(&expansion);
    tt_builder_derive_from_nodes(builder);
    tt_builder_keep_paths(builder);
    settle_functions(&expansion);
    add_sites(&expansion);
    add_others(&expansion);
    return tt_builder_finish(builder);
}

TtSession *tt_inlining_apply(const TtSession *session, TtInlining inlining) {
    const TtSession *origin = tt_session_origin(session);
    inlining = tt_inlining_resolve(origin, inlining);
    if (inlining == TT_INLINING_NONE && has_inlined_rows(origin)) {
        g_autoptr(TtFilter) filter = tt_filter_new();
        filter->only_compiled = TRUE;
        return tt_filter_apply(session, filter, NULL, NULL);
    }
    if (inlining < TT_INLINING_OWN || !can_expand(origin))
        return tt_session_ref(session);
    gboolean any = FALSE;
    g_autofree guint8 *shown = choose_calls(origin, inlining, &any);
    if (!any)
        return tt_session_ref(session);
    g_autoptr(TtSession) expanded = expand(origin, shown);
    return tt_event_select(expanded, session->info.event);
}
