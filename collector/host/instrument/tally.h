// Sums threads' records into the tables of a session.
#pragma once

#include "collector/host/instrument/catalog.h"
#include "collector/host/instrument/thread-copy.h"

typedef struct TtTally TtTally;

// `catalog` must outlive it.
TtTally *tt_tally_new(TtCatalog *catalog);
TtTally *tt_tally_copy(const TtTally *tally);
void tt_tally_free(TtTally *tally);

// Adds an image's threads, after tt_apportion(). `end` is in nanoseconds since the last reset. Once
// there are many processes, those with `ended` set are summed by program, so the tally stops
// growing with them.
void tt_tally_add_image(TtTally *tally, const TtImage *image, const GPtrArray *threads, double end,
                        gboolean ended);

// Frees the tally. The builder has all tables, and the counters of its `info`. A function whose
// calls take less than `shortest` nanoseconds is marked too short.
TtBuilder *tt_tally_finish(TtTally *tally, double shortest);
