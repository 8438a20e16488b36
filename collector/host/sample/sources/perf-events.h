// Opens the perf events of a process, and the buffers that they write to.
//
// Threads and children inherit the events. An inherited event can have a buffer only if it is bound
// to one processor, so each thread that exists at the start gets events on each processor. Its
// period cannot be changed either, so each stage of the schedule has its own.
#pragma once

#include "collector/host/sample/sources/ring.h"
#include "collector/host/sample/sources/schedule.h"

typedef struct TtPerfEvents TtPerfEvents;

// With `launching`, they start when the process executes a program. NULL, with errno set, if the
// system refuses.
TtPerfEvents *tt_perf_events_open(GPid pid, gboolean launching, const TtSchedule *schedule);
void tt_perf_events_free(TtPerfEvents *events);

// FALSE if this user gets no samples while a thread is in the kernel.
gboolean tt_perf_events_see_kernel(const TtPerfEvents *events);

// Turns each stage of the schedule on or off.
void tt_perf_events_set_rate(TtPerfEvents *events, TtSamplingProgress progress);

// The ring with the oldest record, or NULL if none is older than `horizon`.
TtRing *tt_perf_events_oldest(TtPerfEvents *events, gint64 horizon);

// Whether every thread that had an event has ended.
gboolean tt_perf_events_are_over(TtPerfEvents *events);
