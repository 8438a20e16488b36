// Keeps the durations of single calls: a histogram for each function, and the slowest calls.
//
// Calls made during a reset can be in the histogram and not in the counts, or the reverse.
#pragma once

#include "collector/runtime/timing/threads.h"

// Adds a call that stands for `weight` calls. One with no start is kept out of the slowest.
void tt_durations_add(TtRuntimeThread *thread, const TtLongCall *measured, uint64_t weight);
