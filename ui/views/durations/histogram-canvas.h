// Draws how the durations of one function's calls spread, on a logarithmic axis.
#pragma once

#include "data/model/session.h"
#include "ui/canvas/canvas.h"

#define TT_TYPE_HISTOGRAM_CANVAS (tt_histogram_canvas_get_type())
G_DECLARE_FINAL_TYPE(TtHistogramCanvas, tt_histogram_canvas, TT, HISTOGRAM_CANVAS, TtCanvas)

// `durations` is the session's, and has at least one bucket. With `by_time`, a bar's height is the
// time that its calls took and not their number, which brings out a few long calls.
void tt_histogram_canvas_set(TtHistogramCanvas *self, const TtSession *session,
                             const TtDurations *durations, gboolean by_time);

// The duration that `fraction` of the calls stay below.
gint64 tt_histogram_canvas_percentile(TtHistogramCanvas *self, double fraction);
