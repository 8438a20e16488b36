// One processor's buffer of perf records, and their translation into events.
#pragma once

#include "collector/host/sample/sources/thread-list.h"

#include <linux/perf_event.h>

typedef struct {
    struct perf_event_mmap_page *control; // NULL until it is mapped.
    gsize size;                           // Of the data.
    int descriptor;                       // Borrowed.
} TtRing;

typedef struct {
    TtSourceEvent event; // For a switch, only its ids and its time are set.
    gboolean is_switch;
    TtThreadActivity activity;            // From the switch on.
    gsize chain_at, stack_at, stack_size; // Of a sample's stack, which is still in the ring.
} TtRingRecord;

// Asks for the records that tt_ring_read() understands, with this many bytes of stack a sample.
// `changes` are those of threads, mappings and names, which one event reports for all.
void tt_ring_describe(struct perf_event_attr *attributes, guint32 stack_size, gboolean changes);

// `size` is a power of two. Sets errno on failure.
gboolean tt_ring_map(TtRing *ring, int descriptor, gsize size);
void tt_ring_unmap(TtRing *ring);

// When the oldest record was written; G_MAXINT64 if there is none.
gint64 tt_ring_next_time(const TtRing *ring);

// These three are about the oldest record. Reading it returns FALSE if it is of no interest.
gboolean tt_ring_read(const TtRing *ring, TtRingRecord *record);
void tt_ring_copy_stack(const TtRing *ring, TtRingRecord *record, const TtStackTop *top);
void tt_ring_skip(TtRing *ring);
