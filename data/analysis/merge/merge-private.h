// The state of a merge, which its parts share.
#pragma once

#include "data/analysis/merge/merge.h"
#include "data/model/builder.h"

struct TtMerger {
    TtBuilder *builder;    // NULL before the first input.
    GHashTable *build_ids; // To the module's id.
    GHashTable *processes; // From what matches one to its id.
    GHashTable *threads;
    GArray *runs_with;       // For each function, the number of runs that had it (guint32).
    GPtrArray *histograms;   // For each function, NULL or what is known of its calls' durations.
    GHashTable *skipped;     // A set of "module:symbol".
    double running, waiting; // The time so far, by which the sampling periods are averaged.
    gboolean lacks_paths, lacks_spreads;
    gboolean has_counts, lacks_counts, lacks_path_counts, drops_waiting, lacks_heap;
};

// One input, with its ids translated to those of the sum.
typedef struct {
    const TtSession *session;
    double scale;
    TtId *modules, *functions;
} TtMergeInput;

// A time of the input, in the unit of the sum.
gint64 tt_merge_scale(const TtMergeInput *input, gint64 time);

static inline TtId tt_merge_map(const TtId *ids, TtId id) {
    return id == TT_NO_ID ? TT_NO_ID : ids[id];
}

// Processes, threads, call paths, counts by thread and slow calls.
void tt_merge_add_paths(TtMerger *merger, const TtMergeInput *input);
void tt_merge_finish_paths(TtMerger *merger);

// Locations, frames and allocations, given the sum's id for each of the input's threads and nodes.
void tt_merge_add_lines(TtMerger *merger, const TtMergeInput *input, const TtId *threads,
                        const TtId *nodes);

// Spreads between runs, and durations of calls. Add them before the input's runs are counted.
void tt_merge_add_ranges(TtMerger *merger, const TtMergeInput *input);
void tt_merge_finish_ranges(TtMerger *merger);
void tt_merge_free_histogram(gpointer histogram);
