// When the calls were made, for a profile with sampled times: reads all counters again and again.
//
// The program does nothing for it, but each reading takes the counters' cache lines from its
// processor. That costs it no more than it costs the host, so readings are kept to a small share of
// the host's time, and are rarer where there are many counters.
#pragma once

#include "collector/host/snapshot/call-counts.h"

typedef struct TtCountHistory TtCountHistory;

// It counts from the segment's last reset. Both must outlive it.
TtCountHistory *tt_count_history_new(const TtSegment *segment, const TtModuleRegistry *registry);
void tt_count_history_free(TtCountHistory *history);

// When a reading is due, in nanoseconds since the last reset.
gint64 tt_count_history_due(const TtCountHistory *history);

// One that `is_final` also corrects what an earlier one misread while the program paused.
void tt_count_history_read(TtCountHistory *history, const GPtrArray *images, gboolean is_final);

// Adds the last calls of an image that has ended to the next reading.
void tt_count_history_read_ended(TtCountHistory *history, const TtImage *image);

// Learns the rows that the aggregator gave an image's threads.
void tt_count_history_place(TtCountHistory *history, const TtImage *image,
                            const GPtrArray *threads);

// For an ended image that was read and then placed, before its memory is given back.
void tt_count_history_forget(TtCountHistory *history, const TtImage *image,
                             const GPtrArray *threads);

// Sets a counter's fields from `count`. Returns FALSE to leave it out.
typedef gboolean (*TtCountMap)(const TtCallCount *count, TtCounter *counter, gpointer data);

// Adds the counters and the readings, once all images are placed.
void tt_count_history_write(const TtCountHistory *history, TtSession *draft, TtCountMap map,
                            gpointer data);
