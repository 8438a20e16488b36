// Samples the stacks of a program's threads, and sums them into call paths with times.
//
// It is no backend itself: a backend runs one, alone or beside its counters. Calls to it must not
// overlap, but may come from any thread.
#pragma once

#include "collector/host/backend.h"

typedef struct TtSampler TtSampler;

// What code that Ticktree generated in the program stands for.
typedef enum {
    // The thread is as if it stood exactly at `address`, with its stack pointer `pushed` bytes
    // higher.
    TT_ORIGIN_TRAMPOLINE,
    // It is as if at the first instruction of the library function whose GOT slot is at `address`.
    TT_ORIGIN_LIBRARY_CALL,
    // As a return address it stands for the return address `address`. To run it is overhead.
    TT_ORIGIN_RETURN_STUB,
} TtCodeOriginKind;

typedef struct {
    TtCodeOriginKind kind;
    guint64 address; // In the process.
    guint pushed;
} TtCodeOrigin;

// What the backend knows and the sampler cannot. Either function may be NULL. They are called on
// the sampler's own thread, with times as from g_get_monotonic_time(), and must not call it back.
typedef struct {
    gpointer data;
    // If given, this alone decides what is measured, and tt_sampler_set_paused() has no effect.
    gboolean (*is_paused_at)(gpointer data, gint64 time);
    // Asked about a pc or a return address that is in no file's code, or in that of the runtime.
    gboolean (*find_origin)(gpointer data, GPid pid, gint64 time, guint64 address,
                            TtCodeOrigin *origin);
} TtSamplerHost;

// How much was measured since the last reset. Times are in nanoseconds.
typedef struct {
    gint64 running_samples, waiting_samples;
    gint64 running, waiting;
    gint64 overhead; // In Ticktree's runtime; it is part of neither of the two above.
    double running_squares, waiting_squares; // The sums of the samples' squared weights.
} TtSampleExtent;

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
// sites, warnings, and of the info `sampling`, `has_waiting`, `times_sampled`, `overhead`, `lost`,
// `path_cap` and `elapsed`. The caller adds its counts and then derives the functions from the
// nodes. `status` is the program's, as from waitpid(), or -1.
void tt_sampler_build(TtSampler *sampler, TtBuilder *builder, int status);
