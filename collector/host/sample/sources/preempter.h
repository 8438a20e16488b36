// Has the sampler wake on the processor of a thread that often enters the kernel.
//
// A thread on another processor hears of a request to stop through an interrupt, which takes some
// microseconds, or as it leaves a system call or a page fault. So one that makes a call every
// microsecond would always be found in a call. But if the sampler's timer goes off on the thread's
// own processor, the thread is preempted wherever it is, and stays there until it has been asked to
// stop.
//
// That can be done for one thread in a tick, and costs it more. So threads take turns, and those
// that are seldom in the kernel are stopped from afar.
#pragma once

#include "collector/host/sample/sources/thread-list.h"

typedef struct TtPreempter TtPreempter;

TtPreempter *tt_preempter_new(void);
void tt_preempter_free(TtPreempter *preempter);

// For a runnable thread at a tick. Fills in its `probe`, and returns FALSE if it had better wait
// for its turn.
gboolean tt_preempter_admits(TtPreempter *preempter, TtFollowedThread *thread, gint64 now);

void tt_preempter_note_stop(TtPreempter *preempter, TtFollowedThread *thread, gboolean in_kernel,
                            gint64 now);

// For a stopped thread: whether the sampler preempted it, rather than finding it just woken. The
// first answer for each thread is a guess.
gboolean tt_preempter_took_processor(TtFollowedThread *thread);

// Moves the calling thread to the processor on which it is to take the next tick. `period` is the
// time between samples.
void tt_preempter_move(TtPreempter *preempter, const TtThreadList *list, gint64 period);

// Whether the sampler is bound to one processor.
gboolean tt_preempter_is_bound(const TtPreempter *preempter);
