// Writes a gzipped pprof profile, with time and, where they are known, calls for each stack.
#include "data/formats/common/codecs.h"
#include "data/formats/common/export-notes.h"
#include "data/formats/common/stacks.h"
#include "data/formats/common/unique-names.h"
#include "data/formats/pprof/write-heap.h"
#include "data/formats/pprof/write-lines.h"
#include "data/formats/pprof/writer.h"
#include "data/model/events.h"

// Go's profiles call running time "cpu".
static const char *name_of_time(const TtInfo *info) {
    const char *event = tt_event_name(info);
    if (g_str_equal(event, tt_event_info(TT_EVENT_RUNNING)->name))
        return "cpu";
    return info->event == TT_EVENT_ELAPSED ? "time" : event;
}

static void put_header(TtPprofWriter *writer, gboolean with_calls) {
    const TtInfo *info = &writer->session->info;
    Tt__Pprof__Measure measures[2], period, *rows[] = {&measures[0], &measures[1]};
    Tt__Pprof__Profile header = TT__PPROF__PROFILE__INIT;
    header.measures = rows;
    if (with_calls)
        measures[header.n_measures++] = tt_pprof_measure(writer, "calls", "count");
    measures[header.n_measures++] =
        g_str_equal(info->unit, TT_UNIT_NS)
            ? tt_pprof_measure(writer, name_of_time(info), "nanoseconds")
            : tt_pprof_measure(writer, info->unit,
                               g_str_equal(info->unit, "bytes") ? "bytes" : "count");
    // pprof merges only profiles that have this.
    period = measures[header.n_measures - 1];
    header.period_measure = &period;
    header.period = 1;
    if (g_str_equal(info->unit, TT_UNIT_SAMPLES) && info->ticks_per_second >= 1e-3) {
        period = tt_pprof_measure(writer, "cpu", "nanoseconds");
        header.period = (gint64)(1e9 / info->ticks_per_second);
    }
    tt_pprof_put_header(writer, &header);
}

// Each function has a location with the same id, for time that has no line.
static void put_function(TtPprofWriter *writer, guint64 id, const TtFunction *source,
                         const char *name) {
    tt_pprof_put_function(writer, id, source, name);
    tt_pprof_put_location(writer, id, id, source->module, source->line);
}

static void put_samples(TtPprofWriter *writer, TtStacks *stacks, gboolean with_calls) {
    g_autofree gint64 *written = tt_pprof_put_line_samples(writer, with_calls);
    g_autoptr(GArray) locations = g_array_new(FALSE, FALSE, sizeof(guint64));
    guint64 deeper = (guint64)writer->session->functions->len + 1;
    gboolean cut = FALSE;
    for (TtStack stack; tt_stacks_next(stacks, &stack);) {
        g_array_set_size(locations, stack.depth);
        for (guint i = 0; i < stack.depth; i++)
            g_array_index(locations, guint64, stack.depth - 1 - i) =
                MIN((guint64)stack.functions[i] + 1, deeper);
        cut |= stack.functions[stack.depth - 1] == TT_NO_ID;
        stack.time -= written ? written[stack.node] : 0;
        if (stack.time > 0 || stack.calls > 0)
            tt_pprof_put_stack(writer, locations, &stack, with_calls);
    }
    if (cut)
        put_function(writer, deeper, &(TtFunction){.module = TT_NO_ID}, TT_STACKS_DEEPER);
}

gboolean tt_pprof_write(const TtSession *session, FILE *out, const TtWriteOptions *options,
                        GError **error) {
    if (tt_session_shows_heap(session))
        return tt_pprof_write_heap(session, out, options, error);
    g_autoptr(TtStacks) stacks = tt_stacks_new(session, TT_STACKS_WITH_CALLS, options, error);
    if (!stacks)
        return FALSE;
    g_autoptr(TtUniqueNames) labels = tt_unique_names_new(session, TT_LABEL_NAMES, "\r\n", options);
    g_autoptr(TtPprofWriter) writer = tt_pprof_writer_new(session, out);
    gboolean with_calls = tt_session_has_counts(session) &&
                          (session->nodes->len == 0 || tt_session_has_path_counts(session));
    put_header(writer, with_calls);
    for (TtId id = 0; id < session->functions->len; id++) {
        // The format marks inlining itself.
        const TtFunction *function = tt_session_function(session, id);
        put_function(writer, (guint64)id + 1, function,
                     function->flags & TT_FUNCTION_INLINED ? function->name : labels->of[id]);
    }
    put_samples(writer, stacks, with_calls);
    tt_note_left_out(session,
                     (with_calls ? TT_PART_CALLS : 0) | TT_PART_PATHS | TT_PART_THREADS |
                         TT_PART_WARNINGS,
                     options);
    return TRUE;
}
