// Divides a run's elapsed time between running and the waits that it was spent on.
//
// Threads wait side by side, so their waits add up to more than the run, and most of them delay
// nothing. Each moment therefore goes, in equal parts, to the threads with the best claim:
//
//     1. those with work: running, or waiting for a processor, a lock, a file or a page
//     2. main threads that sleep or wait for the outside world
//     3. other threads that do, and any that waits for a pipe
//     4. main threads that wait for a condition; then other threads that do
//     5. those that wait for a child or a thread
//     6. those that nothing ever woke
//
// So if one thread holds a lock and sleeps for 300 ms, a second waits for the lock, and the main
// thread waits for both, all 300 ms go to the lock.
#pragma once

#include "data/model/session.h"

typedef struct {
    double elapsed;  // Its part of the run.
    double foremost; // The part of its own time in which none but locked-out threads came first.
} TtElapsedShare;

// A new array with one for each wait site. Those of lock holders are 0.
TtElapsedShare *tt_elapsed_shares(const TtSession *session);

// Whether a thread in such a wait has work to go on with, whatever the others do.
gboolean tt_wait_interrupts_work(const TtWaitSite *site);
