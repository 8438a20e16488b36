// The machine code of a function, with the time, the calls and the source of each instruction.
#pragma once

#include "data/symbols/module-files.h"

// Jumps are drawn in at most this many lanes. Further ones have no arrow.
enum { TT_LISTING_LANES = 6 };

typedef struct {
    guint64 address;
    const char *text;
    const char *target;  // The name of the function that it calls, or NULL.
    const char *heading; // The name of the code that begins here, or NULL.
    const TtElfSource *source;
    const char *file; // The innermost of its lines that is the user's, or else the innermost.
    guint32 line;
    gint64 func, tree; // By itself, and with what it calls.
    gint64 calls;      // Made here; TT_UNKNOWN unless they were counted.
    TtId callee;       // The function of the session that it calls most, or TT_NO_ID.
    guint jump_row;    // The row that it jumps to, or G_MAXUINT.
    guint8 lane;       // Of that jump, from 1 for the nearest to the code; 0 if it has no arrow.
} TtCodeRow;

typedef struct {
    GArray *rows; // TtCodeRow, in order of address.
    guint lanes;  // That are in use.

    // Private.
    TtElf *code, *names;
    GStringChunk *strings;
} TtCodeListing;

// The function's code with its cold pieces. For an inlined function, its instructions within the
// hosts where samples found it. Fails with a sentence on why there is no code to show.
TtCodeListing *tt_code_listing_new(const TtSession *session, TtId function,
                                   const TtModuleSearch *search, GError **error);
void tt_code_listing_free(TtCodeListing *listing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TtCodeListing, tt_code_listing_free)

static inline const TtCodeRow *tt_code_listing_row(const TtCodeListing *listing, guint row) {
    return &g_array_index(listing->rows, TtCodeRow, row);
}

// Whether the instruction comes from that line, or from a function that is inlined there.
gboolean tt_code_row_is_of(const TtCodeRow *row, const char *file, guint32 line);

// The innermost of the instruction's lines that is in `file`, or 0.
guint32 tt_code_row_line_in(const TtCodeRow *row, const char *file);

// The arrows of the jumps, as a text of one width for each row, such as "│╭─>". Free it with
// g_strfreev().
GStrv tt_code_listing_draw_arrows(const TtCodeListing *listing);
