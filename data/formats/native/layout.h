// The layout of a .ticktree file, which its reader and its writer share.
//
//   magic (8) | version (4) | body, deflated | size of the body (8) | CRC-32 of all before it (4)
//
// That frame is little-endian and the same in every version. The body is stored as a zlib stream,
// and its size is that before compression. It is LEB128 numbers:
//
//   count of strings, then each as its length and its bytes
//   to the end: table number, count of columns, count of rows, then each column's cells
//
// A reader skips tables and columns that it does not know, and takes missing ones as cells of 0,
// which stands for "unknown" or "none" in every type. So append to the lists in layout.c,
// never reorder them, and raise the version only for a change that older readers would misread.
//
// Version 2 tells running from waiting, has exact counts beside paths that have none, and says when
// things happened. It only appends to version 1, so one reader serves both.
#pragma once

#include "data/model/session.h"

#define TT_FILE_MAGIC "\x89TKT\r\n\x1a\n"

enum {
    TT_FILE_VERSION = 2,
    TT_FILE_MAGIC_SIZE = 8,
    TT_FILE_HEADER_SIZE = 12,
    TT_FILE_TRAILER_SIZE = 12,
};

typedef enum {
    TT_CELL_U32,
    TT_CELL_I32, // Zigzag.
    TT_CELL_BOOLEAN,
    TT_CELL_U64,
    TT_CELL_I64,    // Zigzag.
    TT_CELL_FIGURE, // Zigzag plus 1, which wraps TT_UNKNOWN to 0.
    TT_CELL_DOUBLE, // Its bits.
    // The rest are stored as the zigzag difference from the cell above.
    TT_CELL_MOMENT, // Nanoseconds.
    // And these are an index plus 1.
    TT_CELL_ID,
    TT_CELL_TEXT,  // A string that is valid UTF-8.
    TT_CELL_BYTES, // A symbol or a path.
} TtCellType;

typedef struct {
    gsize offset;
    TtCellType type;
    gboolean required; // An id or a string that may not be absent.
    gsize target;      // For an id: where in TtSession its table is.
} TtFileColumn;

typedef struct {
    const char *name;
    gsize offset; // In TtSession.
    const TtFileColumn *columns;
    guint column_count;
    guint least_columns; // As many as it had when it was new.
} TtFileTable;

// A table's number is its place in this list. All but the first two are GArrays.
enum { TT_TABLE_INFO, TT_TABLE_WARNINGS };
const TtFileTable *tt_file_tables(guint *count);

typedef struct {
    char *data;
    gsize size; // Of one row.
    guint count;
} TtFileRows;

TtFileRows tt_file_rows(const TtSession *session, guint table);

static inline guint64 tt_zigzag(guint64 value) {
    return value << 1 ^ (0 - (value >> 63));
}

static inline guint64 tt_unzigzag(guint64 cell) {
    return cell >> 1 ^ (0 - (cell & 1));
}
