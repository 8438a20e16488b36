// Orders functions for the linker, so that those which run together lie together.
#pragma once

#include "data/model/session.h"

#include <gio/gio.h>

#define TT_ORDER_CLASSIC "classic" // The algorithm of trace.def.
#define TT_ORDER_CLUSTER "cluster" // Call-chain clustering, which weighs code size.

typedef struct {
    const char *name;
    const char *label, *summary; // To be translated with _().
    void (*fill)(GArray *order, const TtSession *session, GCancellable *cancellable);
} TtOrderAlgorithm;

const TtOrderAlgorithm *tt_link_order_algorithms(guint *count);

// The algorithm that an export format uses unless told otherwise, and the compiler and linker
// flags that apply the file at `path`. Both are NULL for a format that is no link order, and the
// flags for trace-def too, which no Linux linker reads.
const char *tt_link_order_default(const char *format);
char *tt_link_order_flags(const char *format, const char *path);

// Function ids (TtId), without library calls, regions and other functions that have no code of
// their own in the program. Fails with TT_ERROR_USAGE for an unknown algorithm.
GArray *tt_link_order(const TtSession *session, const char *algorithm, GCancellable *cancellable,
                      GError **error);

// Pages of 4 KiB that hold the ordered functions; TT_UNKNOWN without addresses and sizes.
typedef struct {
    gint64 before, after;         // All of them: as profiled, and as predicted in this order.
    gint64 hot_before, hot_after; // The fewest that hold 99% of the calls and time.
} TtOrderPages;

TtOrderPages tt_link_order_pages(const TtSession *session, const GArray *order);
