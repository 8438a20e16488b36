// Counts the calls of a process that is already running, and leaves it as it was.
//
// 1. The patches are planned while the program runs.
// 2. The threads stop, and safepoint.h chooses one. If none will do, they run on until a new try.
// 3. That thread loads the runtime. The others run on, so that they release any lock it needs.
// 4. All threads stop again, and one writes the patches. A thread that stands in replaced bytes
//    moves to their copy. Detaching is this step in reverse.
//
// The sampler starts after the patches are written, and stops before they are removed. In between,
// the process is not traced. The runtime gives up the shared memory once no thread is inside it,
// but keeps its trampolines and return stubs, since open frames still return through them.
//
// An open C++ call that an exception passes can get some of its caller's time. _Unwind_Backtrace
// shows extra frames, and so does backtrace() after detaching, for calls that are still open. If
// Ticktree is killed while it holds a thread, a signal that came meanwhile does not interrupt that
// thread's system call.
//
// tests/attach/soak.py attaches 1,000 times to a busy program. With TICKTREE_KILL_MOMENTS=1000, the
// attach suite kills Ticktree after each of its ptrace steps in turn.
#pragma once

#include "collector/host/recording.h"

#include <sys/types.h>

// `pid` is a process, not one of its threads, and runs as `user`. An error's message is the cause
// and the remedy, as sentences about "it"; the process then runs on without patches.
TtRecording *tt_attach(GPid pid, uid_t user, const TtRecordOptions *options, GError **error);
