// Counts the calls of a process that is already running, and leaves it as it was.
#pragma once

#include "collector/host/recording.h"

#include <sys/types.h>

// `pid` is a process, not one of its threads, and runs as `user`. An error's message is the cause
// and the remedy, as sentences about "it"; the process then runs on without patches.
TtRecording *tt_attach(GPid pid, uid_t user, const TtRecordOptions *options, GError **error);
