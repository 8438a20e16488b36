// What the two histories of a recording share: when to take a reading, and keeping ids few.
#pragma once

#include "data/model/session.h"

// Times are nanoseconds since the last reset. It starts zeroed.
typedef struct {
    gint64 next; // When a reading is due.
    gint64 paid; // Until when the readings so far have used up their share of the time.
} TtReadingPace;

// Plans the reading after one at `now`, which has used up the share of `cost` nanoseconds. They
// come no closer together than `step`.
void tt_reading_pace_advance(TtReadingPace *pace, gint64 now, gint64 cost, gint64 step);

// The rows of ended processes come to be alike. Whether `table` has grown enough, since it had
// `compacted` rows, to join those.
static inline gboolean tt_history_needs_compacting(const GArray *table, guint compacted) {
    return table->len > 2 * compacted + 16384;
}

// Joins equal rows, but for those whose ids `live` points to, and updates these ids. Returns the
// new id of each row.
TtId *tt_history_compact(GArray **table, const GPtrArray *live);
