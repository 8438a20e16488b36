// Durations of single calls, in buckets of equal relative width.
#pragma once

#include <glib.h>

// Values below 4 have a bucket each; above that, each power of two is cut into four.
enum { TT_HISTOGRAM_BUCKETS = 248 };

typedef struct {
    guint32 index;
    gint64 calls; // Scaled up to all calls where only some were timed.
} TtBucket;

guint tt_histogram_index(gint64 value);

// The least value in bucket `index`; G_MAXINT64 past the last bucket.
gint64 tt_histogram_floor(guint index);

// The value that `fraction` of the calls stay below, interpolated within its bucket and kept
// within `min` and `max`. Buckets are in order of index, and hold at least one call together.
gint64 tt_histogram_percentile(const TtBucket *buckets, guint count, double fraction, gint64 min,
                               gint64 max);
