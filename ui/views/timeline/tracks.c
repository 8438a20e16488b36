#include "ui/views/timeline/tracks.h"

#include "data/presentation/units.h"

#include <glib/gi18n.h>

static void read_calls(const TtSession *session, GArray *levels) {
    gint64 since = session->info.timeline.extent.from;
    for (guint i = 0, row = 0; i < session->readings->len; i++) {
        const TtReading *reading = &g_array_index(session->readings, TtReading, i);
        double calls = 0;
        for (guint end = row + reading->increments; row < end; row++)
            calls += g_array_index(session->increments, TtIncrement, row).calls;
        TtLevel level = {since, calls * 1e9 / (double)MAX(reading->time - since, 1)};
        g_array_append_val(levels, level);
        since = reading->time;
    }
}

static char *describe_calls(double value) {
    g_autofree char *count = tt_units_count(round(value));
    return g_strdup_printf(_("%s calls a second"), count);
}

static void read_heap(const TtSession *session, GArray *levels) {
    for (guint i = 0; i < session->heap_points->len; i++) {
        const TtHeapPoint *point = &g_array_index(session->heap_points, TtHeapPoint, i);
        g_array_append_vals(levels, &(TtLevel){point->time, (double)point->bytes}, 1);
    }
}

static TtLevel find_heap_peak(const TtSession *session) {
    return (TtLevel){session->info.heap.peak_time, (double)session->info.heap.peak};
}

static const TtTrack tracks[] = {
    {N_("Heap"), FALSE, read_heap, tt_units_bytes, find_heap_peak},
    {N_("Calls a second"), TRUE, read_calls, describe_calls, NULL},
};

const TtTrack *tt_tracks_list(guint *count) {
    *count = G_N_ELEMENTS(tracks);
    return tracks;
}
