// Turns a source's events into a profile, on a thread of its own so that the source never waits.
//
// Every function may be called from any thread.
#pragma once

#include "collector/host/options.h"
#include "collector/host/sample/event.h"
#include "data/builder.h"

typedef struct TtProfile TtProfile;

// Fails if the options' symbol file cannot be read. They must outlive the profile.
TtProfile *tt_profile_new(const TtRecordOptions *options, GError **error);
void tt_profile_free(TtProfile *profile);

// Takes what the event points to. The first event is about the program itself.
void tt_profile_submit(TtProfile *profile, const TtEvent *event);

// Waits until every event has been taken in. None may follow.
void tt_profile_close(TtProfile *profile);

void tt_profile_set_paused(TtProfile *profile, gboolean paused);
void tt_profile_reset(TtProfile *profile);

// How much of the run was measured.
typedef struct {
    gint64 samples, lost;
    gint64 cpu_time, elapsed; // Nanoseconds.
} TtProfileExtent;

// Adds all that was measured. `status` is the program's, as from waitpid(), or -1.
TtProfileExtent tt_profile_build(TtProfile *profile, TtBuilder *builder, int status);
