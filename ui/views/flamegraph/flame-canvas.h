// Draws a call tree as a flame graph, with zoom and a keyboard cursor.
//
// The items of its signals are nodes, and TT_NO_ID is the bar of the total. It zooms by itself
// before it emits "activated", and emits "zoomed" whenever the zoom may have changed.
#pragma once

#include "ui/canvas/canvas.h"
#include "ui/views/flamegraph/flame-picture.h"

#define TT_TYPE_FLAME_CANVAS (tt_flame_canvas_get_type())
G_DECLARE_FINAL_TYPE(TtFlameCanvas, tt_flame_canvas, TT, FLAME_CANVAS, TtCanvas)

// Takes `picture`. With `keep_place`, zoom and scroll follow their paths into it.
void tt_flame_canvas_set_picture(TtFlameCanvas *self, TtFlamePicture *picture, gboolean keep_place);

// NULL before the first.
const TtFlamePicture *tt_flame_canvas_get_picture(TtFlameCanvas *self);

// Outlines every box of a function. With `reveal`, brings the widest into sight.
void tt_flame_canvas_select(TtFlameCanvas *self, TtId function, gboolean reveal);

TtId tt_flame_canvas_get_zoom(TtFlameCanvas *self);
void tt_flame_canvas_set_zoom(TtFlameCanvas *self, TtId node);

GtkAdjustment *tt_flame_canvas_get_adjustment(TtFlameCanvas *self);
