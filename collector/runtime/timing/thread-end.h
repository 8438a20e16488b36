// Closes a thread's records when it ends, or when its process exits or calls exec.
#pragma once

#include "collector/runtime/timing/threads.h"

void tt_thread_end_prepare(void);

// For the calling thread, which has just been given these records.
void tt_thread_end_watch(TtRuntimeThread *thread);

// For a thread that is about to share its storage with a new task, which would race with it for its
// stack of frames. Neither is measured from here on.
void tt_thread_end_withdraw(void);

// Marks the end of the process, unless the caller is the child of a vfork. Returns whether it did.
bool tt_thread_end_announce(void);

// After an exec that failed.
void tt_thread_end_retract(void);
