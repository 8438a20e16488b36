// All that a recording knows of its processes' heaps: the accounts in shared memory, and the sum of
// those that were cleared away. It serves one thread at a time.
#pragma once

#include "collector/host/ipc/image.h"
#include "data/symbols/elf.h"

typedef struct TtHeapReader TtHeapReader;

// Both must outlive it. Fails if the options' symbol file cannot be read.
TtHeapReader *tt_heap_reader_new(const TtSegment *segment, const TtRecordOptions *options,
                                 GError **error);
void tt_heap_reader_free(TtHeapReader *reader);

// For a module that the runtime knows by `id`, while a process has it mapped at `address`.
void tt_heap_reader_add_module(TtHeapReader *reader, guint32 id, TtElf *elf, GPid pid,
                               guint64 address);

// Notes what the images have allocated by `now`, in nanoseconds since the last reset, unless that
// would take too much of the time.
void tt_heap_reader_take_reading(TtHeapReader *reader, const GPtrArray *images, gint64 now);

// Sums an image that ended at `end`, before its shared memory is given back.
void tt_heap_reader_clear_away(TtHeapReader *reader, TtImage *image, gint64 end);

// To follow tt_segment_reset().
void tt_heap_reader_reset(TtHeapReader *reader);

// Adds the heap's tables to a builder whose functions have their figures. `ends` has the time up
// to which each of the images counts.
void tt_heap_reader_build(TtHeapReader *reader, const GPtrArray *images, const gint64 *ends,
                          TtBuilder *builder);
