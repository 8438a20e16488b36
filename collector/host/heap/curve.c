#include "collector/host/heap/curve.h"

#include "collector/host/ipc/segment.h"

// No process has more memory, and no recording is longer.
enum { LARGEST_BITS = 48, LONGEST_SHIFT = 50 };

// The last slot stays free, for the fall at a process's end.
static void reach(TtHeapCurve *curve, gint64 end) {
    curve->end = MAX(curve->end, end);
    for (; curve->end >> curve->shift >= TT_HEAP_CURVE_SLOTS - 1; curve->shift++)
        for (gsize i = 0; i < TT_HEAP_CURVE_SLOTS; i++)
            curve->changes[i] =
                i < TT_HEAP_CURVE_SLOTS / 2
                    ? tt_figure_add(curve->changes[2 * i], curve->changes[2 * i + 1])
                    : 0;
}

static void change(TtHeapCurve *curve, gint64 slot, gint64 bytes) {
    curve->changes[slot] = tt_figure_add(curve->changes[slot], bytes);
}

void tt_heap_curve_add(TtHeapCurve *curve, const TtSharedHeapThread *thread, gint64 began,
                       gint64 end, gint64 live) {
    end = MAX(end, 0);
    began = CLAMP(began, 0, end);
    reach(curve, end);
    guint64 shift = TT_FETCH(thread->shift);
    gint64 before = 0;
    for (gint64 i = 0; i < TT_HEAP_CURVE_POINTS && shift <= LONGEST_SHIFT; i++) {
        guint64 size = TT_FETCH(thread->curve[i]) - 1;
        if (size >> LARGEST_BITS)
            continue;
        gint64 time = MIN(began + ((2 * i + 1) << shift) / 2, end);
        change(curve, time >> curve->shift, (gint64)size - before);
        before = (gint64)size;
    }
    change(curve, end >> curve->shift, live - before);
    change(curve, (end >> curve->shift) + 1, -live);
}

void tt_heap_curve_write(const TtHeapCurve *curve, TtBuilder *builder) {
    GArray *points = tt_builder_session(builder)->heap_points;
    gint64 bytes = 0;
    for (gint64 slot = 0; slot <= curve->end >> curve->shift; slot++) {
        bytes = tt_figure_add(bytes, curve->changes[slot]);
        TtHeapPoint point = {(slot << curve->shift) / TT_TIME_PER_NS, MAX(bytes, 0)};
        if (curve->changes[slot])
            g_array_append_val(points, point);
    }
}
