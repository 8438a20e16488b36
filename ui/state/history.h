// The functions that were selected, by what identifies them in any session.
#pragma once

#include "data/model/session.h"

typedef struct TtHistory TtHistory;

TtHistory *tt_history_new(void);
void tt_history_free(TtHistory *history);

// Drops what lay ahead.
void tt_history_push(TtHistory *history, const TtSession *session, TtId function);

gboolean tt_history_can_go(const TtHistory *history, int step);
void tt_history_go(TtHistory *history, int step);

// The present entry's id in `session`, or TT_NO_ID.
TtId tt_history_find(TtHistory *history, const TtSession *session);
