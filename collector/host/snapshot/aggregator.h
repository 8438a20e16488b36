// Sums threads' records into the tables of a session with the timers' times, and into exact counts.
#pragma once

#include "collector/host/ipc/module-registry.h"
#include "collector/host/snapshot/thread-copy.h"

typedef struct TtAggregator TtAggregator;

// `registry` must outlive it. With `shows_uncounted`, time outside all counted functions has a row.
TtAggregator *tt_aggregator_new(TtModuleRegistry *registry, gboolean shows_uncounted);
TtAggregator *tt_aggregator_copy(const TtAggregator *aggregator);
void tt_aggregator_free(TtAggregator *aggregator);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TtAggregator, tt_aggregator_free)

// Adds an image's threads, after tt_thread_times_settle(), and notes their rows in the copies.
// `end` is in nanoseconds since the last reset. Once there are many processes, those with `ended`
// set are summed by program, so the aggregator stops growing with them.
void tt_aggregator_add_image(TtAggregator *aggregator, const TtImage *image,
                             const GPtrArray *threads, double end, gboolean ended);

// No image may be added after it. The builder has all tables, and the counters of its `info`. A
// function whose calls take less than `shortest` nanoseconds is marked too short.
TtBuilder *tt_aggregator_finish(TtAggregator *aggregator, double shortest);

// A set of TtCallCount, whose threads are the builder's.
GHashTable *tt_aggregator_counts(const TtAggregator *aggregator);

// The place of one of the builder's functions; 0 if it has none.
TtPlace tt_aggregator_place(const TtAggregator *aggregator, TtId function);

// For when the times are sure to come from samples, so that the timers' call sites are of no use.
void tt_aggregator_skip_sites(TtAggregator *aggregator);
