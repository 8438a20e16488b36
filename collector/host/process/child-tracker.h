// Finds a program's new threads and descendants without tracing it.
#pragma once

#include "collector/host/process/task.h"

typedef struct TtChildTracker TtChildTracker;

// Returns whether the process is followed already.
typedef gboolean (*TtChildTrackerKnows)(GPid pid, gpointer data);

// Called for each thread of the program that is found, possibly more than once.
typedef void (*TtChildTrackerFound)(GPid tid, const TtTaskReport *report, gpointer data);

// If `launched` is not 0, it is a child that has yet to execute the program. Its descendants are
// then recognised even after their parents have ended.
TtChildTracker *tt_child_tracker_new(GPid launched, TtChildTrackerKnows knows,
                                     TtChildTrackerFound found, gpointer data);
void tt_child_tracker_free(TtChildTracker *tracker);

// Looks at the ids that the system has handed out since the last scan. Some of those that did not
// show before are tried again; all of them if `thorough`.
void tt_child_tracker_scan(TtChildTracker *tracker, gboolean thorough);

// Finds the threads that a process has now, however old they are.
void tt_child_tracker_list(TtChildTracker *tracker, GPid pid);

// How many threads of the whole system were running or ready at the last scan, the caller included.
guint tt_child_tracker_runnable(const TtChildTracker *tracker);
