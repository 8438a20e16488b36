// The list of the session's tables in tables.c, for the code that makes, copies and frees them all.
#pragma once

#include "data/model/session.h"

typedef struct {
    gsize member; // The offset of its GArray in TtSession.
    guint row_size;
    gboolean per_event; // Its figures depend on the event, so each view has its own copy.
    guint text_count;
    gsize texts[4]; // The offsets of the strings in a row.
} TtSessionTable;

// The last has a `row_size` of 0.
extern const TtSessionTable tt_session_tables[];

static inline GArray **tt_session_rows(const TtSession *session, const TtSessionTable *table) {
    return G_STRUCT_MEMBER_P(session, table->member);
}
