// The rows of processes and threads that a recording's figures are filed under, in bounded number.
#pragma once

#include "data/model/builder.h"

typedef struct TtProcessTable TtProcessTable;

// A program that a process runs. Its strings may be NULL, and need not be UTF-8.
typedef struct {
    GPid pid, parent_pid;
    guint32 serial;      // Orders them by when they began.
    const char *command; // For a row of its own,
    const char *program; // and for a shared one.
    gboolean is_repeat;  // It shares a row, however few there are.
} TtProcessEntry;

// The first `own_rows` processes never share their rows.
TtProcessTable *tt_process_table_new(guint own_rows);
TtProcessTable *tt_process_table_copy(const TtProcessTable *process_table);
void tt_process_table_free(TtProcessTable *process_table);

// With `may_share`, a later one shares a row with the others that ran its program.
TtId tt_process_table_add_process(TtProcessTable *process_table, const TtProcessEntry *process,
                                  gboolean may_share);

// Threads of one name share a row if their process does. With `may_share`, so do all threads after
// the first `own_rows`.
TtId tt_process_table_add_thread(TtProcessTable *process_table, const TtThread *thread,
                                 gboolean may_share);

void tt_process_table_add_cpu_time(TtProcessTable *process_table, TtId thread, gint64 user,
                                   gint64 system);

// Changes nothing if the row is shared.
void tt_process_table_rename_thread(TtProcessTable *process_table, TtId thread, const char *name);

// Fills a session that has no processes or threads yet, so that the rows keep their ids.
void tt_process_table_build(const TtProcessTable *process_table, TtBuilder *builder);
