// Gives lines to a profile whose times come from the timers.
//
// Timers know functions and nothing finer. So each path's func time stays theirs, and is divided
// among its instructions as the samples of that path are.
#pragma once

#include "data/model/builder.h"

// `samples` is a draft from tt_sampler_build(), of the same recording.
void tt_timed_lines_add(TtBuilder *timers, const TtSession *samples);
