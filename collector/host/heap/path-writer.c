#include "collector/host/heap/path-writer.h"

#include "data/model/heap-tables.h"

struct TtHeapPathWriter {
    TtBuilder *builder;
    TtId *frames;          // By step.
    GHashTable *functions; // The builder's id plus one, by TtCodeFunction.
    GHashTable *locations; // The same by TtCodePoint, where a frame's function is its point's.
};

TtHeapPathWriter *tt_heap_path_writer_new(const TtHeapPaths *paths, TtBuilder *builder) {
    TtHeapPathWriter writer = {builder, tt_ids_new_absent(tt_heap_paths_count(paths)),
                               g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL)};
    return g_memdup2(&writer, sizeof writer);
}

void tt_heap_path_writer_free(TtHeapPathWriter *writer) {
    g_free(writer->frames);
    g_hash_table_unref(writer->functions);
    g_hash_table_unref(writer->locations);
    g_free(writer);
}

// Nothing else may have seen it, and then its time is its callers' or too short for a sample.
static TtId write_function(const TtHeapPathWriter *writer, const TtCodeFunction *function) {
    TtId id = GPOINTER_TO_UINT(g_hash_table_lookup(writer->functions, function)) - 1;
    if (id != TT_NO_ID)
        return id;
    const TtSession *draft = tt_builder_session(writer->builder);
    guint known = draft->functions->len;
    id = tt_code_function_add(function, writer->builder);
    if (id >= known) {
        TtFunction *row = tt_builder_edit_function(writer->builder, id);
        row->calls = TT_UNKNOWN;
        row->flags |= draft->info.times_sampled ? 0 : TT_FUNCTION_UNTIMED;
    }
    g_hash_table_insert(writer->functions, (gpointer)function, GUINT_TO_POINTER(id + 1));
    return id;
}

static TtId write_location(const TtHeapPathWriter *writer, const TtStackFrame *frame) {
    gboolean is_own = frame->point && frame->point->function == frame->function;
    TtId id =
        GPOINTER_TO_UINT(is_own ? g_hash_table_lookup(writer->locations, frame->point) : NULL) - 1;
    if (id == TT_NO_ID)
        id = tt_stack_frame_add_location(frame, write_function(writer, frame->function),
                                         writer->builder);
    if (is_own)
        g_hash_table_insert(writer->locations, (gpointer)frame->point, GUINT_TO_POINTER(id + 1));
    return id;
}

TtId tt_heap_path_writer_add(TtHeapPathWriter *writer, const TtHeapStep *step) {
    g_autoptr(GPtrArray) unwritten = g_ptr_array_new();
    for (; step && writer->frames[step->id] == TT_NO_ID; step = step->caller)
        g_ptr_array_add(unwritten, (gpointer)step);
    TtId frame = step ? writer->frames[step->id] : TT_NO_ID;
    for (guint i = unwritten->len; i-- > 0;) {
        step = unwritten->pdata[i];
        frame = writer->frames[step->id] =
            tt_builder_heap_frame(writer->builder, frame, write_location(writer, &step->frame));
    }
    return frame;
}
