// Gathers readings of counters in bounded memory. When there are too many, neighbours are summed,
// so every count stays exact and only the moments between which it is known grow fewer.
#pragma once

#include "data/model/session.h"

enum { TT_COUNT_LOG_ROWS = 1200000 };

typedef struct TtCountLog TtCountLog;

TtCountLog *tt_count_log_new(guint most_rows);
void tt_count_log_free(TtCountLog *log);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TtCountLog, tt_count_log_free)

// Adds to the reading under way. Ids of counters are the caller's own, and should be small. Calls
// below 0 take back as many of the counter's latest.
void tt_count_log_add(TtCountLog *log, TtId counter, gint64 calls);

void tt_count_log_end_reading(TtCountLog *log, gint64 time);

// Readings that are closer together than this would be summed.
gint64 tt_count_log_step(const TtCountLog *log);

// `ids` has the new id of each counter, which several may share.
void tt_count_log_renumber(TtCountLog *log, const TtId *ids);

// Appends the readings to a draft that has none. `ids` has the draft's id of each counter, or
// TT_NO_ID to leave it out.
void tt_count_log_write(const TtCountLog *log, TtSession *draft, const TtId *ids);

// Appends to one session's readings those of another that end within `interval`, likewise.
void tt_readings_copy(TtSession *draft, const TtSession *session, TtInterval interval,
                      const TtId *ids);
