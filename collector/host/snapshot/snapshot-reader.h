// All that a recording has measured: the images in shared memory, and the sum of those that ended
// and were cleared away. It serves one thread at a time.
#pragma once

#include "collector/host/heap/heap-reader.h"
#include "collector/host/ipc/origins.h"
#include "collector/host/snapshot/aggregator.h"
#include "collector/host/snapshot/count-history.h"
#include "collector/host/snapshot/timer-history.h"

typedef struct {
    TtSegment *segment;
    TtModuleRegistry *registry;
    TtRepeats *repeats;
    TtOrigins *origins;
    GPtrArray *images;
    TtAggregator *cleared;
    TtHeapReader *heap;            // For its owner to set, if allocations are recorded.
    TtCountHistory *count_history; // Each is NULL once it is certain not to be needed.
    TtTimerHistory *timer_history;
    gboolean shows_uncounted; // As for tt_aggregator_new().
    gboolean damaged;         // Some record made no sense.
} TtSnapshotReader;

void tt_snapshot_reader_init(TtSnapshotReader *reader, TtSegment *segment,
                             TtModuleRegistry *registry, gboolean shows_uncounted);
void tt_snapshot_reader_clear(TtSnapshotReader *reader);

// Takes an image that has just begun.
void tt_snapshot_reader_add_image(TtSnapshotReader *reader, TtImage *image);

// Sums an image that ended a while ago, and gives its shared memory back. False if there is none.
// The sampler still needs those that ended after `sampled`, which is in the layout's units.
gboolean tt_snapshot_reader_clear_away(TtSnapshotReader *reader, gint64 sampled);

// Takes the readings for the timeline that are due, and returns the nanoseconds until the next.
gint64 tt_snapshot_reader_take_readings(TtSnapshotReader *reader, gboolean has_sampler);

// Keeps later pauses from applying to the images that have ended.
void tt_snapshot_reader_note_pause(TtSnapshotReader *reader);

// Notes the CPU time of all running threads.
void tt_snapshot_reader_note_usage(TtSnapshotReader *reader);

void tt_snapshot_reader_reset(TtSnapshotReader *reader);

// Everything up to now, for the caller to complete and finish. The times are the sampler's, where
// there is one and the timers' are no better. `status` is as for tt_sampler_build().
// After one that `is_last`, the reader can only be cleared.
TtBuilder *tt_snapshot_reader_read(TtSnapshotReader *reader, TtSampler *sampler, int status,
                                   gboolean is_last);
