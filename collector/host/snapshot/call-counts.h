// The exact counts of a recording, by thread and call site, for a profile with sampled times.
#pragma once

#include "collector/host/ipc/module-registry.h"
#include "collector/host/snapshot/thread-copy.h"

typedef struct {
    TtPlace caller; // 0 for code that is not counted.
    TtPlace callee;
    TtPlace site; // The end of the call; 0 if that is not in the caller.
    TtId thread;
    gboolean inlined;
    gint64 calls;
} TtCallCount;

// A set of TtCallCount.
GHashTable *tt_call_counts_new(void);
GHashTable *tt_call_counts_copy(GHashTable *counts);

// A set of them that belong to something else.
GHashTable *tt_call_counts_new_index(void);

// What a counter counts, and an arc from one function to another. Neither has a thread or calls.
TtCallCount tt_call_count_of_counter(const TtModuleRegistry *registry,
                                     const TtCounterCopy *counter);
TtCallCount tt_call_count_of_arc(const TtModuleRegistry *registry, TtPlace from, TtPlace to,
                                 const TtArcCopy *arc);

// Likewise for one of the plain sites of the plan in a segment; without a callee if there is none.
TtCallCount tt_call_count_of_plain_site(const TtModuleRegistry *registry, gint64 plan,
                                        guint32 site);

void tt_call_counts_add(GHashTable *counts, const TtCallCount *more);

// Adds the counters of a thread, and the calls that its hooks saw, under that row.
void tt_call_counts_add_thread(GHashTable *counts, const TtModuleRegistry *registry,
                               const TtThreadCopy *thread, TtId row);
