// What the readers of other profilers' files have in common.
#pragma once

#include "data/formats/io/input.h"

enum { TT_MAX_EVENTS = 256 }; // Any beyond these cannot be chosen.

// The index of `wanted` among the names in `events`, or `usual` if `wanted` is NULL. Otherwise -1,
// with an error that lists them.
gint tt_events_choose(TtInput *input, const GPtrArray *events, const char *wanted, guint usual);

// Tells the user, unless they chose one, that the file has more events than the one that was read.
void tt_events_mention(TtBuilder *builder, const GPtrArray *events, gint chosen,
                       const char *wanted);

// The session's unit for a unit of time or size, such as "ms", "10ns" or "kilobytes", with the
// factor that leads to it. NULL for any other, which leaves `scale` alone.
const char *tt_measure_unit(const char *unit, gint64 *scale);

// A product that saturates.
static inline gint64 tt_measure_scale(gint64 figure, gint64 scale) {
    gint64 product;
    if (__builtin_mul_overflow(figure, scale, &product) || product == TT_UNKNOWN)
        return figure > 0 ? G_MAXINT64 : -G_MAXINT64;
    return product;
}

// The session's own copy of `bytes`, made valid UTF-8.
const char *tt_intern_text(TtBuilder *builder, const char *bytes);

// The bucket for samples in code that has no name. `module` may be TT_NO_ID.
TtId tt_unknown_function(TtBuilder *builder, TtId module);

// Adds `weight` to the path of a sample. `frames` holds functions, from the leaf to the root.
// Returns the path's node.
TtId tt_add_sample(TtBuilder *builder, const GArray *frames, TtId thread, gint64 weight);

// For sources that give every function a file and never say which are static. A function whose
// name is unique loses TT_FUNCTION_LOCAL, and so still matches itself in a build made elsewhere.
// No function may be looked up afterwards.
void tt_keep_local_only_namesakes(TtBuilder *builder);

// Takes TT_INLINED_SUFFIX off the functions that have it, and marks them as inlined, with unknown
// calls. No function may be looked up afterwards.
void tt_mark_inlined_by_suffix(TtBuilder *builder);
