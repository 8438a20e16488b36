// Allocations have call paths of their own, which a filter judges as it does the session's.
#include "data/analysis/filter/apply-private.h"
#include "data/model/heap-tables.h"

// What became of a heap frame, as in TtNodeOutcome.
typedef struct {
    guint32 focuses;
    gboolean kept, counted;
    gboolean used; // An allocation that stays is on it, or below it.
    TtId anchor;
} Outcome;

static TtId function_of(const TtSession *session, TtId frame) {
    return tt_heap_frame_location(session, frame)->function;
}

static Outcome judge(const TtSelection *selection, TtId function, const Outcome *above) {
    const GPtrArray *focuses = selection->focuses;
    Outcome outcome = {above ? above->focuses : 0, .anchor = TT_NO_ID};
    gboolean has_caller = above && above->focuses == focuses->len;
    while (outcome.focuses < focuses->len &&
           ((const guint8 *)focuses->pdata[outcome.focuses])[function])
        outcome.focuses++;
    if (outcome.focuses < focuses->len)
        return outcome;
    gboolean folded = has_caller && selection->folded && selection->folded[function];
    outcome.kept = !folded && (!selection->visible || selection->visible[function]);
    outcome.counted = folded ? above->counted : outcome.kept;
    return outcome;
}

static gboolean stays(const TtFilterPass *pass, const Outcome *outcomes, const TtAllocation *row) {
    return outcomes[row->frame].counted && tt_filter_pass_keeps_thread(pass, row->thread);
}

static Outcome *judge_all(const TtFilterPass *pass) {
    const TtSession *session = pass->session;
    Outcome *outcomes = g_new0(Outcome, (gsize)session->heap_frames->len + 1);
    for (TtId id = 0; id < session->heap_frames->len; id++) {
        TtId parent = tt_heap_frame(session, id)->parent;
        outcomes[id] = judge(pass->selection, function_of(session, id),
                             parent == TT_NO_ID ? NULL : &outcomes[parent]);
    }
    for (TtId id = 0; id < session->allocations->len; id++) {
        const TtAllocation *row = tt_session_allocation(session, id);
        for (TtId at = stays(pass, outcomes, row) ? row->frame : TT_NO_ID;
             at != TT_NO_ID && !outcomes[at].used; at = tt_heap_frame(session, at)->parent)
            outcomes[at].used = TRUE;
    }
    return outcomes;
}

// No path of times may have given it a row, and then nothing says how often it was called.
static void keep_function(TtFilterPass *pass, TtId id) {
    guint known = tt_builder_session(pass->builder)->functions->len;
    if (tt_filter_pass_map_function(pass, id) >= known)
        tt_builder_edit_function(pass->builder, known)->calls = TT_UNKNOWN;
}

// A group is no place in the code, and calls within it stay in its frame.
static TtId add_frame(TtFilterPass *pass, TtId parent, TtId id, const TtId *locations) {
    if (locations)
        return tt_builder_heap_frame(pass->builder, parent,
                                     locations[tt_heap_frame(pass->session, id)->location]);
    TtLocation group = {pass->functions[function_of(pass->session, id)], .inlined = TT_NO_ID};
    if (parent != TT_NO_ID &&
        function_of(tt_builder_session(pass->builder), parent) == group.function)
        return parent;
    return tt_builder_heap_frame(pass->builder, parent, tt_builder_location(pass->builder, &group));
}

// The curve is of everything together.
static void carry_curve(TtFilterPass *pass) {
    const TtSelection *selection = pass->selection;
    TtSession *draft = tt_builder_session(pass->builder);
    const GArray *points = pass->session->heap_points;
    if (!selection->threads && selection->focuses->len == 0 && !selection->visible)
        g_array_append_vals(draft->heap_points, points->data, points->len);
    else
        draft->info.heap.peak = draft->info.heap.peak_time = 0;
}

void tt_filter_apply_heap(TtFilterPass *pass) {
    const TtSession *session = pass->session;
    if (!session->info.heap.is_recorded)
        return;
    g_autofree Outcome *outcomes = judge_all(pass);
    for (TtId id = 0; id < session->heap_frames->len; id++)
        if (outcomes[id].used && outcomes[id].kept)
            keep_function(pass, function_of(session, id));
    g_autofree TtId *locations =
        pass->selection->groups ? NULL
                                : tt_copy_locations(pass->builder, session, pass->functions, NULL);
    for (TtId id = 0; id < session->heap_frames->len; id++) {
        TtId parent = tt_heap_frame(session, id)->parent;
        Outcome *outcome = &outcomes[id];
        outcome->anchor = parent == TT_NO_ID ? TT_NO_ID : outcomes[parent].anchor;
        if (outcome->used && outcome->kept)
            outcome->anchor = add_frame(pass, outcome->anchor, id, locations);
    }
    g_autofree TtId *rows = tt_ids_new_absent(session->allocations->len);
    for (TtId id = 0; id < session->allocations->len; id++) {
        TtAllocation row = *tt_session_allocation(session, id);
        if (!stays(pass, outcomes, &row))
            continue;
        row.frame = outcomes[row.frame].anchor;
        row.thread = tt_filter_pass_thread(pass, row.thread);
        rows[id] = tt_builder_add_allocation(pass->builder, &row);
    }
    tt_heap_copy_increments(tt_builder_session(pass->builder), session, rows,
                            (TtInterval){G_MININT64, G_MAXINT64});
    carry_curve(pass);
}
