// Tells the user which parts of a session an export has no place for.
#pragma once

#include "data/formats/io/format.h"

typedef enum {
    TT_PART_CALLS = 1 << 0,
    TT_PART_PATHS = 1 << 1,
    TT_PART_THREADS = 1 << 2,
    TT_PART_SITES = 1 << 3,
    TT_PART_DURATIONS = 1 << 4,
    TT_PART_SLOW_CALLS = 1 << 5,
    TT_PART_SPREADS = 1 << 6,
    TT_PART_WARNINGS = 1 << 7,
    TT_PART_WAITING = 1 << 8,
} TtParts;

// Notes each part that `session` has, other than those in `kept`, and which event it shows.
void tt_note_left_out(const TtSession *session, guint kept, const TtWriteOptions *options);

// For formats that have one stack for each tick of `interval` nanoseconds.
void tt_note_ticks(gint64 interval, const TtWriteOptions *options);

void tt_note_estimated_paths(const TtWriteOptions *options);

// For formats whose times cannot be negative or unknown: notes that such a time is written as 0.
void tt_note_unfit_times(const TtSession *session, const TtWriteOptions *options);
