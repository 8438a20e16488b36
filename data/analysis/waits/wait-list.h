// Sums a session's waits by what they were for and where, and sets idle threads apart.
#pragma once

#include "data/model/wait-writer.h"

// Two frames of a path. Either is TT_NO_ID if the path has no such frame.
typedef struct {
    TtId caller; // The innermost one that is the program's own, and not a standard library's.
    TtId call;   // The library's function that it called.
} TtWaitPlace;

// One thing that the holders of a lock did while others waited for it.
typedef struct {
    TtWaitPlace place;
    TtWaitKind kind; // TT_WAIT_NONE if they ran.
    const char *target;
    gboolean is_brief; // They held it too briefly to be sampled; `place` is where they took it.
    gint64 time;       // Of the waiters.
} TtLockHolder;

typedef struct {
    TtWaitKind kind;
    guint32 flags; // TtWaitFlags that any of its sites has.
    const char *target;
    TtWaitPlace place;
    gboolean is_idle; // The threads had no work, and delayed none.
    guint threads;
    gint64 time;
    double elapsed; // As elapsed-shares.h divides it.
    double count;   // NAN if it is unknown, and then so are the next two.
    gint64 median, longest;
    gboolean estimated; // Some were too short to be seen one by one.
    GArray *holders;    // TtLockHolder, the longest first.
    TtId held_in;       // The innermost frame that most of them have in common, or TT_NO_ID.
} TtWaitRow;

typedef struct {
    TtSession *session;
    GArray *rows;   // TtWaitRow: those that hold work up and then the idle, each the longest first.
    guint blocking; // How many hold work up.
    double running, elapsed; // The elapsed time that went to running, and all that was divided.
    guint8 *in_library;      // By frame.
} TtWaitList;

// It has no rows if the session does not say what was waited for.
TtWaitList *tt_wait_list_new(const TtSession *session);
void tt_wait_list_free(TtWaitList *list);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TtWaitList, tt_wait_list_free)

static inline const TtWaitRow *tt_wait_list_row(const TtWaitList *list, guint row) {
    return &g_array_index(list->rows, TtWaitRow, row);
}

// The next of the program's own frames above `frame`, or TT_NO_ID.
TtId tt_wait_list_caller(const TtWaitList *list, TtId frame);

// The innermost function on the place's path that the session has, or TT_NO_ID.
TtId tt_wait_list_function(const TtWaitList *list, TtWaitPlace place);
