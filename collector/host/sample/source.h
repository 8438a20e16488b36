// A way to take samples from a program and its descendants.
#pragma once

#include "collector/host/backend.h"
#include "collector/host/sample/profile.h"

typedef struct TtSource TtSource;

// A source's own struct begins with this one.
struct TtSource {
    // Waits for a few milliseconds and submits what happened. FALSE once all processes have ended.
    gboolean (*step)(TtSource *source);
    // Lets go of the program, submits the last events and frees the source.
    void (*close)(TtSource *source);
    guint rate;
    const char *blind_spot; // A translated sentence on the CPU time that it cannot sample.
};

// `launching` is TRUE if the recording's process has yet to execute the program. Both return NULL
// and set errno if the system refuses.
TtSource *tt_perf_open(TtRecording *recording, gboolean launching, TtProfile *profile);
TtSource *tt_tracer_open(TtRecording *recording, gboolean launching, TtProfile *profile);

// Submits those of the mappings that hold code.
void tt_source_submit_code(TtProfile *profile, GPid pid, const GArray *mappings);

// Submits the name of a thread as it is now. For TT_EVENT_EXEC, also the command line.
void tt_source_submit_name(TtProfile *profile, TtEventKind kind, GPid pid, GPid tid);
