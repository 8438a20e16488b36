// Turns a thread's measured intervals and the host's samples into a time for each context.
#pragma once

#include "collector/host/snapshot/thread-copy.h"

// What an untimed call costs.
typedef struct {
    double calibrated; // Nanoseconds.
    // In a loop of few calls the processor runs ahead, and hooks that are seldom seen overlap with
    // the program's own work, as does the way to them. So there the overhead that is not seen is at
    // most this times what was.
    double loop_unseen_times;
} TtUntimedCost;

// The latter for this processor.
double tt_apportion_loop_unseen_times(TtRoute route);

// Fills in each context's func, tree, raw_tree and hooks_within, and completes its overhead.
void tt_apportion(TtThreadCopy *thread, const TtUntimedCost untimed_cost[TT_ROUTES]);
