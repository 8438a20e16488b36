#include "ui/views/timeline/timeline.h"

#include <math.h>

static const TtSlowCall *call_of(const TtSession *session, const TtTimelineBar *bar) {
    return &g_array_index(session->slow_calls, TtSlowCall, bar->call);
}

static int order(double a, double b) {
    return (a > b) - (a < b);
}

// A caller comes before the calls within it.
static int by_thread_and_time(gconstpointer first, gconstpointer second, gpointer session) {
    const TtTimelineBar *a = first, *b = second;
    const TtSlowCall *one = call_of(session, a), *other = call_of(session, b);
    if (one->thread != other->thread)
        return order(one->thread, other->thread);
    if (a->start != b->start)
        return order(a->start, b->start);
    return a->end != b->end ? order(b->end, a->end) : order(one->node, other->node);
}

static int by_row(gconstpointer a, gconstpointer b) {
    return order(((const TtTimelineBar *)a)->row, ((const TtTimelineBar *)b)->row);
}

// Puts each bar one row below the deepest that is still open when it starts.
static void assign_rows(TtCallLanes *timeline) {
    g_autoptr(GArray) open = g_array_new(FALSE, FALSE, sizeof(double));
    guint title = 0;
    for (guint i = 0; i < timeline->bars->len; i++) {
        TtTimelineBar *bar = &g_array_index(timeline->bars, TtTimelineBar, i);
        TtId thread = call_of(timeline->session, bar)->thread;
        if (i == 0 || thread != tt_timeline_row(timeline, title)->thread) {
            title = timeline->rows->len;
            g_array_append_vals(timeline->rows, &(TtTimelineRow){thread, 0, TRUE}, 1);
            g_array_set_size(open, 0);
        }
        while (open->len > 0 && g_array_index(open, double, open->len - 1) <= bar->start)
            g_array_set_size(open, open->len - 1);
        g_array_append_val(open, bar->end);
        bar->row = title + open->len;
        if (bar->row == timeline->rows->len)
            g_array_append_vals(timeline->rows, &(TtTimelineRow){thread, 0, FALSE}, 1);
    }
}

TtCallLanes *tt_timeline_new(const TtSlowCalls *calls) {
    const TtSession *session = calls->session;
    TtCallLanes *timeline = g_new(TtCallLanes, 1);
    guint count = calls->calls->len;
    *timeline = (TtCallLanes){.session = tt_session_ref(session),
                              .bars = g_array_sized_new(FALSE, FALSE, sizeof(TtTimelineBar), count),
                              .rows = g_array_new(FALSE, FALSE, sizeof(TtTimelineRow)),
                              .bar_of_call = g_new(guint, session->slow_calls->len),
                              .end = 1};
    for (TtId id = 0; id < session->slow_calls->len; id++)
        timeline->bar_of_call[id] = TT_NO_ID;
    for (guint i = 0; i < count; i++) {
        TtId id = g_array_index(calls->calls, TtId, i);
        const TtSlowCall *call = &g_array_index(session->slow_calls, TtSlowCall, id);
        double start = fmax((double)call->start, 0);
        TtTimelineBar bar = {start, start + fmax((double)call->duration, 0), id, 0};
        g_array_append_val(timeline->bars, bar);
        timeline->end = fmax(timeline->end, bar.end);
    }
    g_array_sort_with_data(timeline->bars, by_thread_and_time, timeline->session);
    assign_rows(timeline);
    g_array_sort(timeline->bars, by_row);
    for (guint row = 0, i = 0; row < timeline->rows->len; row++) {
        g_array_index(timeline->rows, TtTimelineRow, row).first_bar = i;
        for (; i < count && tt_timeline_bar(timeline, i)->row == row; i++)
            timeline->bar_of_call[tt_timeline_bar(timeline, i)->call] = i;
    }
    return timeline;
}

void tt_timeline_free(TtCallLanes *timeline) {
    tt_session_unref(timeline->session);
    g_array_unref(timeline->bars);
    g_array_unref(timeline->rows);
    g_free(timeline->bar_of_call);
    g_free(timeline);
}

guint tt_timeline_row_end(const TtCallLanes *timeline, guint row) {
    return row + 1 < timeline->rows->len ? tt_timeline_row(timeline, row + 1)->first_bar
                                         : timeline->bars->len;
}

guint tt_timeline_find(const TtCallLanes *timeline, guint row, double time) {
    guint low = tt_timeline_row(timeline, row)->first_bar,
          high = tt_timeline_row_end(timeline, row);
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (tt_timeline_bar(timeline, middle)->end < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

guint tt_timeline_nearest(const TtCallLanes *timeline, guint row, double time) {
    guint first = tt_timeline_row(timeline, row)->first_bar,
          end = tt_timeline_row_end(timeline, row);
    guint next = tt_timeline_find(timeline, row, time);
    if (first == end)
        return TT_NO_ID;
    if (next == end || (next > first && time - tt_timeline_bar(timeline, next - 1)->end <
                                            tt_timeline_bar(timeline, next)->start - time))
        return next - 1;
    return next;
}
