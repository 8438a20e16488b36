// Sums threads' records into the tables of a session.
#pragma once

#include "collector/host/ipc/module-registry.h"
#include "collector/host/snapshot/thread-copy.h"

typedef struct TtAggregator TtAggregator;

// `registry` must outlive it.
TtAggregator *tt_aggregator_new(TtModuleRegistry *registry);
TtAggregator *tt_aggregator_copy(const TtAggregator *aggregator);
void tt_aggregator_free(TtAggregator *aggregator);

// Adds an image's threads, after tt_apportion(). `end` is in nanoseconds since the last reset. Once
// there are many processes, those with `ended` set are summed by program, so the aggregator stops
// growing with them.
void tt_aggregator_add_image(TtAggregator *aggregator, const TtImage *image,
                             const GPtrArray *threads, double end, gboolean ended);

// Frees the aggregator. The builder has all tables, and the counters of its `info`. A function
// whose calls take less than `shortest` nanoseconds is marked too short.
TtBuilder *tt_aggregator_finish(TtAggregator *aggregator, double shortest);
