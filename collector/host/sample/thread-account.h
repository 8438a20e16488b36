// Weighs a thread's samples, so that they add up to the thread's own clocks.
//
// Samples say where time went, and clocks say how much. A source reports a thread's clocks a few
// dozen times a second. The time since the last report is then divided among the samples since, in
// proportion to what each was expected to stand for. For example:
//
//     clocks:  30 ms running, 3 ms ready, 20 ms blocked
//     samples: 21 in `parse` and 7 in `emit`, each for 1 ms; the thread lost its processor just
//              before one of the latter; one wait in `read`, of 19 ms
//     result:  `parse` ran for 22.5 ms; `emit` ran for 7.5 and waited for 3; `read` waited for 20
//
// Time for which there are too few samples goes to "[not sampled]".
#pragma once

#include "collector/host/sample/event.h"
#include "collector/host/sample/sample-tree.h"
#include "collector/host/sample/sampler-types.h"
#include "collector/host/sample/waits/wait-log.h"

// A moment, and how much of the time before it was not paused.
typedef struct {
    gint64 time, measured;
} TtClockMark;

// What all accounts add to.
typedef struct {
    TtSymbolizer *symbolizer;
    gint64 period; // Between samples, once the rate has fallen.
    TtClockMark now, reset;
    gboolean is_measuring; // As of `now`.
    TtSampleTree *tree;
    TtWaitLog *waits;
    TtSampleExtent extent;
    gint64 unsampled, cut;         // Running time under "[not sampled]" and "[unknown callers]".
    gint64 open_waits, open_since; // Their number, and the sum of their marks' measured times.
} TtSampleTotals;

typedef struct {
    GArray *path;    // As from tt_call_path_new(), so NULL for overhead. The account takes it.
    gint64 expected; // The time that it stands for, before the clocks have their say.
    gint64 length;   // Of a wait, once it is over.
    gint64 ready;    // For a running thread: how long it waited for a processor since the last.
    double measured; // The share of that which was not paused.
    double count;    // How many samples it is worth: a long wait is seen at each tick.
    guint doubts;    // As in its event.
    gboolean in_kernel, cut;
    gint64 time;          // When the sample was taken, or the wait was over.
    TtLoggedWait *logged; // For a wait with a path. The account takes it.
} TtAccountEntry;

// Returns the thread's row in the session, which is made only once there is time to put in it.
typedef TtId (*TtFindRow)(gpointer data);

typedef struct TtThreadAccount TtThreadAccount;

TtThreadAccount *tt_thread_account_new(TtSampleTotals *totals, TtFindRow find_row, gpointer data);
void tt_thread_account_free(TtThreadAccount *account);

TtId tt_thread_account_row(TtThreadAccount *account);

void tt_thread_account_add_sample(TtThreadAccount *account, const TtAccountEntry *entry);
void tt_thread_account_begin_wait(TtThreadAccount *account, const TtAccountEntry *entry,
                                  gint64 since);
void tt_thread_account_end_wait(TtThreadAccount *account, gint64 time);

// Adds to the totals as much of a wait under way as has passed.
void tt_thread_account_catch_up(TtThreadAccount *account);

// Divides the times among the samples. Returns the CPU time that was not paused, and the share of
// the samples that were in the kernel.
gint64 tt_thread_account_settle(TtThreadAccount *account, const TtThreadTimes *times,
                                double *kernel_share);

// It may have been at any time since the last reset.
void tt_thread_account_add_unsampled(TtThreadAccount *account, double running);

// For a thread that has ended: what is left over gets its row.
void tt_thread_account_close(TtThreadAccount *account);

// Has what is not settled yet count for nothing.
void tt_thread_account_forget(TtThreadAccount *account);
