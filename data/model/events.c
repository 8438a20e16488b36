#include "data/model/events.h"

#include "data/model/heap-view.h"
#include "data/util/error.h"

#include <glib/gi18n.h>

// A Poisson process with a mean of 3 gives no event in 5% of trials.
enum { UNSEEN_SAMPLES = 3 };

static gboolean always(const TtInfo *info) {
    return TRUE;
}

static gboolean has_waiting(const TtInfo *info) {
    return info->has_waiting;
}

static gint64 elapsed(TtAmounts amounts) {
    return amounts.elapsed;
}

// Removing the timers' overhead can leave less elapsed time than was spent waiting.
static gint64 waiting(TtAmounts amounts) {
    if (amounts.elapsed == TT_UNKNOWN)
        return TT_UNKNOWN;
    return CLAMP(amounts.waiting, 0, MAX(amounts.elapsed, 0));
}

static gint64 running(TtAmounts amounts) {
    return amounts.elapsed == TT_UNKNOWN ? TT_UNKNOWN : amounts.elapsed - waiting(amounts);
}

static gboolean has_heap(const TtInfo *info) {
    return info->heap.is_recorded;
}

static gboolean has_whole_heap(const TtInfo *info) {
    return info->heap.is_recorded && !info->heap.is_range;
}

static gint64 allocations(const TtAllocation *allocation) {
    return allocation->allocated.blocks;
}

static gint64 allocated(const TtAllocation *allocation) {
    return allocation->allocated.bytes;
}

static gint64 peak(const TtAllocation *allocation) {
    return allocation->peak.bytes;
}

static gint64 leaked(const TtAllocation *allocation) {
    return allocation->is_runtimes ? 0 : allocation->live.bytes;
}

static gint64 temporary(const TtAllocation *allocation) {
    return allocation->temporary;
}

static const TtEventInfo events[TT_EVENT_COUNT] = {
    [TT_EVENT_ELAPSED] =
        {"elapsed", N_("Elapsed"), N_("Running and waiting together"),
         N_("Times are elapsed time, so a function that waits is charged for the wait."),
         N_("%s running or waiting"), always, elapsed},
    [TT_EVENT_RUNNING] = {"running", N_("Running"),
                          N_("On a processor, in the program or in the kernel for it"),
                          N_("Times are running time, on a processor. Waiting is kept apart: time "
                             "blocked, asleep, or ready and not running."),
                          N_("%s running"), has_waiting, running},
    [TT_EVENT_WAITING] = {"waiting", N_("Waiting"), N_("Blocked, asleep, or ready and not running"),
                          N_("Times are waiting time: blocked, asleep, or ready and not running."),
                          N_("%s waiting"), has_waiting, waiting},
    [TT_EVENT_ALLOCATIONS] = {"allocations", N_("Allocations"),
                              N_("How many blocks were allocated on the heap"),
                              N_("The figures are exact counts of the blocks that were allocated."),
                              N_("%s allocations"), has_heap, NULL, allocations,
                              TT_UNIT_ALLOCATIONS},
    [TT_EVENT_ALLOCATED] = {"allocated", N_("Allocated"),
                            N_("The bytes of all blocks, whether or not they were freed"),
                            N_("The figures are the exact bytes that were asked of the allocator, "
                               "whether or not they were freed."),
                            N_("%s allocated"), has_heap, NULL, allocated, TT_UNIT_BYTES},
    [TT_EVENT_PEAK] = {"peak", N_("Peak"), N_("The bytes in use when the heap was largest"),
                       N_("The figures are the exact bytes that were in use when each process’s "
                          "heap was largest."),
                       N_("%s at the peak"), has_whole_heap, NULL, peak, TT_UNIT_BYTES},
    [TT_EVENT_LEAKED] = {"leaked", N_("Leaked"), N_("The bytes that were never freed"),
                         N_("The figures are the exact bytes that were not freed by the end, but "
                            "for those that the C and C++ runtimes keep for themselves."),
                         N_("%s leaked"), has_whole_heap, NULL, leaked, TT_UNIT_BYTES},
    [TT_EVENT_TEMPORARY] = {"temporary", N_("Temporary"),
                            N_("How many blocks were freed before their thread allocated another"),
                            N_("The figures are exact counts of the blocks that were freed before "
                               "their thread allocated another."),
                            N_("%s temporary allocations"), has_heap, NULL, temporary,
                            TT_UNIT_ALLOCATIONS},
};

const TtEventInfo *tt_event_info(TtEventId event) {
    g_return_val_if_fail(event < TT_EVENT_COUNT, &events[TT_EVENT_ELAPSED]);
    return &events[event];
}

const char *tt_event_name(const TtInfo *info) {
    if (info->has_waiting || info->event >= TT_TIME_EVENTS)
        return events[info->event].name;
    if (g_strcmp0(info->clock, "cpu") == 0)
        return events[TT_EVENT_RUNNING].name;
    gboolean is_time =
        g_str_equal(info->unit, TT_UNIT_NS) || g_str_equal(info->unit, TT_UNIT_TICKS);
    return is_time ? events[TT_EVENT_ELAPSED].name : info->unit;
}

gboolean tt_event_find(const TtInfo *info, const char *name, TtEventId *event, GError **error) {
    g_autoptr(GString) choices = g_string_new(NULL);
    TtEventId named = TT_EVENT_COUNT;
    for (TtEventId id = 0; id < TT_EVENT_COUNT; id++) {
        named = g_str_equal(name, events[id].name) ? id : named;
        if (!events[id].is_in(info))
            continue;
        const char *choice =
            info->has_waiting || id >= TT_TIME_EVENTS ? events[id].name : tt_event_name(info);
        if (g_str_equal(name, choice)) {
            *event = id;
            return TRUE;
        }
        g_string_append_printf(choices, "%s%s", choices->len ? ", " : "", choice);
    }
    g_autofree char *shown = g_utf8_make_valid(name, -1);
    if (named >= TT_TIME_EVENTS && named < TT_EVENT_COUNT) {
        g_set_error(error, TT_ERROR, TT_ERROR_USAGE,
                    info->heap.is_recorded
                        ? _("The event “%s” is known only for a whole run, not for a range of it.")
                        : _("The profile has no event “%s”, since its allocations were not "
                            "recorded. Record it with --memory."),
                    shown);
        return FALSE;
    }
    g_set_error(error, TT_ERROR, TT_ERROR_USAGE,
                named < TT_TIME_EVENTS && !info->has_waiting
                    ? _("The profile has no event “%s”, since it does not tell running from "
                        "waiting. Its only event is “%s”.")
                    : _("The profile has no event “%s”. Choose one of: %s."),
                shown, choices->str);
    return FALSE;
}

TtEventId tt_event_choose(const TtInfo *info, const char *name, gboolean ranks) {
    TtEventId event = ranks ? TT_EVENT_RUNNING : info->default_event;
    if (name)
        tt_event_find(info, name, &event, NULL);
    return events[event].is_in(info) ? event : TT_EVENT_ELAPSED;
}

static void convert(const TtEventInfo *event, gint64 *time, gint64 waited) {
    *time = event->figure((TtAmounts){*time, waited});
}

static void convert_functions(TtSession *view, const TtEventInfo *event) {
    view->total = 0;
    for (TtId id = 0; id < view->functions->len; id++) {
        TtFunction *function = &g_array_index(view->functions, TtFunction, id);
        convert(event, &function->tree, function->waiting_tree);
        convert(event, &function->func, function->waiting_func);
        convert(event, &function->raw_tree, function->waiting_tree);
        convert(event, &function->raw_func, function->waiting_func);
        if (function->func != TT_UNKNOWN)
            view->total = tt_figure_add(view->total, function->func);
    }
}

TtSession *tt_event_select(const TtSession *session, TtEventId event) {
    const TtEventInfo *row = tt_event_info(event);
    const TtSession *origin = tt_session_origin(session);
    if (event == session->info.event || !row->is_in(&origin->info))
        return tt_session_ref(session);
    if (event == origin->info.event)
        return tt_session_ref(origin);
    if (row->heap_figure)
        return tt_heap_view_new(origin, event, row->unit, row->heap_figure);
    TtSession *view = tt_session_new_view(origin);
    view->info.event = event;
    convert_functions(view, row);
    for (TtId id = 0; id < view->edges->len; id++) {
        TtEdge *edge = &g_array_index(view->edges, TtEdge, id);
        convert(row, &edge->time, edge->waiting);
    }
    for (TtId id = 0; id < view->sites->len; id++) {
        TtSite *site = &g_array_index(view->sites, TtSite, id);
        convert(row, &site->time, site->waiting);
    }
    for (TtId id = 0; id < view->nodes->len; id++) {
        TtNode *node = &g_array_index(view->nodes, TtNode, id);
        convert(row, &node->tree, node->waiting_tree);
        convert(row, &node->func, node->waiting_func);
    }
    for (TtId id = 0; id < view->frames->len; id++) {
        TtFrame *frame = &g_array_index(view->frames, TtFrame, id);
        convert(row, &frame->func, frame->waiting);
    }
    return view;
}

gboolean tt_event_shows_waiting(const TtSession *session) {
    return session->info.has_waiting && session->waiting > 0 &&
           session->info.event != TT_EVENT_WAITING;
}

// A state that was never sampled would have been, at the other's period.
static double period_of(const TtSampling *sampling, TtEventId event) {
    double own = event == TT_EVENT_RUNNING   ? sampling->running_period
                 : event == TT_EVENT_WAITING ? sampling->waiting_period
                                             : 0;
    return own > 0 ? own : MAX(sampling->running_period, sampling->waiting_period);
}

double tt_event_period(const TtInfo *info, TtEventId event, gint64 time, gint64 waited) {
    if (!info->times_sampled)
        return 0;
    if (event != TT_EVENT_ELAPSED || time <= 0)
        return period_of(&info->sampling, event);
    double share = (double)waiting((TtAmounts){time, waited}) / (double)time;
    return share * period_of(&info->sampling, TT_EVENT_WAITING) +
           (1 - share) * period_of(&info->sampling, TT_EVENT_RUNNING);
}

double tt_event_bound(const TtInfo *info, TtEventId event) {
    return info->times_sampled ? UNSEEN_SAMPLES * period_of(&info->sampling, event) : 0;
}
