// Takes samples of running threads through ptrace, and lets go of each at once.
//
// A thread that stayed traced would be woken by signals that it ignores, could not run setuid
// programs, and could not be debugged. Only the thread that makes the first probe may make others.
#pragma once

#include "collector/host/backend.h"
#include "collector/host/sample/sources/thread-list.h"

typedef struct TtProber TtProber;

// Called while the thread is stopped, so it has to be quick. It takes the state's stack. `state` is
// NULL if the thread stopped for a reason of its own.
typedef void (*TtProbeHandler)(TtFollowedThread *thread, TtThreadState *state, gint64 time,
                               gpointer data);

// If the recording launches its program, the prober reaps that from now on: any other thread that
// waited for it could take a stop that is meant for the prober.
TtProber *tt_prober_new(TtRecording *recording, gboolean launching, TtThreadList *threads,
                        TtProbeHandler handler, gpointer data);

// Waits for the threads that have yet to stop. One that hangs in the kernel is released by the end
// of the calling thread.
void tt_prober_free(TtProber *prober);

// FALSE while a debugger in the program may want the thread, or it has to wait for its turn to be
// preempted. This and the next count `refusals`.
gboolean tt_prober_may_stop(TtProber *prober, TtFollowedThread *thread);

// Asks a thread that was running just now to stop. The handler may be called before this returns.
void tt_prober_probe(TtProber *prober, TtFollowedThread *thread);

// Serves the threads that stop before the tick at `time`, and then moves the calling thread to the
// processor on which to take it. Returns when to do so. `period` is the time between samples.
gint64 tt_prober_prepare_tick(TtProber *prober, gint64 time, gint64 period);

// Whether the present tick is taken on the processor of one of the threads.
gboolean tt_prober_is_preempting(const TtProber *prober);

// Takes the status of the launched program once its threads are gone. Returns the CPU time of it
// and of the children that it waited for, or 0 if that is not known just now.
gint64 tt_prober_reap(TtProber *prober);
