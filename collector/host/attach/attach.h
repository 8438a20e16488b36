// Counts the calls of a process that is already running, and leaves it as it was.
//
// docs/patching.md gives the steps. The sampler starts after the patches are written, and stops
// before they are removed. In between, the process is not traced. The runtime gives up the shared
// memory once no thread is inside it, but keeps its trampolines and return stubs, since open frames
// still return through them.
//
// tests/attach/soak.py attaches 1,000 times to a busy program. With TICKTREE_KILL_MOMENTS=1000, the
// attach suite kills Ticktree after each of its ptrace steps in turn.
#pragma once

#include "collector/host/recording.h"

#include <sys/types.h>

// `pid` is a process, not one of its threads, and runs as `user`. An error's message is the cause
// and the remedy, as sentences about "it"; the process then runs on without patches.
TtRecording *tt_attach(GPid pid, uid_t user, const TtRecordOptions *options, GError **error);
