// Writes a gzipped pprof profile, with time and, where they are known, calls for each stack.
//
// Protocol buffers that follow one another read as one, so each row is packed as a profile of its
// own and the whole never stands in memory.
#include "data/formats/common/codecs.h"
#include "data/formats/common/export-notes.h"
#include "data/formats/common/stacks.h"
#include "data/formats/common/unique-names.h"
#include "data/formats/pprof/pprof.pb-c.h"
#include "data/model/events.h"
#include "data/util/hash.h"

#include <string.h>

#define ZLIB_CONST
#include <zlib.h>

typedef struct {
    ProtobufCBuffer buffer; // First, so that append() can find the rest.
    const TtSession *session;
    FILE *out;
    z_stream deflater;
    GByteArray *pending;
    GHashTable *strings; // From text to its index.
} Writer;

static void compress_pending(Writer *writer, int flush) {
    guint8 chunk[1 << 14];
    writer->deflater.next_in = writer->pending->data;
    writer->deflater.avail_in = writer->pending->len;
    do {
        writer->deflater.next_out = chunk;
        writer->deflater.avail_out = sizeof chunk;
        deflate(&writer->deflater, flush);
        fwrite(chunk, 1, sizeof chunk - writer->deflater.avail_out, writer->out);
    } while (writer->deflater.avail_out == 0);
    g_byte_array_set_size(writer->pending, 0);
}

static void append(ProtobufCBuffer *buffer, size_t size, const uint8_t *bytes) {
    Writer *writer = (Writer *)buffer;
    if (g_byte_array_append(writer->pending, bytes, size)->len >= 1 << 16)
        compress_pending(writer, Z_NO_FLUSH);
}

// Packs a profile that has only `row` in its repeated `field`.
#define PUT_ROW(writer, field, rows)                                                               \
    do {                                                                                           \
        Tt__Pprof__Profile part = TT__PPROF__PROFILE__INIT;                                        \
        part.n_##field = 1;                                                                        \
        part.field = (rows);                                                                       \
        tt__pprof__profile__pack_to_buffer(&part, &(writer)->buffer);                              \
    } while (0)

// Protocol buffers' strings must be valid UTF-8.
static gint64 string_index(Writer *writer, const char *bytes) {
    gpointer index;
    bytes = bytes ? bytes : "";
    if (g_hash_table_lookup_extended(writer->strings, bytes, NULL, &index))
        return GPOINTER_TO_UINT(index);
    guint next = g_hash_table_size(writer->strings);
    g_hash_table_insert(writer->strings, g_strdup(bytes), GUINT_TO_POINTER(next));
    g_autofree char *text = g_utf8_make_valid(bytes, -1);
    ProtobufCBinaryData row = {strlen(text), (guint8 *)text};
    PUT_ROW(writer, strings, &row);
    return next;
}

static Tt__Pprof__Measure measure_of(Writer *writer, const char *name, const char *unit) {
    Tt__Pprof__Measure measure = TT__PPROF__MEASURE__INIT;
    measure.name = string_index(writer, name);
    measure.unit = string_index(writer, unit);
    return measure;
}

// Go's profiles call running time "cpu".
static const char *name_of_time(const TtInfo *info) {
    const char *event = tt_event_name(info);
    if (g_str_equal(event, tt_event_info(TT_EVENT_RUNNING)->name))
        return "cpu";
    return info->event == TT_EVENT_ELAPSED ? "time" : event;
}

static void put_header(Writer *writer, gboolean with_calls) {
    const TtInfo *info = &writer->session->info;
    string_index(writer, "");
    Tt__Pprof__Measure measures[2], period, *rows[] = {&measures[0], &measures[1]};
    Tt__Pprof__Profile header = TT__PPROF__PROFILE__INIT;
    header.measures = rows;
    if (with_calls)
        measures[header.n_measures++] = measure_of(writer, "calls", "count");
    measures[header.n_measures++] =
        g_str_equal(info->unit, TT_UNIT_NS)
            ? measure_of(writer, name_of_time(info), "nanoseconds")
            : measure_of(writer, info->unit, g_str_equal(info->unit, "bytes") ? "bytes" : "count");
    // pprof merges only profiles that have this.
    period = measures[header.n_measures - 1];
    header.period_measure = &period;
    header.period = 1;
    if (g_str_equal(info->unit, TT_UNIT_SAMPLES) && info->ticks_per_second >= 1e-3) {
        period = measure_of(writer, "cpu", "nanoseconds");
        header.period = (gint64)(1e9 / info->ticks_per_second);
    }
    header.started_ns = CLAMP(info->started, 0, G_MAXINT64 / 1000) * 1000;
    header.elapsed_ns = MAX(info->elapsed, 0);
    tt__pprof__profile__pack_to_buffer(&header, &writer->buffer);
    for (guint i = 0; i < writer->session->warnings->len; i++) {
        gint64 comment = string_index(writer, writer->session->warnings->pdata[i]);
        PUT_ROW(writer, comments, &comment);
    }
}

static void put_mapping(Writer *writer, TtId id) {
    const TtModule *module = tt_session_module(writer->session, id);
    Tt__Pprof__Mapping mapping = TT__PPROF__MAPPING__INIT, *row = &mapping;
    mapping.id = (guint64)id + 1;
    mapping.path = string_index(writer, module->path);
    mapping.build_id = string_index(writer, module->build_id);
    mapping.has_functions = TRUE; // So that pprof does not look for the binary.
    PUT_ROW(writer, mappings, &row);
}

// Each function has one location, with the same id.
static void put_function(Writer *writer, guint64 id, const TtFunction *source, const char *name) {
    Tt__Pprof__Function function = TT__PPROF__FUNCTION__INIT, *function_row = &function;
    function.id = id;
    function.name = string_index(writer, name);
    function.symbol = string_index(writer, source->symbol);
    function.file = string_index(writer, source->file);
    function.line = source->line;
    PUT_ROW(writer, functions, &function_row);
    Tt__Pprof__Line line = TT__PPROF__LINE__INIT, *line_row = &line;
    line.function = id;
    line.line = source->line;
    Tt__Pprof__Location location = TT__PPROF__LOCATION__INIT, *location_row = &location;
    location.id = id;
    location.mapping = source->module == TT_NO_ID ? 0 : (guint64)source->module + 1;
    location.n_lines = 1;
    location.lines = &line_row;
    PUT_ROW(writer, locations, &location_row);
}

static void put_samples(Writer *writer, TtStacks *stacks, gboolean with_calls) {
    g_autoptr(GArray) locations = g_array_new(FALSE, FALSE, sizeof(guint64));
    guint64 deeper = (guint64)writer->session->functions->len + 1;
    gboolean cut = FALSE;
    for (TtStack stack; tt_stacks_next(stacks, &stack);) {
        g_array_set_size(locations, stack.depth);
        for (guint i = 0; i < stack.depth; i++)
            g_array_index(locations, guint64, stack.depth - 1 - i) =
                MIN((guint64)stack.functions[i] + 1, deeper);
        cut |= stack.functions[stack.depth - 1] == TT_NO_ID;
        gint64 values[] = {stack.calls, stack.time};
        Tt__Pprof__Label label = TT__PPROF__LABEL__INIT, *label_row = &label;
        Tt__Pprof__Sample sample = TT__PPROF__SAMPLE__INIT, *row = &sample;
        sample.n_locations = stack.depth;
        sample.locations = &g_array_index(locations, guint64, 0);
        sample.n_values = with_calls ? 2 : 1;
        sample.values = with_calls ? values : values + 1;
        if (stack.thread != TT_NO_ID) {
            g_autofree char *thread = tt_label_thread(writer->session, stack.thread);
            label.key = string_index(writer, "thread");
            label.text = string_index(writer, thread);
            sample.n_labels = 1;
            sample.labels = &label_row;
        }
        PUT_ROW(writer, samples, &row);
    }
    if (cut)
        put_function(writer, deeper, &(TtFunction){.module = TT_NO_ID}, TT_STACKS_DEEPER);
}

static void *allocate(void *unused, unsigned count, unsigned size) {
    return g_malloc_n(count, size);
}

static void release(void *unused, void *memory) {
    g_free(memory);
}

gboolean tt_pprof_write(const TtSession *session, FILE *out, const TtWriteOptions *options,
                        GError **error) {
    g_autoptr(TtStacks) stacks = tt_stacks_new(session, TT_STACKS_WITH_CALLS, options, error);
    if (!stacks)
        return FALSE;
    g_autoptr(TtUniqueNames) labels = tt_unique_names_new(session, TT_LABEL_NAMES, "\r\n", options);
    g_autoptr(GByteArray) pending = g_byte_array_new();
    g_autoptr(GHashTable) strings = g_hash_table_new_full(tt_hash_text, g_str_equal, g_free, NULL);
    Writer writer = {{append}, session, out, {.zalloc = allocate, .zfree = release},
                     pending,  strings};
    // 16 asks for gzip. The fastest level stays within the reader's limit on expansion.
    deflateInit2(&writer.deflater, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + 16, MAX_MEM_LEVEL,
                 Z_DEFAULT_STRATEGY);
    gboolean with_calls = tt_session_has_counts(session) &&
                          (session->nodes->len == 0 || tt_session_has_path_counts(session));
    put_header(&writer, with_calls);
    for (TtId id = 0; id < session->modules->len; id++)
        put_mapping(&writer, id);
    for (TtId id = 0; id < session->functions->len; id++)
        put_function(&writer, (guint64)id + 1, tt_session_function(session, id), labels->of[id]);
    put_samples(&writer, stacks, with_calls);
    compress_pending(&writer, Z_FINISH);
    deflateEnd(&writer.deflater);
    tt_note_left_out(session,
                     (with_calls ? TT_PART_CALLS : 0) | TT_PART_PATHS | TT_PART_THREADS |
                         TT_PART_WARNINGS,
                     options);
    return TRUE;
}
