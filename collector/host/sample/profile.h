// Turns a source's events into a profile.
//
// Every function may be called from any thread.
#pragma once

#include "collector/host/options.h"
#include "collector/host/sample/event.h"
#include "collector/host/sample/sampler-types.h"
#include "data/model/builder.h"

typedef struct TtProfile TtProfile;

// Fails if the options' symbol file cannot be read. They must outlive the profile. `period` is the
// longest time between samples.
TtProfile *tt_profile_new(const TtRecordOptions *options, const TtSamplerHost *host, gint64 period,
                          GError **error);
void tt_profile_free(TtProfile *profile);

// A TtEventHandler, whose data is the profile.
void tt_profile_handle(const TtSourceEvent *event, gpointer data);

// No event follows.
void tt_profile_close(TtProfile *profile);

// As the functions of the sampler.
void tt_profile_set_paused(TtProfile *profile, gboolean paused);
void tt_profile_reset(TtProfile *profile);
gint64 tt_profile_progress(TtProfile *profile);
TtSampleExtent tt_profile_extent(TtProfile *profile);
void tt_profile_build(TtProfile *profile, TtBuilder *builder, int status);
void tt_profile_add_waits(TtProfile *profile, TtBuilder *builder);
