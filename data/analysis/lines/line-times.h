// Sums a session's time by source line or by instruction.
#pragma once

#include "data/model/session.h"

typedef enum {
    TT_BY_LINE,          // Of whatever function.
    TT_BY_FUNCTION_LINE, // An inlined function that has no row goes under its host.
    TT_BY_ADDRESS,       // Of whatever module, so choose frames of one.
} TtLineKey;

// The fields that are no part of the key are those of any of its locations.
typedef struct {
    guint64 address;
    const char *file;
    guint32 line;
    TtId function;
    gint64 func, tree; // By itself, and with what it calls. Under recursion a call counts once.
    gint64 waiting_func, waiting_tree;
} TtLineTime;

// TtLineTime, in order of address, or of file and line. `frames`, unless it is NULL, has a byte for
// each frame, set for those to sum.
GArray *tt_line_times_new(const TtSession *session, const guint8 *frames, TtLineKey key);

// A byte for each frame, set for those of the functions that are set in `functions`, and of what is
// inlined in them. Free it with g_free().
guint8 *tt_line_times_choose(const TtSession *session, const guint8 *functions);
