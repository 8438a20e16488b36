#include "data/formats/pprof/writer.h"

#include "data/formats/common/unique-names.h"
#include "data/util/hash.h"

#include <string.h>

static void compress_pending(TtPprofWriter *writer, int flush) {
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
    TtPprofWriter *writer = (TtPprofWriter *)buffer;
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
static gint64 string_index(TtPprofWriter *writer, const char *bytes) {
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

Tt__Pprof__Measure tt_pprof_measure(TtPprofWriter *writer, const char *name, const char *unit) {
    Tt__Pprof__Measure measure = TT__PPROF__MEASURE__INIT;
    measure.name = string_index(writer, name);
    measure.unit = string_index(writer, unit);
    return measure;
}

static void *allocate(void *unused, unsigned count, unsigned size) {
    return g_malloc_n(count, size);
}

static void release(void *unused, void *memory) {
    g_free(memory);
}

TtPprofWriter *tt_pprof_writer_new(const TtSession *session, FILE *out) {
    TtPprofWriter *writer = g_new(TtPprofWriter, 1);
    *writer = (TtPprofWriter){{append},
                              session,
                              out,
                              {.zalloc = allocate, .zfree = release},
                              g_byte_array_new(),
                              g_hash_table_new_full(tt_hash_text, g_str_equal, g_free, NULL)};
    // 16 asks for gzip. The fastest level stays within the reader's limit on expansion.
    deflateInit2(&writer->deflater, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + 16, MAX_MEM_LEVEL,
                 Z_DEFAULT_STRATEGY);
    string_index(writer, "");
    return writer;
}

void tt_pprof_writer_free(TtPprofWriter *writer) {
    compress_pending(writer, Z_FINISH);
    deflateEnd(&writer->deflater);
    g_byte_array_unref(writer->pending);
    g_hash_table_unref(writer->strings);
    g_free(writer);
}

static void put_mapping(TtPprofWriter *writer, TtId id) {
    const TtModule *module = tt_session_module(writer->session, id);
    Tt__Pprof__Mapping mapping = TT__PPROF__MAPPING__INIT, *row = &mapping;
    mapping.id = (guint64)id + 1;
    mapping.path = string_index(writer, module->path);
    mapping.build_id = string_index(writer, module->build_id);
    mapping.has_functions = TRUE; // So that pprof does not look for the binary.
    PUT_ROW(writer, mappings, &row);
}

void tt_pprof_put_header(TtPprofWriter *writer, Tt__Pprof__Profile *header) {
    const TtInfo *info = &writer->session->info;
    header->started_ns = CLAMP(info->started, 0, G_MAXINT64 / 1000) * 1000;
    header->elapsed_ns = MAX(info->elapsed, 0);
    tt__pprof__profile__pack_to_buffer(header, &writer->buffer);
    for (guint i = 0; i < writer->session->warnings->len; i++) {
        gint64 comment = string_index(writer, writer->session->warnings->pdata[i]);
        PUT_ROW(writer, comments, &comment);
    }
    for (TtId id = 0; id < writer->session->modules->len; id++)
        put_mapping(writer, id);
}

void tt_pprof_put_function(TtPprofWriter *writer, guint64 id, const TtFunction *source,
                           const char *name) {
    Tt__Pprof__Function function = TT__PPROF__FUNCTION__INIT, *row = &function;
    function.id = id;
    function.name = string_index(writer, name);
    function.symbol = string_index(writer, source->symbol);
    function.file = string_index(writer, source->file);
    function.line = source->line;
    PUT_ROW(writer, functions, &row);
}

void tt_pprof_put_whole_location(TtPprofWriter *writer, Tt__Pprof__Location *location) {
    PUT_ROW(writer, locations, &location);
}

void tt_pprof_put_location(TtPprofWriter *writer, guint64 id, guint64 function, TtId module,
                           guint32 line) {
    Tt__Pprof__Line place = TT__PPROF__LINE__INIT, *place_row = &place;
    place.function = function;
    place.line = line;
    Tt__Pprof__Location location = TT__PPROF__LOCATION__INIT, *row = &location;
    location.id = id;
    location.mapping = module == TT_NO_ID ? 0 : (guint64)module + 1;
    location.n_lines = 1;
    location.lines = &place_row;
    PUT_ROW(writer, locations, &row);
}

void tt_pprof_put_sample(TtPprofWriter *writer, const Tt__Pprof__Sample *sample, TtId thread) {
    Tt__Pprof__Sample labelled = *sample, *row = &labelled;
    Tt__Pprof__Label label = TT__PPROF__LABEL__INIT, *label_row = &label;
    if (thread != TT_NO_ID) {
        g_autofree char *name = tt_label_thread(writer->session, thread);
        label.key = string_index(writer, "thread");
        label.text = string_index(writer, name);
        labelled.n_labels = 1;
        labelled.labels = &label_row;
    }
    PUT_ROW(writer, samples, &row);
}
