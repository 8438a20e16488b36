// Turns the intervals that a thread's timers measured into a time for each context.
#pragma once

#include "collector/host/snapshot/brief-calls.h"

// `brief` is NULL unless every call was timed. `end` is in nanoseconds since the last reset.
void tt_thread_times_settle(TtThreadCopy *thread, const TtBriefCost brief[TT_ROUTES], double end);
