#include "data/formats/pprof/write-heap.h"

#include "data/formats/common/export-notes.h"
#include "data/formats/common/unique-names.h"
#include "data/formats/pprof/writer.h"
#include "data/model/heap-tables.h"

// Whole stacks grow with the square of the depth. A recording's are folded, and far shorter.
enum { DEEPEST = 1024 };

// Those of Go's heap profiles, with what they lack.
static const struct {
    const char *name, *unit;
    gsize field;     // Of TtAllocation.
    TtEventId event; // TT_EVENT_COUNT if none is it.
    gboolean needs_whole_run;
} measures[] = {
    {"alloc_objects", "count", offsetof(TtAllocation, allocated.blocks), TT_EVENT_ALLOCATIONS,
     FALSE},
    {"alloc_space", "bytes", offsetof(TtAllocation, allocated.bytes), TT_EVENT_ALLOCATED, FALSE},
    {"inuse_objects", "count", offsetof(TtAllocation, live.blocks), TT_EVENT_COUNT, TRUE},
    {"inuse_space", "bytes", offsetof(TtAllocation, live.bytes), TT_EVENT_LEAKED, TRUE},
    {"peak_space", "bytes", offsetof(TtAllocation, peak.bytes), TT_EVENT_PEAK, TRUE},
    {"temporary_objects", "count", offsetof(TtAllocation, temporary), TT_EVENT_TEMPORARY, FALSE},
};

static gboolean is_known(const TtSession *session, gsize measure) {
    return !measures[measure].needs_whole_run || !session->info.heap.is_range;
}

static void put_header(TtPprofWriter *writer, TtEventId event) {
    Tt__Pprof__Measure known[G_N_ELEMENTS(measures)], *rows[G_N_ELEMENTS(measures)];
    Tt__Pprof__Measure period = tt_pprof_measure(writer, "space", "bytes");
    Tt__Pprof__Profile header = TT__PPROF__PROFILE__INIT;
    header.measures = rows;
    for (gsize i = 0; i < G_N_ELEMENTS(measures); i++) {
        if (!is_known(writer->session, i))
            continue;
        known[i] = tt_pprof_measure(writer, measures[i].name, measures[i].unit);
        rows[header.n_measures++] = &known[i];
        if (measures[i].event == event)
            header.default_measure = known[i].name;
    }
    header.period_measure = &period;
    header.period = 1;
    tt_pprof_put_header(writer, &header);
}

static void put_allocation(TtPprofWriter *writer, TtAllocation allocation) {
    const TtSession *session = writer->session;
    guint64 locations[DEEPEST];
    gint64 values[G_N_ELEMENTS(measures)];
    Tt__Pprof__Sample sample = TT__PPROF__SAMPLE__INIT;
    sample.locations = locations;
    sample.values = values;
    for (TtId frame = allocation.frame; frame != TT_NO_ID && sample.n_locations < DEEPEST;
         frame = tt_heap_frame(session, frame)->parent)
        locations[sample.n_locations++] = (guint64)tt_heap_frame(session, frame)->location + 1;
    if (allocation.is_runtimes)
        allocation.live = (TtBlocks){0};
    for (gsize i = 0; i < G_N_ELEMENTS(measures); i++)
        if (is_known(session, i))
            values[sample.n_values++] = G_STRUCT_MEMBER(gint64, &allocation, measures[i].field);
    tt_pprof_put_sample(writer, &sample, allocation.thread);
}

gboolean tt_pprof_write_heap(const TtSession *session, FILE *out, const TtWriteOptions *options,
                             GError **error) {
    const TtSession *origin = tt_session_origin(session);
    g_autoptr(TtUniqueNames) labels = tt_unique_names_new(origin, TT_LABEL_NAMES, "\r\n", options);
    g_autoptr(TtPprofWriter) writer = tt_pprof_writer_new(origin, out);
    put_header(writer, session->info.event);
    for (TtId id = 0; id < origin->functions->len; id++)
        tt_pprof_put_function(writer, (guint64)id + 1, tt_session_function(origin, id),
                              labels->of[id]);
    for (TtId id = 0; id < origin->locations->len; id++) {
        const TtLocation *location = tt_session_location(origin, id);
        guint32 line = location->line;
        // A function has one file, so its line is that of the outermost call inlined in it.
        for (TtId call = location->inlined; call != TT_NO_ID;
             call = tt_session_inlined_call(origin, call)->outer)
            line = tt_session_inlined_call(origin, call)->call_line;
        tt_pprof_put_location(writer, (guint64)id + 1, (guint64)location->function + 1,
                              tt_session_function(origin, location->function)->module, line);
    }
    for (TtId id = 0; id < origin->allocations->len; id++)
        put_allocation(writer, *tt_session_allocation(origin, id));
    tt_note_left_out(session, TT_PART_PATHS | TT_PART_THREADS | TT_PART_SITES | TT_PART_WARNINGS,
                     options);
    return TRUE;
}
