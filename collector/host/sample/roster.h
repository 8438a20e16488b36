// The rows of processes and threads that samples are filed under, in bounded number.
#pragma once

#include "data/builder.h"

typedef struct TtRoster TtRoster;

TtRoster *tt_roster_new(void);
void tt_roster_free(TtRoster *roster);

// Each adds one process or thread. The first few hundred get rows of their own, and later ones
// share a row with others of their name.
TtId tt_roster_add_process(TtRoster *roster, GPid pid, TtId parent, const char *name,
                           const char *command);
TtId tt_roster_add_thread(TtRoster *roster, TtId process, GPid tid, const char *name);

// Changes nothing if the row is shared.
void tt_roster_rename_thread(TtRoster *roster, TtId thread, const char *name);

// Fills a session that has no processes or threads yet, so that the rows keep their ids.
// `program` is the row that gets `status`, or TT_NO_ID.
void tt_roster_build(const TtRoster *roster, TtBuilder *builder, TtId program, int status);
