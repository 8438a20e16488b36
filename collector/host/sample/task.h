// What the scheduler says of one thread, read from /proc cheaply enough to ask for every sample.
#pragma once

#include <glib.h>

typedef struct {
    char name[64];
    char state; // 'R' while it runs or waits for a processor; 'Z' or 'X' once it has ended.
    GPid pid, parent;
    gboolean has_signals; // Some are pending and not blocked.
    guint64 blocked;      // Signal n is bit n - 1.
} TtTaskReport;

typedef struct {
    guint64 cpu_time; // Nanoseconds; up to a scheduler tick behind while it runs.
    guint64 turns;    // How often it has been given a processor.
} TtTaskUsage;

gboolean tt_task_report(GPid tid, TtTaskReport *report);
gboolean tt_task_usage(GPid tid, TtTaskUsage *usage);

// The id most recently given to a process or thread, or 0.
GPid tt_task_newest(void);

// Ids are handed out in turn, and start over at this one.
GPid tt_task_id_limit(void);
