// When the time was spent and the calls were made, for a profile with the timers' times: what each
// path and each arc has gained from one copy of a thread to the next.
#pragma once

#include "collector/host/snapshot/thread-copy.h"
#include "data/model/builder.h"

typedef struct TtTimerHistory TtTimerHistory;

// It counts from the last reset of `segment`, which must outlive it.
TtTimerHistory *tt_timer_history_new(const TtSegment *segment);
void tt_timer_history_free(TtTimerHistory *history);

// When a reading is due, in nanoseconds since the last reset, as all moments here are.
gint64 tt_timer_history_due(const TtTimerHistory *history);

// Whether the image has run since it was last added, if it is known to have ended at `end`.
gboolean tt_timer_history_lacks(const TtTimerHistory *history, const TtImage *image, gint64 end);

// Adds copies that reach up to `end` to the reading under way, after tt_thread_times_settle().
void tt_timer_history_add(TtTimerHistory *history, const TtImage *image, const GPtrArray *threads,
                          gint64 end);

// `work` is the CPU time that the reading took.
void tt_timer_history_end_reading(TtTimerHistory *history, gint64 now, gint64 work);

// Learns the rows that the aggregator gave to the copies that were added last.
void tt_timer_history_place(TtTimerHistory *history, const TtImage *image,
                            const GPtrArray *threads);

// For an image that was placed since it ended.
void tt_timer_history_forget(TtTimerHistory *history, const TtImage *image);

// Adds samples, counters and readings to the aggregator's builder, once all images are placed.
void tt_timer_history_write(const TtTimerHistory *history, TtBuilder *builder);
