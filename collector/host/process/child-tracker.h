// Finds a program's new threads and descendants without tracing it.
#pragma once

#include "collector/host/process/task.h"

typedef struct TtChildTracker TtChildTracker;

// Returns whether the process is followed already.
typedef gboolean (*TtChildTrackerKnows)(GPid pid, gpointer data);

// Called for each thread of the family that is found, possibly more than once.
typedef void (*TtChildTrackerFound)(GPid tid, const TtTaskReport *report, gpointer data);

// If `launched` is not 0, it is a child that has yet to execute the program. Its descendants are
// then recognised even after their parents have ended.
TtChildTracker *tt_child_tracker_new(GPid launched, TtChildTrackerKnows knows,
                                     TtChildTrackerFound found, gpointer data);
void tt_child_tracker_free(TtChildTracker *family);

// Looks at the ids that the system has handed out lately; at all of those again if `thorough`.
void tt_child_tracker_scan(TtChildTracker *family, gboolean thorough);
