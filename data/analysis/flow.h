// Shares each function's time among its callers, for a session that has no call paths.
#pragma once

#include "data/analysis/cycles.h"

#include <gio/gio.h>

// A function's shares, of its edges in and as a root, sum to 1. A recursive edge has none.
typedef struct {
    TtCallOrder order;
    double *shares;      // By edge.
    double *root_shares; // By function.
    double *trees;       // By function: its func time and its shares of its callees' `trees`.
} TtFlow;

// NULL only if cancelled.
TtFlow *tt_flow_new(const TtSession *session, GCancellable *cancellable, GError **error);
void tt_flow_free(TtFlow *flow);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TtFlow, tt_flow_free)

gboolean tt_flow_has_edge_times(const TtSession *session);

// `fraction` of `whole`, rounded, from 0 to `whole`. An unknown figure stays so.
gint64 tt_flow_part(gint64 whole, double fraction);
