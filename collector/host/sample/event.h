// What a source of samples reports about the program, in the order in which it happened.
#pragma once

#include "collector/host/process/mappings.h"
#include "collector/host/unwind/thread-state.h"

typedef enum {
    TT_EVENT_SAMPLE,   // `state`; also `name`, if the source does not report renaming.
    TT_EVENT_MAP,      // `mappings`, which cover whatever was at their addresses.
    TT_EVENT_START,    // A thread or process, made by `parent_pid` and `parent_tid`, if not 0.
    TT_EVENT_EXEC,     // `name`, and `command` if it could be read.
    TT_EVENT_RENAME,   // `name`.
    TT_EVENT_EXIT,     // Of one thread.
    TT_EVENT_CPU_TIME, // `amount` more nanoseconds were used, sampled or not.
    TT_EVENT_LOST,     // `amount` samples.
    TT_EVENT_REFUSED,  // The system does not allow sampling the process called `name`.
} TtEventKind;

typedef struct {
    TtEventKind kind;
    GPid pid, tid, parent_pid, parent_tid;
    gint64 time; // As from g_get_monotonic_time().
    gint64 amount;
    gboolean late; // An exec was noticed only afterwards, so it may have threads already.
    char *name, *command;
    GArray *mappings; // TtMapping.
    TtThreadState state;
} TtEvent;
