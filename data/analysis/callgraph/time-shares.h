// Shares each function's time among its callers, for a session that has no call paths.
#pragma once

#include "data/analysis/callgraph/cycles.h"

#include <gio/gio.h>

// A function's shares, of its edges in and as a root, sum to 1. Only a recursive edge has none.
typedef struct {
    TtCallOrder order;
    double *shares;      // By edge.
    double *root_shares; // By function.
    double *trees;       // By function: its func time and its shares of its callees' `trees`.
} TtTimeShares;

// Made when first asked for, and kept by the session. NULL only if cancelled.
const TtTimeShares *tt_time_shares_get(const TtSession *session, GCancellable *cancellable,
                                       GError **error);

gboolean tt_time_shares_has_edge_times(const TtSession *session);

// The nearest figure to a time that is not negative. It saturates.
static inline gint64 tt_time_shares_round(double time) {
    return time < 0x1p63 ? (gint64)(time + 0.5) : G_MAXINT64;
}

// `fraction` of `whole`, rounded, from 0 to `whole`. An unknown figure stays so.
gint64 tt_time_shares_part(gint64 whole, double fraction);

// Shares out `whole` in proportion to weights that sum to `weight`, so that the parts sum to it.
typedef struct {
    gint64 whole, given;
    double weight, seen;
} TtApportioner;

gint64 tt_apportion(TtApportioner *apportioner, double weight, gboolean last);
