// Samples the stacks of a program's threads, and sums them into call paths with times.
//
// It is no backend itself: a backend runs one, alone or beside its counters. Calls to it must not
// overlap, but may come from any thread.
#pragma once

#include "collector/host/backend.h"
#include "collector/host/sample/sampler-types.h"

typedef struct TtSampler TtSampler;

// `options` must outlive the sampler. `host` is copied, and may be NULL. Fails on a rate that is
// too high and on a symbol file that cannot be read.
TtSampler *tt_sampler_new(const TtRecordOptions *options, const TtSamplerHost *host,
                          GError **error);
void tt_sampler_free(TtSampler *sampler);

// Picks perf events or ptrace for the recording's process. `launching` is TRUE if that has yet to
// execute the program. The sampler may then set the recording's `backend_reaps`.
gboolean tt_sampler_open(TtSampler *sampler, TtRecording *recording, gboolean launching,
                         GError **error);

// Samples are taken from tt_sampler_open() on, but unwound, and the host asked, only from now on.
void tt_sampler_start(TtSampler *sampler);

// Lets go of every thread and takes in the last events, which a build may lack until then. It may
// be called at any time, also twice.
void tt_sampler_stop(TtSampler *sampler);

// Whether it was started, and neither has been stopped nor has seen all processes end.
gboolean tt_sampler_is_running(TtSampler *sampler);

void tt_sampler_set_paused(TtSampler *sampler, gboolean paused);
void tt_sampler_reset(TtSampler *sampler);

// The time up to which all samples have been unwound, so that the host will be asked about no
// earlier one. It is G_MAXINT64 once the sampler has stopped.
gint64 tt_sampler_progress(TtSampler *sampler);

TtSampleExtent tt_sampler_extent(TtSampler *sampler);

// Fills a builder in nanoseconds that has no processes or threads yet: their rows, nodes, links,
// sites, waits, warnings, and of the info `sampling`, `has_waiting`, `times_sampled`, `overhead`,
// `lost`, `path_cap` and `elapsed`. The caller adds its counts and then derives the functions from
// the nodes. `status` is the program's, as from waitpid(), or -1.
void tt_sampler_build(TtSampler *sampler, TtBuilder *builder, int status);

// Adds only the waits, to a builder whose functions and threads come from the timers.
void tt_sampler_add_waits(TtSampler *sampler, TtBuilder *builder);
