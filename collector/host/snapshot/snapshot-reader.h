// All that a recording has measured: the images in shared memory, and the sum of those that ended
// and were cleared away. It serves one thread at a time.
#pragma once

#include "collector/host/snapshot/aggregator.h"

typedef struct {
    TtSegment *segment;
    TtModuleRegistry *registry;
    GPtrArray *images;
    TtAggregator *cleared;
    gboolean damaged; // Some record made no sense.
} TtSnapshotReader;

void tt_snapshot_reader_init(TtSnapshotReader *reader, TtSegment *segment,
                             TtModuleRegistry *registry);
void tt_snapshot_reader_clear(TtSnapshotReader *reader);

// Sums the images that ended a while ago, and gives their shared memory back.
void tt_snapshot_reader_clear_away(TtSnapshotReader *reader);

// Keeps later pauses from applying to the images that have ended.
void tt_snapshot_reader_note_pause(TtSnapshotReader *reader);

// Notes the CPU time of all running threads.
void tt_snapshot_reader_note_usage(TtSnapshotReader *reader);

void tt_snapshot_reader_reset(TtSnapshotReader *reader);

// Everything up to now, for the caller to complete and finish.
TtBuilder *tt_snapshot_reader_read(TtSnapshotReader *reader);
