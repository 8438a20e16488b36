// Follows each sampled wait from its beginning until its time is known, with the holders of its
// lock.
//
// At each tick that finds a lock held, its waiters note where the holder is:
//
//     it is blocked too                         the path of that wait
//     it was sampled since it took the lock     the path of that sample
//     it has held the lock for a moment only    where it last waited for the same lock
//
// In the last case a sample may be from outside the critical section, so none is used. A wait's
// time is then divided as its ticks were.
#pragma once

#include "collector/host/sample/event.h"
#include "collector/host/sample/stacks/call-links.h"

typedef struct TtWaitLog TtWaitLog;
typedef struct TtLoggedWait TtLoggedWait;

// Returns the thread's row in the session.
typedef TtId (*TtFindThreadRow)(GPid pid, GPid tid, gpointer data);

// The session's moments count from `origin`.
TtWaitLog *tt_wait_log_new(gint64 origin, TtFindThreadRow find_row, gpointer data);

// After all of its waits have been closed.
void tt_wait_log_free(TtWaitLog *log);

// For a TT_SOURCE_WAIT, with its path as from tt_call_path_new().
TtLoggedWait *tt_wait_log_begin(TtWaitLog *log, const TtSourceEvent *event, const GArray *path,
                                TtAddressSpace *space);

// For a TT_SOURCE_SAMPLE. It keeps a reference to the path.
void tt_wait_log_sample(TtWaitLog *log, const TtSourceEvent *event, GArray *path);

// Takes note of the other events that concern it.
void tt_wait_log_handle(TtWaitLog *log, const TtSourceEvent *event);

// Time that a thread's account has settled. Its moments are the session's.
typedef struct {
    TtId thread;
    const GArray *path;
    TtLoggedWait *wait; // NULL for a sample of a running thread, and for time that drew none.
    gint64 from, to, running, waiting;
    gint64 length;       // How long the wait itself has lasted since it was last paid.
    gboolean is_blocked; // Without a `wait`: the waiting was not for a processor.
} TtWaitPayment;

void tt_wait_log_pay(TtWaitLog *log, const TtWaitPayment *payment);

// Time in Ticktree's runtime up to the monotonic time `end`. No other thread's wait is to blame
// for it.
void tt_wait_log_pay_overhead(TtWaitLog *log, gint64 end, gint64 time);

// No more time will be paid to it. This frees it.
void tt_logged_wait_close(TtLoggedWait *wait);

// Forgets all time and all rows of threads.
void tt_wait_log_reset(TtWaitLog *log, gint64 origin);

// As tt_wait_store_build().
void tt_wait_log_build(TtWaitLog *log, const TtCallLinks *links, const TtSession *threads,
                       TtBuilder *builder);
