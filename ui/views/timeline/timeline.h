// The slow calls of a session in rows: a lane for each thread, and in it a row for each depth.
#pragma once

#include "ui/views/timeline/slow-calls.h"

typedef struct {
    double start, end;
    TtId call; // In the session's slow calls.
    guint row;
} TtTimelineBar;

// A lane opens with a row that has no bars, for its title.
typedef struct {
    TtId thread;
    guint first_bar; // In `bars`, up to the next row's.
    gboolean title;
} TtTimelineRow;

typedef struct {
    TtSession *session;
    GArray *bars; // By row, then by start. Those of one row do not overlap.
    GArray *rows;
    guint *bar_of_call; // TT_NO_ID for a call that was left out.
    double end;
} TtCallLanes;

// For a worker thread.
TtCallLanes *tt_timeline_new(const TtSlowCalls *calls);
void tt_timeline_free(TtCallLanes *timeline);

// One past the last bar of `row`.
guint tt_timeline_row_end(const TtCallLanes *timeline, guint row);

// The first bar of `row` that ends at or after `time`; the row's end if there is none.
guint tt_timeline_find(const TtCallLanes *timeline, guint row, double time);

// The bar of `row` that is closest to `time`, or TT_NO_ID for an empty row.
guint tt_timeline_nearest(const TtCallLanes *timeline, guint row, double time);

static inline const TtTimelineBar *tt_timeline_bar(const TtCallLanes *timeline, guint index) {
    return &g_array_index(timeline->bars, TtTimelineBar, index);
}

static inline const TtTimelineRow *tt_timeline_row(const TtCallLanes *timeline, guint index) {
    return &g_array_index(timeline->rows, TtTimelineRow, index);
}
