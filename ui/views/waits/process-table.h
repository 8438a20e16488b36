// The table of a session's processes, as a tree whose branches can be closed.
#pragma once

#include "ui/table/table.h"

extern const TtTableSpec tt_processes_table;

// Gives the table its rows, in its order. `closed` is a set of process ids plus 1.
void tt_processes_table_fill(TtTable *table, const TtSession *session, GHashTable *closed,
                             gboolean keep_place);

// The process of a row on show, and the session that it is of.
TtId tt_processes_table_process(TtTable *table, guint row, const TtSession **session);
