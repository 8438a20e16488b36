// Spreads between runs are kept for whole functions. A figure that a filter leaves as it was
// keeps its own. Any other is taken to vary by the same fraction as the figure it came from, and
// its extremes are unknown.
#include "data/analysis/filter/apply-private.h"
#include "data/model/events.h"

#include <math.h>

// One event's total before and after filtering.
typedef struct {
    double runs;
    gint64 old, now;
    const TtRange *range; // Of `old`.
} Totals;

static TtRange rescale(const TtRange *range, gint64 old, gint64 now, const Totals *totals) {
    if (old <= 0 && now != old) {
        range = totals->range;
        old = totals->old;
    }
    double factor = old > 0 && now > 0 ? (double)now / (double)old : 0;
    double of_total = totals->old > 0 ? (double)totals->now / (double)totals->old : 0;
    return (TtRange){now == old ? range->min : TT_UNKNOWN, now == old ? range->max : TT_UNKNOWN,
                     range->squares * factor * factor, range->products * factor * of_total};
}

static gint64 figure_of(TtEventId event, gint64 elapsed, gint64 waiting) {
    return tt_event_info(event)->figure((TtAmounts){elapsed, waiting});
}

static Totals sum_totals(const TtSession *session, const TtSession *draft, TtEventId event) {
    Totals totals = {session->info.runs, figure_of(event, session->total, session->waiting), 0,
                     &session->info.totals[event]};
    for (TtId id = 0; id < draft->functions->len; id++) {
        const TtFunction *function = tt_session_function(draft, id);
        totals.now = tt_figure_add(
            totals.now, MAX(figure_of(event, function->func, function->waiting_func), 0));
    }
    return totals;
}

// A part of a program may vary by a larger fraction than the whole, as its functions then show.
static void spread_total(TtSession *draft, TtEventId event, const Totals *totals) {
    TtRange *range = &draft->info.totals[event];
    *range = rescale(totals->range, totals->old, totals->now, totals);
    if (totals->now == totals->old)
        return;
    double squares = pow((double)totals->now, 2) / totals->runs;
    for (TtId id = 0; id < draft->functions->len; id++) {
        const TtFunction *function = tt_session_function(draft, id);
        squares +=
            (totals->runs - 1) *
            fmax(0, tt_range_variance(&g_array_index(draft->spreads, TtSpread, id).func[event],
                                      figure_of(event, function->func, function->waiting_func),
                                      draft->info.runs));
    }
    range->squares = range->products = fmax(range->squares, squares);
}

void tt_filter_apply_spreads(TtFilterPass *pass) {
    const TtSession *session = pass->session;
    TtSession *draft = tt_builder_session(pass->builder);
    if (session->spreads->len == 0)
        return;
    // A group takes after its heaviest member.
    g_autofree TtId *sources = tt_ids_new_absent(draft->functions->len);
    for (TtId id = 0; id < session->functions->len; id++) {
        TtId *source = &sources[MIN(pass->functions[id], draft->functions->len)];
        if (*source == TT_NO_ID ||
            tt_session_function(session, id)->func > tt_session_function(session, *source)->func)
            *source = id;
    }
    g_array_set_size(draft->spreads, draft->functions->len);
    for (TtEventId event = 0; event < TT_TIME_EVENTS; event++) {
        Totals totals = sum_totals(session, draft, event);
        for (TtId id = 0; id < draft->functions->len; id++) {
            const TtFunction *old = tt_session_function(session, sources[id]);
            const TtFunction *now = tt_session_function(draft, id);
            const TtSpread *from = &g_array_index(session->spreads, TtSpread, sources[id]);
            TtSpread *to = &g_array_index(draft->spreads, TtSpread, id);
            if (event == TT_EVENT_ELAPSED)
                to->calls = rescale(&from->calls, old->calls, now->calls, &totals);
            to->tree[event] =
                rescale(&from->tree[event], figure_of(event, old->tree, old->waiting_tree),
                        figure_of(event, now->tree, now->waiting_tree), &totals);
            to->func[event] =
                rescale(&from->func[event], figure_of(event, old->func, old->waiting_func),
                        figure_of(event, now->func, now->waiting_func), &totals);
        }
        spread_total(draft, event, &totals);
    }
}
