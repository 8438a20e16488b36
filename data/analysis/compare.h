// Compares two sessions: matches their functions, and tells real changes from noise.
#pragma once

#include "data/analysis/call-tree.h"
#include "data/analysis/change.h"

typedef enum { TT_BEFORE, TT_AFTER } TtSide;

// One function in both sessions. Where it is absent its id is TT_NO_ID and its figures are 0.
typedef struct {
    TtId ids[2]; // By TtSide.
    TtChange calls, tree, func;
} TtDifference;

// Immutable. All times in it are means per run, in the unit of sessions[TT_AFTER]->info.
typedef struct {
    TtSession *sessions[2]; // By TtSide.
    TtChange total;
    GArray *differences; // TtDifference: the later session's functions in order, then the vanished.
    TtId *rows[2];       // For each side, the index in `differences` of each of its functions.
    GPtrArray *notes;    // Sentences on what limits the comparison.

    // Private.
    double conversion; // From the earlier session's unit to the later one's.
} TtComparison;

// Fails with TT_ERROR_MIXED_UNITS. It takes time in proportion to the sessions.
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

// For a call graph drawn from one side: the change in calls along each of its edges, as a new
// array indexed like them.
TtChange *tt_comparison_edges(const TtComparison *comparison, TtSide side);

// For a flame graph drawn from one side: the change in `tree` of each of its nodes, as a new array
// indexed like them. `trees` are those of the two sessions, in one direction. Paths keep no spread,
// so a path's change is real only if its function's is, in the same direction.
TtChange *tt_comparison_paths(const TtComparison *comparison, const TtCallTree *const trees[2],
                              TtSide side);
