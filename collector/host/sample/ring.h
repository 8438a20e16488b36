// One processor's buffer of perf records, and their translation into events.
#pragma once

#include "collector/host/sample/event.h"

#include <linux/perf_event.h>

typedef struct {
    struct perf_event_mmap_page *control; // NULL until it is mapped.
    gsize size;                           // Of the data.
    int descriptor;                       // Borrowed.
} TtRing;

// Asks for the records that tt_ring_take() understands, with this many bytes of stack a sample.
void tt_ring_describe(struct perf_event_attr *attributes, guint32 stack_size);

// `size` is a power of two. Sets errno on failure.
gboolean tt_ring_map(TtRing *ring, int descriptor, gsize size);
void tt_ring_unmap(TtRing *ring);

// When the oldest record was written, in monotonic nanoseconds; G_MAXUINT64 if there is none.
guint64 tt_ring_next_time(const TtRing *ring);

// Removes the oldest record, and returns FALSE if it is of no interest. For a sample, `id` is
// that of the perf event which was opened for its thread, or which its thread inherited.
gboolean tt_ring_take(TtRing *ring, TtEvent *event, guint64 *id);
