// The rows of a session that hold its allocations.
//
// They have call paths of their own, since times are on sampled paths and these are exact.
// tt_event_select() makes a session like any other of them.
#pragma once

#include <glib.h>

// One step of a call path. A parent comes before its children, and its location is their call.
typedef struct {
    guint32 parent; // TT_NO_ID for a root.
    guint32 location;
} TtHeapFrame;

typedef struct {
    gint64 blocks, bytes;
} TtBlocks;

// The blocks that one thread allocated on one path, with sizes up to the same power of two. The
// path ends in the call of the allocator.
typedef struct {
    guint32 frame, thread;
    gboolean is_runtimes; // The C or C++ runtime keeps them for itself, so they are no leak.
    gint64 smallest, largest;
    TtBlocks allocated;
    TtBlocks peak, live; // When the process's heap was largest, and at its end.
    gint64 temporary;    // Blocks that were freed before their thread allocated another.
} TtAllocation;

// What one of those rows gained up to `time`, since its increment before.
typedef struct {
    guint32 allocation;
    gint64 time;
    TtBlocks allocated;
    gint64 temporary;
} TtHeapIncrement;

// The size of all heaps together, from `time` until the next point.
typedef struct {
    gint64 time, bytes; // `time` is in nanoseconds since the recording began.
} TtHeapPoint;

typedef struct {
    gboolean is_recorded;
    gboolean is_range;      // Cut to a part of the run, of which `peak` and `live` are unknown.
    gint64 peak, peak_time; // Of the process whose heap was largest; 0 unless there are points.
} TtHeapInfo;

// The power of two that its sizes go up to.
static inline guint tt_allocation_size_class(const TtAllocation *allocation) {
    return allocation->largest > 1 ? g_bit_storage((gulong)allocation->largest - 1) : 0;
}
