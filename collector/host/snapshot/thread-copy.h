// A checked copy of one thread's records, with indexes for pointers and times in nanoseconds.
#pragma once

#include "collector/host/ipc/image.h"
#include "collector/host/ipc/segment.h"
#include "data/model/session.h"

typedef struct {
    TtId parent; // TT_NO_ID for the root, which is first, and for flat contexts.
    TtPlace function;
    gboolean recursive, flat;
    gint64 calls, timed;
    double measured; // While it was the owner.
    double waiting;  // The part of that spent off a processor.
    double overhead; // Taken off already.
    double overflow_time;
    double entered; // When its open call began, or 0.
    double open; // For a flat one, the time of that call. Filled in by tt_path_overflow_settle().

    // Filled in by tt_thread_times_settle().
    double func, tree;
    double raw_tree, waiting_tree;

    TtId node; // Filled in by the aggregator; TT_NO_ID if it is left out.
} TtContextCopy;

typedef struct {
    TtId from, to;
    TtPlace site;
    guint flags;
    TtRoute route;
    gint64 calls, timed;
    double inclusive;
    double brief;      // The time of its brief calls, as read.
    TtCounter counter; // Filled in by the aggregator; without a callee if it is left out.
} TtArcCopy;

// As in TtCallCounter.
typedef struct {
    TtPlace function, site, caller;
    guint flags;
    gint64 calls;
} TtCounterCopy;

typedef struct {
    TtId context;
    double start, duration;
} TtCallCopy;

typedef struct {
    TtPlace function;
    gint64 timed;
    double min;
    TtCallCopy longest;
    guint first_bucket, bucket_count; // In `buckets`, indexed as tt_bucket_of() has it.
} TtTimesCopy;

typedef struct {
    const void *address, *outer; // In the image.
    GPid tid;
    guint count;
    char name[17];
    gint64 user, system; // TT_UNKNOWN if it died unseen.
    gint64 repairs, lost;
    GArray *contexts; // TtContextCopy; a parent comes before its children.
    GArray *arcs, *counters, *pages, *times, *buckets, *slowest;
    TtId row; // Filled in by the aggregator; TT_NO_ID if it is left out.
} TtThreadCopy;

// The threads of an image as TtThreadCopy, oldest first, counted from the last reset up to `end`.
// With `reset`, later copies count from now. Whatever makes no sense is left out, and sets the
// image's `damaged`.
GPtrArray *tt_thread_copies_new(const TtSegment *segment, TtImage *image, gint64 end,
                                gboolean reset);

// Notes the CPU time of the image's running threads, which a sudden death would take with it.
// `only_active` passes over those that were waiting, and have made no timed call since.
void tt_thread_copies_note_usage(const TtSegment *segment, TtImage *image, gboolean only_active);

static inline TtContextCopy *tt_thread_copy_context(const TtThreadCopy *thread, TtId id) {
    return &g_array_index(thread->contexts, TtContextCopy, id);
}
