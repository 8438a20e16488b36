// Joins the sampler's times with the exact counts, and with the durations that the timers measured.
#pragma once

#include "collector/host/snapshot/aggregator.h"
#include "collector/host/snapshot/count-history.h"

// `samples` is as the sampler built it, and `timers` is what `aggregator` finished. Afterwards the
// functions and edges of `samples` have their figures. `history` may be NULL.
void tt_sampled_profile_complete(TtBuilder *samples, const TtSession *timers,
                                 const TtAggregator *aggregator, TtModuleRegistry *registry,
                                 const TtCountHistory *history);
