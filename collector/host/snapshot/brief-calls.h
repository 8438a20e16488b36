// Gives functions the time of their brief calls; see runtime/timing/brief.h.
#pragma once

#include "collector/host/snapshot/thread-copy.h"

// The nanoseconds that timing a brief call adds to the callee, and to the caller.
typedef struct {
    double inner, outer;
} TtBriefCost;

// For a recording that timed every call, after which all count as timed. `costs` go by TtRoute.
void tt_brief_calls_settle(TtThreadCopy *thread, const TtBriefCost costs[TT_ROUTES]);
