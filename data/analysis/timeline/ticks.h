// Turns a thread's samples into one stack for each tick of an even clock, as other tools expect.
//
// Where several paths share a tick, one is drawn by its time. Only the session's event counts, so a
// thread that waits has no ticks in running time.
#pragma once

#include "data/model/timeline.h"

typedef struct {
    gint64 time; // Its start.
    TtId node;
    gboolean is_waiting;
} TtTick;

// The round number of nanoseconds between ticks that gives all threads together at most `most`.
gint64 tt_ticks_choose_interval(const TtSession *session, guint most);

// TtTick, in order of time.
GArray *tt_ticks_new(const TtSession *session, TtId thread, gint64 interval);
