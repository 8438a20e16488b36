// Turns a source's events into a profile, on a thread of its own so that the source never waits.
//
// Every function may be called from any thread.
#pragma once

#include "collector/host/options.h"
#include "collector/host/sample/event.h"
#include "collector/host/sample/sampler.h"

typedef struct TtProfile TtProfile;

// Fails if the options' symbol file cannot be read. They must outlive the profile.
TtProfile *tt_profile_new(const TtRecordOptions *options, const TtSamplerHost *host,
                          GError **error);
void tt_profile_free(TtProfile *profile);

// Takes what the event points to. The first event is about the program itself.
void tt_profile_submit(TtProfile *profile, const TtEvent *event);

// Waits until every event has been taken in. None may follow.
void tt_profile_close(TtProfile *profile);

void tt_profile_set_paused(TtProfile *profile, gboolean paused);
void tt_profile_reset(TtProfile *profile);

// Call it before the first sample.
void tt_profile_set_rate(TtProfile *profile, guint rate);

// As the functions of the sampler.
gint64 tt_profile_progress(TtProfile *profile);
TtSampleExtent tt_profile_extent(TtProfile *profile);
void tt_profile_build(TtProfile *profile, TtBuilder *builder, int status);
