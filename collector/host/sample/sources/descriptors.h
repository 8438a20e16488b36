// Tells what the descriptors are on which a thread is blocked, from /proc alone.
//
// It never opens or asks the file itself, whose file system may be what the thread waits for.
#pragma once

#include "data/model/waits.h"

typedef struct TtDescriptors TtDescriptors;

typedef struct {
    TtWaitKind kind;
    guint32 flags; // TtWaitFlags.
    char *name;    // The caller's to free; may be NULL.
} TtWaitTarget;

TtDescriptors *tt_descriptors_new(void);
void tt_descriptors_free(TtDescriptors *descriptors);

TtWaitTarget tt_descriptors_describe(TtDescriptors *descriptors, GPid tid, int descriptor);

// For a wait on any of several, the one that says most: a socket that listens, or any socket, or a
// pipe. With none at all it is a sleep.
TtWaitTarget tt_descriptors_describe_any(TtDescriptors *descriptors, GPid tid, const int *several,
                                         guint count);

// The same for those that an epoll instance watches.
TtWaitTarget tt_descriptors_describe_epoll(TtDescriptors *descriptors, GPid pid, GPid tid,
                                           int epoll);

// Of more than this many, only the first are looked at.
enum { TT_MOST_DESCRIPTORS = 8 };
