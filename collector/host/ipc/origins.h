// Tells the sampler what the stubs and trampolines in a process stand for.
//
// Every function may be called from any thread, and none waits for the planner.
#pragma once

#include "collector/host/ipc/repeats.h"
#include "collector/host/sample/sampler.h"
#include "collector/protocol/plan.h"

typedef struct TtOrigins TtOrigins;

// `segment` must outlive it.
TtOrigins *tt_origins_new(const TtSegment *segment, TtRepeats *repeats);
void tt_origins_free(TtOrigins *origins);

// The plan must outlive it too. `id` is that of the segment that it is shared in.
void tt_origins_add_plan(TtOrigins *origins, gint64 id, const TtPlan *plan);

// An image has to be removed before its shared memory is given back.
void tt_origins_add_image(TtOrigins *origins, TtImage *image);
void tt_origins_remove_image(TtOrigins *origins, TtImage *image);

TtSamplerHost tt_origins_sampler_host(TtOrigins *origins);
