// Exact counts are by caller and callee, and not by path. So a count lasts through a filter only
// where the call graph proves that all of its calls are kept, and is otherwise unknown.
#include "data/analysis/filter/apply-private.h"

// The rows of `counts` by caller, as lists.
typedef struct {
    TtId *first, *next;
} Callees;

static void callees_clear(Callees *callees) {
    g_free(callees->first);
    g_free(callees->next);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Callees, callees_clear)

static TtCount *count_at(GArray *counts, TtId row) {
    return &g_array_index(counts, TtCount, row);
}

static Callees list_callees(const TtFilterPass *pass, GArray *counts) {
    Callees callees = {tt_ids_new_absent(pass->session->functions->len),
                       tt_ids_new_absent(counts->len)};
    for (TtId row = 0; row < counts->len; row++) {
        const TtCount *count = count_at(counts, row);
        if (count->caller == TT_NO_ID || count->calls == 0)
            continue;
        callees.next[row] = callees.first[count->caller];
        callees.first[count->caller] = row;
    }
    return callees;
}

// The function stays counted, with none of these calls.
static void leave_out(TtFilterPass *pass, TtCount *count) {
    pass->partial[count->callee] |= count->calls != 0;
    *count = (TtCount){TT_NO_ID, TT_NO_ID, count->callee, 0};
}

typedef enum {
    INSIDE = 1 << 0,  // It runs within the focus.
    OUTSIDE = 1 << 1, // It runs outside.
    DOUBT = 1 << 2,   // It may do either, since no sample shows where it was entered.
} Sides;

// Gives each function the sides of all its callers, except that the focus is only inside.
static void spread_sides(const TtFilterPass *pass, GArray *counts, const guint8 *focus,
                         guint8 *sides) {
    g_auto(Callees) callees = list_callees(pass, counts);
    g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(TtId));
    for (TtId id = 0; id < pass->session->functions->len; id++)
        if (sides[id])
            g_array_append_val(pending, id);
    while (pending->len > 0) {
        TtId caller = g_array_index(pending, TtId, pending->len - 1);
        g_array_set_size(pending, pending->len - 1);
        for (TtId row = callees.first[caller]; row != TT_NO_ID; row = callees.next[row]) {
            TtId callee = count_at(counts, row)->callee;
            if (focus[callee] || (sides[callee] | sides[caller]) == sides[callee])
                continue;
            sides[callee] |= sides[caller];
            g_array_append_val(pending, callee);
        }
    }
}

// By function, the sides of the focus at `level` on which the samples show it.
static guint8 *sampled_sides(const TtFilterPass *pass, guint level) {
    guint8 *sides = g_new0(guint8, (gsize)pass->session->functions->len + 1);
    for (TtId id = 0; id < pass->contexts->nodes->len; id++) {
        guint32 focuses = pass->outcomes[id].focuses;
        if (focuses != TT_NO_ID && focuses >= level)
            sides[g_array_index(pass->contexts->nodes, TtNode, id).function] |=
                focuses > level ? INSIDE : OUTSIDE;
    }
    return sides;
}

// Calls from uncounted code are on the sides that the samples show for their callee.
static guint8 sides_of(const TtCount *count, const guint8 *sides, const guint8 *sampled) {
    guint8 known = count->caller == TT_NO_ID ? sampled[count->callee] : sides[count->caller];
    return known ? known : DOUBT;
}

// `shown` becomes the functions that surely run within the focus.
static void apply_focus(TtFilterPass *pass, GArray *counts, guint level, guint8 *shown) {
    const guint8 *focus = pass->selection->focuses->pdata[level];
    guint functions = pass->session->functions->len;
    g_autofree guint8 *sampled = sampled_sides(pass, level);
    g_autofree guint8 *sides = g_memdup2(sampled, (gsize)functions + 1);
    for (TtId row = 0; row < counts->len; row++) {
        const TtCount *count = count_at(counts, row);
        if (count->calls == 0)
            continue;
        if (focus[count->callee])
            sides[count->callee] = INSIDE;
        else if (count->caller == TT_NO_ID)
            sides[count->callee] |= sides_of(count, sides, sampled);
    }
    spread_sides(pass, counts, focus, sides);

    memset(shown, FALSE, functions);
    for (TtId row = 0; row < counts->len; row++) {
        TtCount *count = count_at(counts, row);
        guint8 from = sides_of(count, sides, sampled);
        if (count->calls == 0 || (from == OUTSIDE && !focus[count->callee])) {
            leave_out(pass, count);
        } else if (from != INSIDE && focus[count->callee]) {
            count->caller = TT_NO_ID;
            shown[count->callee] = TRUE;
        } else if (from != INSIDE) {
            count->calls = TT_UNKNOWN;
            pass->partial[count->callee] = TRUE;
        } else {
            shown[count->callee] |= count->calls != TT_UNKNOWN;
        }
    }
}

static gboolean is_hidden(const TtFilterPass *pass, TtId function) {
    const TtSelection *selection = pass->selection;
    return (selection->folded && selection->folded[function]) ||
           (selection->visible && !selection->visible[function]);
}

#define SEVERAL (TT_NO_ID - 1)

// Returns whether `*owner` has changed, which it can do only twice.
static gboolean add_owner(TtId *owner, TtId more) {
    if (*owner == more || *owner == SEVERAL)
        return FALSE;
    *owner = *owner == TT_NO_ID ? more : SEVERAL;
    return TRUE;
}

// For each hidden function, the one kept function that all its calls come from, or SEVERAL.
static TtId *find_owners(const TtFilterPass *pass, GArray *counts) {
    g_auto(Callees) callees = list_callees(pass, counts);
    TtId *owners = tt_ids_new_absent(pass->session->functions->len);
    g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(TtId));
    for (TtId row = 0; row < counts->len; row++) {
        const TtCount *count = count_at(counts, row);
        if (count->calls != 0 && is_hidden(pass, count->callee) &&
            (count->caller == TT_NO_ID || !is_hidden(pass, count->caller)) &&
            add_owner(&owners[count->callee], MIN(count->caller, SEVERAL)))
            g_array_append_val(pending, count->callee);
    }
    while (pending->len > 0) {
        TtId caller = g_array_index(pending, TtId, pending->len - 1);
        g_array_set_size(pending, pending->len - 1);
        for (TtId row = callees.first[caller]; row != TT_NO_ID; row = callees.next[row]) {
            TtId callee = count_at(counts, row)->callee;
            if (is_hidden(pass, callee) && add_owner(&owners[callee], owners[caller]))
                g_array_append_val(pending, callee);
        }
    }
    return owners;
}

// Calls from a hidden function become its owner's. If it has several, the callee keeps its count
// and loses those of its edges, any of which may have gained some of these calls.
static void bypass_hidden(TtFilterPass *pass, GArray *counts) {
    g_autofree TtId *owners = find_owners(pass, counts);
    g_autofree guint8 *shared = g_new0(guint8, (gsize)pass->session->functions->len + 1);
    for (TtId row = 0; row < counts->len; row++) {
        TtCount *count = count_at(counts, row);
        if (count->caller == TT_NO_ID || !is_hidden(pass, count->caller))
            continue;
        count->caller = owners[count->caller];
        shared[count->callee] |= count->caller >= SEVERAL;
    }
    for (TtId row = 0; row < counts->len; row++) {
        TtCount *count = count_at(counts, row);
        // A folded function stays only where it has no caller.
        if (is_hidden(pass, count->callee) && count->caller != TT_NO_ID)
            leave_out(pass, count);
        else if (shared[count->callee])
            count->caller = TT_NO_ID;
    }
}

void tt_filter_apply_counts(TtFilterPass *pass) {
    const TtSession *session = pass->session;
    const TtSelection *selection = pass->selection;
    if (session->counts->len == 0)
        return;
    g_autoptr(GArray) counts = g_array_copy(session->counts);
    g_autofree guint8 *shown = g_new0(guint8, (gsize)session->functions->len + 1);
    for (TtId row = 0; row < counts->len; row++) {
        TtCount *count = count_at(counts, row);
        if (!tt_filter_pass_keeps_thread(pass, count->thread))
            leave_out(pass, count);
        shown[count->callee] |= count->calls != 0;
        if (count->caller != TT_NO_ID)
            shown[count->caller] = TRUE;
    }
    for (guint level = 0; level < selection->focuses->len; level++)
        apply_focus(pass, counts, level, shown);
    if (selection->folded || selection->visible)
        bypass_hidden(pass, counts);

    // No sample need have hit a function for its calls to be shown.
    for (TtId id = 0; id < session->functions->len; id++)
        if (shown[id] && !is_hidden(pass, id))
            tt_filter_pass_map_function(pass, id);
    for (TtId row = 0; row < counts->len; row++) {
        const TtCount *count = count_at(counts, row);
        if (pass->functions[count->callee] != TT_NO_ID)
            tt_builder_add_count(pass->builder, tt_filter_pass_thread(pass, count->thread),
                                 count->caller == TT_NO_ID ? TT_NO_ID
                                                           : pass->functions[count->caller],
                                 pass->functions[count->callee], count->calls);
    }
}
