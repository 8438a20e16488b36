// Keeps the sampler from tracing a process that another of the program's may be about to trace.
//
// A thread has one tracer at a time, so gdb, strace or LeakSanitizer would fail if they came during
// a sample.
#pragma once

#include "collector/host/sample/sources/thread-list.h"

typedef struct TtDebuggers TtDebuggers;

TtDebuggers *tt_debuggers_new(void);
void tt_debuggers_free(TtDebuggers *debuggers);

gboolean tt_debuggers_may_trace(TtDebuggers *debuggers, TtThreadList *list,
                                TtFollowedProcess *process);
