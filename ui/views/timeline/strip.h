// The drawn part of the strip: a ruler, and below it rows of phases, tracks, threads and calls.
#pragma once

#include "ui/canvas/canvas.h"
#include "ui/state/state.h"
#include "ui/views/timeline/strip-model.h"

#define TT_TYPE_STRIP_CANVAS (tt_strip_canvas_get_type())
G_DECLARE_FINAL_TYPE(TtStripCanvas, tt_strip_canvas, TT, STRIP_CANVAS, TtCanvas)

// It sets the range, the threads and the selection of `state`, which must outlive it.
TtStripCanvas *tt_strip_canvas_new(TtState *state);

// Takes `model`. With `keep_place`, a zoom stays on its stretch of time, or at the end.
void tt_strip_canvas_set(TtStripCanvas *self, TtStripModel *model, gboolean detailed,
                         gboolean keep_place);

// Marks what the state has chosen.
void tt_strip_canvas_follow_state(TtStripCanvas *self);

// Zooms so that `when` fills the width. `tid` is a thread to scroll to, or 0.
void tt_strip_canvas_show(TtStripCanvas *self, TtInterval when, gint32 tid);

// The height that shows all rows. It has the signal "rows-changed".
int tt_strip_canvas_get_whole_height(TtStripCanvas *self);

GtkAdjustment *tt_strip_canvas_get_adjustment(TtStripCanvas *self, GtkOrientation orientation);
