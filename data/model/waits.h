// The rows that say what threads waited for: where, for what, when, and who held the lock.
//
// They have call paths of their own, which always come from samples, even where the session's come
// from timers. Times are nanoseconds, and moments count from the beginning of the recording.
#pragma once

#include <glib.h>

// These numbers are in session files.
typedef enum {
    TT_WAIT_OTHER,
    TT_WAIT_NONE, // The thread was running. That tells which waits held up all work.
    TT_WAIT_LOCK,
    TT_WAIT_CONDITION, // Also a semaphore, a barrier or any other futex.
    TT_WAIT_SLEEP,
    TT_WAIT_FILE,
    TT_WAIT_PIPE,
    TT_WAIT_SOCKET,
    TT_WAIT_EVENT, // A signal, a terminal, an eventfd and the like.
    TT_WAIT_CHILD,
    TT_WAIT_THREAD,
    TT_WAIT_PAGE_FAULT,
    TT_WAIT_READY, // For a processor.
    TT_WAIT_KIND_COUNT,
} TtWaitKind;

typedef enum {
    TT_WAIT_IN_MAIN_THREAD = 1 << 0,
    TT_WAIT_SEVERAL = 1 << 1,      // For any of several descriptors, of which `target` is one.
    TT_WAIT_FOR_CLIENTS = 1 << 2,  // For a socket that listens.
    TT_WAIT_NEVER_WOKEN = 1 << 3,  // It was the thread's only wait there, and lasted to the end.
    TT_WAIT_HAS_OWNER = 1 << 4,    // The lock records the thread that holds it,
    TT_WAIT_READ_WRITE = 1 << 5,   // though one of this sort records only a writer.
    TT_WAIT_HELD_BRIEFLY = 1 << 6, // A holder whose path is only where it takes the lock.
    TT_WAIT_OVERHEAD = 1 << 7,     // With TT_WAIT_NONE: Ticktree held the thread up.
} TtWaitFlags;

// One step of a call path. A parent comes before its children.
typedef struct {
    guint32 parent;
    guint32 function;
    const char *name; // Only if `function` is TT_NO_ID, because the session has no row for it.
    const char *file; // Of the call that leads on; NULL if unknown.
    guint32 line;
    gboolean in_system; // It is in the C library, the loader or a standard header.
} TtWaitFrame;

// One thread's waits for one thing on one path.
typedef struct {
    guint32 thread, frame; // Either may be TT_NO_ID.
    guint32 kind, flags;   // TtWaitKind and TtWaitFlags.
    // The lock, file, socket or child, or NULL. It may be as private as a command's arguments, so
    // no export has it.
    const char *target;
    // TT_NO_ID for a wait. Otherwise an earlier row that waited for a lock, and this row tells what
    // the lock's holder did meanwhile.
    guint32 waiter;
} TtWaitSite;

// One wait, or several of one site that were close together and of about the same length.
typedef struct {
    guint32 site;
    gboolean estimated; // The count is.
    gint64 start, end;
    gint64 time;            // In all.
    double count;           // 0 if single waits were not told apart.
    gint64 length, longest; // Of single waits: the mean, and the most that was seen.
} TtWaitSpan;
