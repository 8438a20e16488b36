// The table of the slowest calls, and the words for one of them.
#pragma once

#include "ui/table/table.h"

typedef struct {
    TtSession *session;
    GArray *calls; // TtId, one for each row.
} TtSlowCalls;

// Its data is a TtSlowCalls.
extern const TtTableSpec tt_slow_calls_table;

// Those of one function, or of all for TT_NO_ID. A wrapper is the only call on its path, and
// hands nearly all of its time to one callee.
TtSlowCalls *tt_slow_calls_new(const TtSession *session, TtId function, gboolean wrappers);
void tt_slow_calls_free(TtSlowCalls *rows);

char *tt_slow_calls_thread(const TtSession *session, TtId id);

// On several lines, with its path.
char *tt_slow_calls_describe(const TtSession *session, const TtSlowCall *call);

static inline const TtSlowCall *tt_slow_call(const TtSession *session, TtId call) {
    return &g_array_index(session->slow_calls, TtSlowCall, call);
}
