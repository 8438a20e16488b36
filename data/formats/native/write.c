// Writes a session as a .ticktree file; layout.h describes it.
#include "data/formats/common/codecs.h"
#include "data/formats/io/limits.h"
#include "data/formats/native/layout.h"
#include "data/util/error.h"
#include "data/util/hash.h"

#include <glib/gi18n.h>
#include <math.h>
#include <string.h>
#include <zlib.h>

typedef struct {
    GHashTable *numbers; // From a string to its index plus 1.
    GString *strings, *tables;
} Body;

static void put_number(GString *out, guint64 value) {
    for (; value >= 0x80; value >>= 7)
        g_string_append_c(out, (char)(value | 0x80));
    g_string_append_c(out, (char)value);
}

static guint string_cell(Body *body, const char *string) {
    if (!string)
        return 0;
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(body->numbers, string));
    if (number == 0) {
        number = g_hash_table_size(body->numbers) + 1;
        g_hash_table_insert(body->numbers, (gpointer)string, GUINT_TO_POINTER(number));
        put_number(body->strings, strlen(string));
        g_string_append(body->strings, string);
    }
    return number;
}

// The reader takes only finite numbers, and a sum of squares can overflow.
static guint64 double_cell(double value) {
    double finite = isnan(value) ? 0 : CLAMP(value, -G_MAXDOUBLE, G_MAXDOUBLE);
    guint64 bits;
    memcpy(&bits, &finite, sizeof bits);
    return bits;
}

static guint64 encode(Body *body, TtCellType type, gconstpointer field) {
    switch (type) {
    case TT_CELL_U32:
        return *(const guint32 *)field;
    case TT_CELL_I32:
        return tt_zigzag((guint64)(gint64) * (const gint32 *)field);
    case TT_CELL_BOOLEAN:
        return *(const gboolean *)field != FALSE;
    case TT_CELL_U64:
    case TT_CELL_MOMENT:
        return *(const guint64 *)field;
    case TT_CELL_DOUBLE:
        return double_cell(*(const double *)field);
    case TT_CELL_I64:
        return tt_zigzag(*(const guint64 *)field);
    case TT_CELL_FIGURE:
        return tt_zigzag(*(const guint64 *)field) + 1;
    case TT_CELL_ID:
        return (TtId)(*(const TtId *)field + 1);
    default:
        return string_cell(body, *(const char *const *)field);
    }
}

static void put_column(Body *body, const TtFileColumn *column, TtFileRows rows) {
    guint64 above = 0;
    for (guint row = 0; row < rows.count; row++) {
        guint64 cell = encode(body, column->type, rows.data + row * rows.size + column->offset);
        put_number(body->tables, column->type >= TT_CELL_MOMENT ? tt_zigzag(cell - above) : cell);
        above = cell;
    }
}

static GString *encode_body(const TtSession *session) {
    g_autoptr(GHashTable) numbers = g_hash_table_new(tt_hash_text, g_str_equal);
    g_autoptr(GString) cells = g_string_new(NULL);
    g_autoptr(GString) string_count = g_string_new(NULL);
    Body body = {numbers, g_string_new(NULL), cells};
    guint count;
    const TtFileTable *tables = tt_file_tables(&count);
    for (guint number = 0; number < count; number++) {
        TtFileRows rows = tt_file_rows(session, number);
        if (rows.count == 0)
            continue;
        put_number(cells, number);
        put_number(cells, tables[number].column_count);
        put_number(cells, rows.count);
        for (guint column = 0; column < tables[number].column_count; column++)
            put_column(&body, &tables[number].columns[column], rows);
    }
    put_number(string_count, g_hash_table_size(numbers));
    g_string_prepend_len(body.strings, string_count->str, (gssize)string_count->len);
    return g_string_append_len(body.strings, cells->str, (gssize)cells->len);
}

static void put_checked(FILE *out, gconstpointer bytes, gsize size, uLong *checksum) {
    *checksum = crc32_z(*checksum, bytes, size);
    fwrite(bytes, 1, size, out);
}

gboolean tt_ticktree_write(const TtSession *session, FILE *out, const TtWriteOptions *options,
                           GError **error) {
    g_autoptr(GString) body = encode_body(tt_session_origin(session));
    if (body->len > TT_LIMIT_BINARY) {
        g_set_error(error, TT_ERROR, TT_ERROR_LIMIT,
                    _("The session is larger than the limit of %u MiB, and could not be opened "
                      "again. Filter it first."),
                    (guint)(TT_LIMIT_BINARY / TT_MIB));
        return FALSE;
    }
    // The fastest level also cannot exceed the reader's limit on expansion.
    uLongf packed_size = compressBound(body->len);
    g_autofree Bytef *packed = g_malloc(packed_size);
    if (compress2(packed, &packed_size, (Bytef *)body->str, body->len, Z_BEST_SPEED) != Z_OK) {
        g_set_error(error, TT_ERROR, TT_ERROR_FAILED,
                    _("There is not enough memory to compress the session."));
        return FALSE;
    }
    uLong checksum = 0;
    put_checked(out, TT_FILE_MAGIC, TT_FILE_MAGIC_SIZE, &checksum);
    put_checked(out, &(guint32){GUINT32_TO_LE(TT_FILE_VERSION)}, sizeof(guint32), &checksum);
    put_checked(out, packed, packed_size, &checksum);
    put_checked(out, &(guint64){GUINT64_TO_LE(body->len)}, sizeof(guint64), &checksum);
    fwrite(&(guint32){GUINT32_TO_LE(checksum)}, sizeof(guint32), 1, out);
    return TRUE;
}
