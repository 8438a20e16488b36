// Finds the calls in which a program waited longest, to show beside a ranking by running time.
#pragma once

#include "data/model/session.h"

// Waiting within a shared library goes to the function by which the library was entered: to
// pthread_cond_wait, and not to the futex call below it.
typedef struct {
    TtId function;
    TtId caller; // TT_NO_ID for a root.
    gint64 waiting;
} TtWait;

// Whether the session shows running time, and has enough waiting beside it to list the waits.
gboolean tt_waits_are_notable(const TtSession *session);

// A new array of at most `count` TtWait, the longest first, without the very smallest. If
// the session says what was waited for, only those in calls that held work up count.
GArray *tt_top_waits(const TtSession *session, guint count);
