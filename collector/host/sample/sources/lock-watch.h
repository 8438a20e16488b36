// Reads who holds the locks that threads wait for, at each tick, and stops no thread for it.
//
// A waiter's futex is a word of the lock, and glibc keeps the holder's id near it:
//
//     pthread_mutex_t     0: futex                          8: __owner
//     pthread_rwlock_t    8: readers' futex   12: writers'  24: __cur_writer
//
// Only the waiter's call path tells which it is, or whether it is either, so both are reported.
#pragma once

#include "collector/host/sample/event-queue.h"

typedef struct TtLockWatch TtLockWatch;
typedef struct TtWatchedLock TtWatchedLock;

TtLockWatch *tt_lock_watch_new(void);
void tt_lock_watch_free(TtLockWatch *watch);

// Adds a waiter. NULL if its call cannot be for such a lock.
TtWatchedLock *tt_lock_watch_enter(TtLockWatch *watch, GPid pid, GPid tid, const TtWaitCall *call);
void tt_lock_watch_leave(TtLockWatch *watch, TtWatchedLock *lock);

// Reports a TT_SOURCE_HOLDER for each lock, or for a few in turn if they are many.
void tt_lock_watch_tick(TtLockWatch *watch, TtEventQueue *queue, gint64 now);
