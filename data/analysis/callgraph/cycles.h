// Puts a call graph in order, callers first, by deciding which calls of each cycle are recursive.
#pragma once

#include "data/model/session.h"

typedef struct {
    TtId *functions; // In order.
    guint32 *rank;   // By function: its index in `functions`.
    guint8 *cyclic;  // By function: it can call itself through others.
} TtCallOrder;

// `weights` are by edge and above 0. `root_weights` are by function, for calls from no function.
// A function comes after at least one caller, unless it is a root or nothing leads to its cycle.
TtCallOrder tt_call_order(const TtSession *session, const double *weights,
                          const double *root_weights);
void tt_call_order_clear(TtCallOrder *order);

static inline gboolean tt_call_order_is_recursive(const TtCallOrder *order, const TtEdge *edge) {
    return order->rank[edge->callee] <= order->rank[edge->caller];
}
