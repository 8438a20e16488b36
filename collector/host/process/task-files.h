// Reads the files of /proc that tell what a thread is doing, as often as sampling needs them.
//
// None wakes or stops the thread.
#pragma once

#include "collector/host/process/task.h"

// The files stay open, for as long as Ticktree has descriptors to spare.
typedef struct {
    GPid tid;
    int schedstat, syscall, stat;
} TtTaskFiles;

typedef enum {
    TT_TASK_RUNNABLE,
    TT_TASK_BLOCKED,
    TT_TASK_ENDED,
} TtTaskActivity;

// Where a blocked thread entered the kernel. All is 0 if Ticktree may not know.
typedef struct {
    guint64 pc, sp;
    gboolean in_call; // In a system call, and not in a page fault.
    guint64 arguments[6];
    gint64 number; // Of the call.
} TtTaskPlace;

typedef struct {
    int processor; // The one that it runs on, waits for, or last ran on.
    gboolean is_real_time;
} TtTaskScheduling;

void tt_task_files_init(TtTaskFiles *files, GPid tid);
void tt_task_files_clear(TtTaskFiles *files);

// FALSE once the thread is gone.
gboolean tt_task_files_usage(TtTaskFiles *files, TtTaskUsage *usage);

TtTaskActivity tt_task_files_activity(TtTaskFiles *files, TtTaskPlace *place);

gboolean tt_task_files_scheduling(TtTaskFiles *files, TtTaskScheduling *scheduling);

gboolean tt_task_usage(GPid tid, TtTaskUsage *usage);
