// What was looked at: the selected function, by what identifies it in any session, and the scope
// of the filter.
#pragma once

#include "data/analysis/filter/filter.h"

typedef struct TtHistory TtHistory;

TtHistory *tt_history_new(void);
void tt_history_free(TtHistory *history);

// Each changes one of the two, and drops what lay ahead.
void tt_history_push(TtHistory *history, const TtSession *session, TtId function);
void tt_history_push_scope(TtHistory *history, const TtFilter *filter);

gboolean tt_history_can_go(const TtHistory *history, int step);
void tt_history_go(TtHistory *history, int step);

// The present entry's id in `session`, or TT_NO_ID.
TtId tt_history_find(TtHistory *history, const TtSession *session);

// A filter that has the present entry's scope.
const TtFilter *tt_history_scope(const TtHistory *history);
