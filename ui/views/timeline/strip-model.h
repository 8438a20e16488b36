// All that the strip shows of a session, worked out on a worker.
#pragma once

#include "data/analysis/timeline/phases.h"
#include "ui/views/timeline/tracks.h"

// A region or a slow call. Its bar is long enough to hold those of its callees.
typedef struct {
    TtSlowCall call;
    TtInterval when;
} TtBar;

typedef struct {
    const TtTrack *track;
    GArray *levels; // TtLevel
    double most;
    TtLevel peak; // Marked, unless its value is 0.
} TtGraph;

typedef struct {
    const TtSession *session; // With all its events.
    TtLanes *lanes;
    // For each lane its rows of bars, the outermost first. Each is a GArray of TtBar by start.
    GPtrArray *bars;
    GArray *phases; // TtPhase
    GArray *graphs; // TtGraph
    TtInterval extent;
} TtStripModel;

// Without `detailed`, a thread has a few rows for its regions and one for its calls. That leaves
// out calls that last nearly all the time.
TtStripModel *tt_strip_model_new(const TtSession *session, gboolean detailed);
void tt_strip_model_free(TtStripModel *model);

// The first bar that ends after `time`; the number of bars if none does.
guint tt_bars_find(const GArray *bars, gint64 time);
