// Reads a .ticktree file, and trusts none of it: anyone can compute a checksum.
#include "data/formats/common/codecs.h"
#include "data/formats/io/input.h"
#include "data/formats/io/limits.h"
#include "data/formats/io/varint.h"
#include "data/formats/native/layout.h"
#include "data/model/heap-tables.h"
#include "data/model/locations.h"
#include "data/model/timeline.h"
#include "data/model/wait-writer.h"

#include <glib/gi18n.h>
#include <math.h>
#include <string.h>
#include <zlib.h>

typedef struct {
    TtInput *input;
    TtBuilder *builder;
    TtSession *session;
    const guint8 *at, *end;
    GPtrArray *strings; // The first is NULL.
    GPtrArray *texts;   // Those that were needed as text, made valid.
} Reader;

gboolean tt_ticktree_recognise(const char *head, gsize size) {
    // A file that is cut or changed within its magic number is reported as damaged too. So is one
    // that was copied as text, which changes the line ends in the second half.
    if (strncmp(head, TT_FILE_MAGIC, TT_FILE_MAGIC_SIZE / 2) == 0)
        return TRUE;
    guint wrong = 0;
    for (gsize i = 0; i < MIN(size, TT_FILE_MAGIC_SIZE); i++)
        wrong += head[i] != TT_FILE_MAGIC[i];
    return size > 0 && wrong <= (size < TT_FILE_MAGIC_SIZE ? 0 : 1);
}

static gboolean invalid(Reader *reader, const char *part) {
    return tt_input_fail(reader->input, TT_ERROR_DAMAGED,
                         _("The session is damaged: its part “%s” is not valid. Record it again."),
                         part);
}

static gboolean take_number(Reader *reader, guint64 *value) {
    return tt_varint_take(&reader->at, reader->end, value);
}

// A count of things that each take at least `least` of the bytes that are left.
static gboolean take_count(Reader *reader, guint64 least, guint64 *count) {
    return take_number(reader, count) && *count <= (guint64)(reader->end - reader->at) / least;
}

static gboolean take_strings(Reader *reader) {
    guint64 count, length;
    if (!take_count(reader, 1, &count))
        return invalid(reader, "strings");
    g_autoptr(GString) string = g_string_new(NULL);
    g_ptr_array_add(reader->strings, NULL);
    for (guint64 i = 0; i < count; i++) {
        if (!take_count(reader, 1, &length) || memchr(reader->at, 0, length))
            return invalid(reader, "strings");
        g_string_append_len(g_string_truncate(string, 0), (const char *)reader->at, (gssize)length);
        g_ptr_array_add(reader->strings, (gpointer)tt_builder_intern(reader->builder, string->str));
        reader->at += length;
    }
    g_ptr_array_set_size(reader->texts, (gint)reader->strings->len);
    return TRUE;
}

static const char *text_of(Reader *reader, guint64 cell) {
    const char *bytes = reader->strings->pdata[cell];
    if (bytes && !reader->texts->pdata[cell]) {
        g_autofree char *mended =
            g_utf8_validate(bytes, -1, NULL) ? NULL : g_utf8_make_valid(bytes, -1);
        reader->texts->pdata[cell] =
            (gpointer)(mended ? tt_builder_intern(reader->builder, mended) : bytes);
    }
    return reader->texts->pdata[cell];
}

static gboolean decode(Reader *reader, const TtFileColumn *column, guint64 cell, gpointer field) {
    if (column->required && cell == 0)
        return FALSE;
    switch (column->type) {
    case TT_CELL_U32:
        *(guint32 *)field = (guint32)cell;
        return cell <= G_MAXUINT32;
    case TT_CELL_I32:
        *(gint32 *)field = (gint32)tt_unzigzag(cell);
        return cell <= G_MAXUINT32;
    case TT_CELL_BOOLEAN:
        *(gboolean *)field = cell != 0;
        return TRUE;
    case TT_CELL_U64:
    case TT_CELL_MOMENT:
        *(guint64 *)field = cell;
        return TRUE;
    case TT_CELL_I64:
        *(guint64 *)field = tt_unzigzag(cell);
        return TRUE;
    case TT_CELL_FIGURE:
        *(guint64 *)field = tt_unzigzag(cell - 1);
        return TRUE;
    case TT_CELL_DOUBLE:
        memcpy(field, &cell, sizeof cell);
        return isfinite(*(double *)field);
    case TT_CELL_ID:
        *(TtId *)field = (TtId)(cell - 1);
        return cell <= G_MAXUINT32;
    default:
        if (cell >= reader->strings->len)
            return FALSE;
        *(const char **)field =
            column->type == TT_CELL_TEXT ? text_of(reader, cell) : reader->strings->pdata[cell];
        return tt_input_reuse(reader->input, *(const char **)field);
    }
}

static gboolean take_column(Reader *reader, const TtFileColumn *column, TtFileRows rows,
                            gboolean stored) {
    guint64 above = 0;
    for (guint row = 0; row < rows.count; row++) {
        guint64 cell = 0;
        if (stored && !take_number(reader, &cell))
            return FALSE;
        if (column->type >= TT_CELL_MOMENT)
            above = cell = above + tt_unzigzag(cell);
        if (!decode(reader, column, cell, rows.data + row * rows.size + column->offset))
            return FALSE;
    }
    return tt_input_proceed(reader->input);
}

static gboolean skip_cells(Reader *reader, guint64 count) {
    for (guint64 cell; count > 0; count--)
        if (!take_number(reader, &cell))
            return FALSE;
    return TRUE;
}

static gboolean take_table(Reader *reader, const TtFileTable *table, guint number, guint64 columns,
                           guint row_count) {
    if (columns < table->least_columns || (number == TT_TABLE_INFO && row_count != 1))
        return FALSE;
    if (number == TT_TABLE_WARNINGS)
        g_ptr_array_set_size(reader->session->warnings, (gint)row_count);
    else if (number != TT_TABLE_INFO)
        g_array_set_size(G_STRUCT_MEMBER(GArray *, reader->session, table->offset), row_count);
    TtFileRows rows = tt_file_rows(reader->session, number);
    for (guint column = 0; column < table->column_count; column++)
        if (!take_column(reader, &table->columns[column], rows, column < columns))
            return FALSE;
    return skip_cells(reader, (columns - MIN(columns, table->column_count)) * row_count);
}

static gboolean take_tables(Reader *reader) {
    guint known;
    const TtFileTable *tables = tt_file_tables(&known);
    guint64 next = TT_TABLE_INFO, number, columns, rows;
    do {
        if (!take_number(reader, &number) || number < next || number > G_MAXUINT32 ||
            (next == TT_TABLE_INFO && number != next) || !take_number(reader, &columns) ||
            columns == 0 || !take_count(reader, columns, &rows))
            return invalid(reader, "tables");
        if (number >= known) {
            if (!skip_cells(reader, columns * rows))
                return invalid(reader, "tables");
        } else if (!take_table(reader, &tables[number], (guint)number, columns, (guint)rows)) {
            return invalid(reader, tables[number].name);
        }
        next = number + 1;
    } while (reader->at < reader->end);
    return TRUE;
}

static gboolean ids_are_valid(const TtSession *session, const TtFileColumn *column,
                              TtFileRows rows) {
    guint count = G_STRUCT_MEMBER(GArray *, session, column->target)->len;
    for (guint row = 0; row < rows.count; row++) {
        TtId id = G_STRUCT_MEMBER(TtId, rows.data + row * rows.size, column->offset);
        if (id != TT_NO_ID && id >= count)
            return FALSE;
    }
    return TRUE;
}

static gboolean nodes_are_valid(const TtSession *session) {
    for (TtId id = 0; id < session->nodes->len; id++) {
        TtId parent = tt_session_node(session, id)->parent;
        if (parent != TT_NO_ID && parent >= id)
            return FALSE;
    }
    return TRUE;
}

static gboolean inlined_calls_are_valid(const TtSession *session) {
    g_autofree guint16 *depths = g_new0(guint16, (gsize)session->inlined_calls->len + 1);
    for (TtId id = 0; id < session->inlined_calls->len; id++) {
        TtId outer = tt_session_inlined_call(session, id)->outer;
        if (outer != TT_NO_ID && (outer >= id || depths[outer] == TT_DEEPEST_INLINING))
            return FALSE;
        depths[id] = outer == TT_NO_ID ? 1 : depths[outer] + 1;
    }
    return TRUE;
}

static gboolean frames_are_valid(const TtSession *session) {
    for (TtId id = 0; id < session->frames->len; id++) {
        const TtFrame *frame = tt_session_frame(session, id);
        if ((frame->parent != TT_NO_ID && frame->parent >= id) || frame->func == TT_UNKNOWN)
            return FALSE;
        gboolean has_node = frame->node != TT_NO_ID;
        if (frame->parent != TT_NO_ID &&
            has_node != (tt_session_frame(session, frame->parent)->node != TT_NO_ID))
            return FALSE;
        if (has_node && tt_session_node(session, frame->node)->function !=
                            tt_session_location(session, frame->location)->function)
            return FALSE;
    }
    return TRUE;
}

// No process is its own ancestor. Each climb marks its way, and stops at an earlier climb's.
static gboolean processes_are_valid(const TtSession *session) {
    g_autofree guint32 *climb = g_new0(guint32, session->processes->len + 1);
    for (TtId start = 0; start < session->processes->len; start++) {
        TtId at = start;
        for (; at != TT_NO_ID && !climb[at];
             at = g_array_index(session->processes, TtProcess, at).parent)
            climb[at] = start + 1;
        if (at != TT_NO_ID && climb[at] == start + 1)
            return FALSE;
    }
    return TRUE;
}

static gboolean durations_are_valid(const TtSession *session) {
    g_autofree guint8 *seen = g_new0(guint8, session->functions->len + 1);
    for (guint i = 0; i < session->durations->len; i++) {
        const TtDurations *row = &g_array_index(session->durations, TtDurations, i);
        if (seen[row->function]++ ||
            (guint64)row->first_bucket + row->bucket_count > session->buckets->len)
            return FALSE;
        for (guint at = 0, least = 0; at < row->bucket_count; at++) {
            TtBucket bucket = g_array_index(session->buckets, TtBucket, row->first_bucket + at);
            if (bucket.index < least || bucket.index >= TT_HISTOGRAM_BUCKETS || bucket.calls < 0)
                return FALSE;
            least = bucket.index + 1;
        }
    }
    return TRUE;
}

// Merging divides one frequency by another. No source gives any beyond these.
static gboolean is_frequency(double hertz) {
    return hertz == 0 || (hertz >= 1e-12 && hertz <= 1e20);
}

static gboolean info_is_valid(const TtInfo *info) {
    const TtSampling *sampling = &info->sampling;
    return info->runs > 0 && is_frequency(info->ticks_per_second) &&
           (guint)info->default_event < TT_TIME_EVENTS && sampling->count >= 0 &&
           sampling->running_period >= 0 && sampling->waiting_period >= 0;
}

static gboolean counts_are_valid(const TtSession *session) {
    for (guint i = 0; i < session->counts->len; i++) {
        gint64 calls = g_array_index(session->counts, TtCount, i).calls;
        if (calls < 0 && calls != TT_UNKNOWN)
            return FALSE;
    }
    return TRUE;
}

// The name of a table that breaks a promise of session.h, or NULL.
static const char *find_invalid_table(const TtSession *session) {
    guint count;
    const TtFileTable *tables = tt_file_tables(&count);
    for (guint number = 0; number < count; number++)
        for (guint i = 0; i < tables[number].column_count; i++)
            if (tables[number].columns[i].type == TT_CELL_ID &&
                !ids_are_valid(session, &tables[number].columns[i], tt_file_rows(session, number)))
                return tables[number].name;
    if (!info_is_valid(&session->info))
        return "info";
    if (!counts_are_valid(session))
        return "counts";
    if (!nodes_are_valid(session))
        return "nodes";
    if (!inlined_calls_are_valid(session))
        return "inlined_calls";
    if (!frames_are_valid(session))
        return "frames";
    if (!processes_are_valid(session))
        return "processes";
    if (!durations_are_valid(session))
        return "durations";
    if (!tt_heap_is_valid(session))
        return "allocations";
    if (!tt_waits_are_valid(session))
        return "waits";
    if (!tt_timeline_is_valid(session))
        return "timeline";
    if (session->spreads->len != 0 && session->spreads->len != session->functions->len)
        return "spreads";
    return NULL;
}

static guint64 little_endian(const guint8 *bytes, guint size) {
    guint64 value = 0;
    while (size-- > 0)
        value = value << 8 | bytes[size];
    return value;
}

static gboolean check_frame(TtInput *input, const guint8 *file, gsize size) {
    if (size < TT_FILE_HEADER_SIZE + TT_FILE_TRAILER_SIZE ||
        crc32_z(0, file, size - 4) != little_endian(file + size - 4, 4))
        return tt_input_fail(input, TT_ERROR_DAMAGED,
                             _("The session is cut short or damaged: its checksum does not match. "
                               "Copy the file again, or record it again."));
    guint version = (guint)little_endian(file + TT_FILE_MAGIC_SIZE, 4);
    return (version >= 1 && version <= TT_FILE_VERSION) ||
           tt_input_fail(
               input, TT_ERROR_UNSUPPORTED,
               _("The session has format version %u, and this Ticktree reads versions 1 to "
                 "%d. Open it with a newer Ticktree."),
               version, TT_FILE_VERSION);
}

static guint8 *unpack_body(Reader *reader, const guint8 *file, gsize size) {
    guint64 stated = little_endian(file + size - TT_FILE_TRAILER_SIZE, 8);
    guint8 *body = NULL;
    if (stated <= TT_LIMIT_BINARY && !tt_limit_is_bomb(size, stated))
        body = g_try_malloc(stated + 1);
    if (!body) {
        tt_input_fail(reader->input, TT_ERROR_LIMIT,
                      _("The session expands beyond the limit of %u MiB or %d times its size, or "
                        "beyond the memory that is free."),
                      (guint)(TT_LIMIT_BINARY / TT_MIB), TT_LIMIT_EXPANSION);
        return NULL;
    }
    uLongf unpacked = stated;
    if (uncompress(body, &unpacked, file + TT_FILE_HEADER_SIZE,
                   size - TT_FILE_HEADER_SIZE - TT_FILE_TRAILER_SIZE) != Z_OK ||
        unpacked != stated) {
        invalid(reader, "body");
        g_free(body);
        return NULL;
    }
    tt_input_set_unpacked_size(reader->input, unpacked);
    reader->at = body;
    reader->end = body + unpacked;
    return body;
}

gboolean tt_ticktree_read(TtInput *input, TtBuilder *builder, const TtReadOptions *options) {
    gsize size;
    const guint8 *file = tt_input_all(input, &size);
    if (!file || !check_frame(input, file, size))
        return FALSE;
    g_autoptr(GPtrArray) strings = g_ptr_array_new();
    g_autoptr(GPtrArray) texts = g_ptr_array_new();
    Reader reader = {input, builder, tt_builder_session(builder), .strings = strings,
                     .texts = texts};
    g_autofree guint8 *body = unpack_body(&reader, file, size);
    if (!body || !take_strings(&reader) || !take_tables(&reader))
        return FALSE;
    const char *table = find_invalid_table(reader.session);
    return !table || invalid(&reader, table);
}
