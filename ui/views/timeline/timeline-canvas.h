// Draws a timeline, with zoom along time. The items of its signals are slow calls.
#pragma once

#include "ui/canvas/canvas.h"
#include "ui/views/timeline/timeline.h"

#define TT_TYPE_TIMELINE_CANVAS (tt_timeline_canvas_get_type())
G_DECLARE_FINAL_TYPE(TtTimelineCanvas, tt_timeline_canvas, TT, TIMELINE_CANVAS, TtCanvas)

// Takes `timeline`. With `keep_place`, a zoom stays on its stretch of time.
void tt_timeline_canvas_set(TtTimelineCanvas *self, TtCallLanes *timeline, gboolean keep_place);

// NULL before the first.
const TtSession *tt_timeline_canvas_get_session(TtTimelineCanvas *self);

// Outlines all calls of a function.
void tt_timeline_canvas_select(TtTimelineCanvas *self, TtId function);

// Marks one call and scrolls to it; with `fill`, zooms in on it too.
void tt_timeline_canvas_show_call(TtTimelineCanvas *self, TtId call, gboolean fill);

void tt_timeline_canvas_fit(TtTimelineCanvas *self);
GtkAdjustment *tt_timeline_canvas_get_adjustment(TtTimelineCanvas *self,
                                                 GtkOrientation orientation);
