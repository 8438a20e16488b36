// Compares two sessions: matches their functions, and tells real changes from noise.
#pragma once

#include "data/analysis/calltree/call-tree.h"
#include "data/analysis/compare/change.h"

typedef enum { TT_BEFORE, TT_AFTER } TtSide;

// One function in both sessions. Where it is absent its id is TT_NO_ID and its figures are 0.
typedef struct {
    TtId ids[2]; // By TtSide.
    TtChange calls, tree, func;
    TtChange waiting_tree, waiting_func; // Unknown unless the comparison `has_waiting`.
} TtDifference;

// Immutable. All times in it are means per run, in the unit of sessions[TT_AFTER]->info.
typedef struct {
    TtSession *sessions[2]; // By TtSide.
    TtChange total;
    // The times are running time, and waiting is compared apart. `elapsed` is the length of a run.
    gboolean has_waiting;
    TtChange waiting, elapsed;
    GArray *differences; // TtDifference: the later session's functions in order, then the vanished.
    TtId *rows[2];       // For each side, the index in `differences` of each of its functions.
    GPtrArray *notes;    // Sentences on what limits the comparison.
    gboolean wants_runs; // The first of them says what more runs would add.

    // Private.
    double ready[2];   // For each side, the waiting for a processor.
    double conversion; // From the earlier session's unit to the later one's.
} TtComparison;

// Compares the event that `after` shows, unless only one of the two tells running from waiting:
// then it compares the event of the other. Fails with TT_ERROR_MIXED_UNITS. It takes time in
// proportion to the sessions.
TtComparison *tt_compare(const TtSession *before, const TtSession *after, GError **error);

TtComparison *tt_comparison_ref(const TtComparison *comparison);
void tt_comparison_unref(TtComparison *comparison);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TtComparison, tt_comparison_unref)

static inline const TtDifference *tt_comparison_row(const TtComparison *comparison, TtId row) {
    return &g_array_index(comparison->differences, TtDifference, row);
}

// The function of a row, from the later session unless it has vanished.
const TtFunction *tt_comparison_function(const TtComparison *comparison, TtId row);

// Whether the row's func or tree time grew by more than `fraction`, and not by noise. Functions
// with under a hundredth of the total never count, nor do new ones, whose callers show their cost.
gboolean tt_comparison_regressed(const TtComparison *comparison, TtId row, double fraction);

// A translated reason why a gate could not fail on this comparison, and so must not pass; or NULL.
const char *tt_comparison_gate_obstacle(const TtComparison *comparison);

// Whether waiting has made a run longer by more than `fraction`. Idle threads wait for as long as
// a run lasts, and more of them wait more, so a change in waiting alone does not count.
gboolean tt_comparison_waits_longer(const TtComparison *comparison, double fraction);

// Whether that is so, and the row's own waiting grew by more than `fraction`, and not by noise.
gboolean tt_comparison_row_waits_longer(const TtComparison *comparison, TtId row, double fraction);

// Whether a function that one side lacks is known to be new or gone. One that is not counted may
// only have been missed by the samples.
gboolean tt_comparison_is_unmatched(const TtComparison *comparison, TtId row);

// What tells a side from the other, as in "14:02:11, build 3fa2c1d"; NULL if nothing is known.
char *tt_comparison_side_text(const TtComparison *comparison, TtSide side);

// A mean per run of one side as people read it; one that no sample hit is below a bound.
char *tt_comparison_time_text(const TtComparison *comparison, TtSide side, double time);

// For a call graph drawn from one side: the change in calls along each of its edges, as a new
// array indexed like them.
TtChange *tt_comparison_edges(const TtComparison *comparison, TtSide side);

// For a flame graph drawn from one side: the change in `tree` of each of its nodes, as a new array
// indexed like them. `trees` are those of the two sessions, in one direction. Paths keep no spread,
// so a path's change is real only if its function's is, in the same direction.
TtChange *tt_comparison_paths(const TtComparison *comparison, const TtCallTree *const trees[2],
                              TtSide side);
