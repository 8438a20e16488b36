// Takes one sample of a running thread through ptrace, and lets go of it again.
//
// A thread that stayed traced would be woken by signals that it ignores, could not run setuid
// programs, and could not be debugged.
#pragma once

#include "collector/host/process/task.h"
#include "collector/host/sample/event.h"

typedef enum {
    TT_PROBE_SAMPLED,
    TT_PROBE_DOUBTFUL, // Sampled in a system call, in which it may only have been waiting.
    TT_PROBE_IDLE,     // It was not using the processor after all.
    TT_PROBE_ENDED,    // `status` is set.
    TT_PROBE_REFUSED,
} TtProbeResult;

typedef struct {
    GPid pid, tid;
    const GArray *mappings; // The process's, as lately read.
    TtTaskReport report;    // As of just before the stop.
    TtTaskUsage usage;      // As of the stop.
    int status;
    TtThreadState state;
} TtProbe;

// Call it on a thread that has no children and traces nothing else. It blocks until the probed
// thread can stop, and sets errno if it is refused.
TtProbeResult tt_probe_run(TtProbe *probe);

// Whether the system lets Ticktree trace the process, which this does not disturb. Sets errno.
gboolean tt_probe_is_allowed(GPid pid);
