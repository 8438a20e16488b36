// Shares each function's time among its callers, for a session that has no call paths.
#pragma once

#include "data/analysis/cycles.h"

#include <gio/gio.h>

// A function's shares, of its edges in and as a root, sum to 1. Only a recursive edge has none.
typedef struct {
    TtCallOrder order;
    double *shares;      // By edge.
    double *root_shares; // By function.
    double *trees;       // By function: its func time and its shares of its callees' `trees`.
} TtFlow;

// Made when first asked for, and kept by the session. NULL only if cancelled.
const TtFlow *tt_flow_get(const TtSession *session, GCancellable *cancellable, GError **error);

gboolean tt_flow_has_edge_times(const TtSession *session);

// The nearest figure to a time that is not negative. It saturates.
static inline gint64 tt_flow_round(double time) {
    return time < 0x1p63 ? (gint64)(time + 0.5) : G_MAXINT64;
}

// `fraction` of `whole`, rounded, from 0 to `whole`. An unknown figure stays so.
gint64 tt_flow_part(gint64 whole, double fraction);

// Deals out `whole` in proportion to weights that sum to `weight`, so that the parts sum to it.
typedef struct {
    gint64 whole, dealt;
    double weight, seen;
} TtDealer;

gint64 tt_deal(TtDealer *dealer, double weight, gboolean last);
