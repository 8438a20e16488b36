// A way to take samples from a program and its descendants.
//
// It is opened on any thread, and from then on belongs to the sampler's own.
#pragma once

#include "collector/host/sample/sources/prober.h"

typedef struct TtSampleSource TtSampleSource;

// A thread that lost its processor this long before a tick lost it to the sampler.
enum { TT_WAKING_NANOSECONDS = 50000 };

// A source's own struct begins with this one.
struct TtSampleSource {
    const char *name;
    // Looks at the program and reports what happened. FALSE once all processes have ended.
    gboolean (*tick)(TtSampleSource *source, gint64 now);
    // Lets go of the program, reports the last events and frees the source.
    void (*close)(TtSampleSource *source);
    TtSchedule schedule;
    TtThreadList *threads;
    TtProber *prober; // NULL if it stops no thread.
    // Whether its ticks take the samples of running threads, and so have to keep up with the rate.
    gboolean is_probing;
    gboolean is_sampling; // At a low rate, not every tick is one to take them at.
    gboolean is_late;     // This tick had to wait for a processor.
    gint64 period;        // Between the samples that its ticks take.
    gint64 woken;         // When this tick began.
};

// `launching` is TRUE if the recording's process has yet to execute the program. Both return NULL
// and set errno if the system refuses.
TtSampleSource *tt_perf_open(TtRecording *recording, gboolean launching, TtEventQueue *queue);
TtSampleSource *tt_tracer_open(TtRecording *recording, gboolean launching, TtEventQueue *queue);
