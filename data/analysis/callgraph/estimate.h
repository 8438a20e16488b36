// Estimates what a source with only counts lacks: edge times, tree times and call paths.
//
// A function's time is shared among its callers by their counts, and the shares are then fitted
// to the callers' own tree times. Recursion is folded into the outermost call.
#pragma once

#include "data/model/session.h"

#include <gio/gio.h>

// The source's own figures where it has sound ones, and estimates for the rest. Only the time of a
// counted edge is ever unknown, where samples may have seen its calls on another.
//
// A counted edge can skip frames that samples show, as from a function to the comparator that it
// gives to qsort(). The session has that time on the sampled edges, and here both have it.
typedef struct {
    gint64 *edge_times;   // By edge.
    gint64 *indirect;     // By edge: the part of that time which passed through other functions.
    gint64 *edge_waiting; // By edge: the waiting beside that time.
    gint64 *trees;        // By function.
    gboolean estimated;   // At least one is an estimate.
} TtCosts;

// NULL only if cancelled. Make it once for a session; it is immutable.
TtCosts *tt_costs_new(const TtSession *session, GCancellable *cancellable, GError **error);
void tt_costs_free(TtCosts *costs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TtCosts, tt_costs_free)

// A new reference if `session` has call paths. Otherwise a copy with the same function ids and
// figures, with edge times, nodes and links, and with `paths_estimated` set. A function's nodes sum
// to its calls and func time, where a negative time counts as 0. NULL only if cancelled.
TtSession *tt_estimate_paths(const TtSession *session, GCancellable *cancellable, GError **error);
