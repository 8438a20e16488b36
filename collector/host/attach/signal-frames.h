// Finds where a stopped thread will go on, in a program whose stacks cannot all be unwound.
#pragma once

#include "collector/host/attach/target-stack.h"
#include "collector/host/ptrace/thread-stopper.h"

// Appends a frame for the thread's own place, and one for the code that each signal handler on its
// stack has interrupted. It knows the kernel's frames by their content, so one may be long dead.
void tt_signal_frames_find(const TtThreadStopper *stopper, const TtStoppedThread *thread,
                           GArray *frames);

// Whether the thread stands at a system call that will make a thread or a process, which no patch
// before that instruction would see.
gboolean tt_thread_is_about_to_clone(const TtThreadStopper *stopper, const TtStoppedThread *thread);
