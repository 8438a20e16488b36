// Arranges a session's processes as a family tree, with the longest branches first.
#pragma once

#include "data/model/session.h"

// A time of the session's event, and the waiting beside it.
typedef struct {
    gint64 time, waiting;
} TtTimes;

typedef struct {
    TtId process;
    guint depth;
    guint descendants; // The rows that follow it and are below it.
    TtTimes own;
    gint64 total; // Its own time and that of its descendants.
} TtProcessRow;

// For each thread, the func time of its call paths; the last entry is for paths of no thread.
TtTimes *tt_thread_times(const TtSession *session);

// A new array of TtProcessRow, each followed by its descendants. `compare` orders the rows of
// siblings; with NULL the largest total comes first.
GArray *tt_process_tree(const TtSession *session, GCompareDataFunc compare, gpointer data);
