// Sums the sizes of all threads' and processes' heaps over time, in a fixed number of points.
#pragma once

#include "collector/protocol/heap.h"
#include "data/model/builder.h"

enum { TT_HEAP_CURVE_SLOTS = 1024 };

// It starts as zeros. Times are in the layout's units, from the last reset.
typedef struct {
    guint shift;
    gint64 end;
    gint64 changes[TT_HEAP_CURVE_SLOTS]; // In each 2^`shift` of time.
} TtHeapCurve;

// For a thread of a heap that lasted from `began` to `end`, when it had `live` bytes.
void tt_heap_curve_add(TtHeapCurve *curve, const TtSharedHeapThread *thread, gint64 began,
                       gint64 end, gint64 live);

void tt_heap_curve_write(const TtHeapCurve *curve, TtBuilder *builder);
