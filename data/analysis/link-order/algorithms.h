// The link order algorithms, and the measures that they share.
#pragma once

#include "data/model/session.h"

#include <gio/gio.h>

// Each appends function ids to `order`, and may stop short when cancelled.
void tt_order_classic(GArray *order, const TtSession *session, GCancellable *cancellable);
void tt_order_cluster(GArray *order, const TtSession *session, GCancellable *cancellable);

// By function: its share of the calls plus its share of the func time, among those with code.
double *tt_order_heat(const TtSession *session);

// Samples also show the inside of the libraries that were not counted, which are not being linked.
static inline gboolean tt_order_has_code(const TtSession *session, TtId id) {
    const TtFunction *function = tt_session_function(session, id);
    const TtModule *module = tt_session_module_of(session, function);
    if (session->counts->len > 0 && function->calls == TT_UNKNOWN && module && !module->method)
        return FALSE;
    return !(function->flags & (TT_FUNCTION_LIBRARY | TT_FUNCTION_SYNTHETIC | TT_FUNCTION_REGION |
                                TT_FUNCTION_INLINED));
}

// How often something is called. Time stands in only where nothing was `counted`, since a time in
// nanoseconds would outweigh any count.
static inline gint64 tt_order_traffic(gboolean counted, gint64 calls, gint64 time) {
    return MAX(counted ? calls : time, 0);
}

// The room that code takes when compilers start each function at a multiple of 16.
static inline guint64 tt_order_aligned(guint32 size) {
    return ((guint64)size + 15) / 16 * 16;
}
