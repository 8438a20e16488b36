// Finds what stands in the way of counting a running process's calls, and names the remedy.
//
// The messages are sentences about "it", the process.
#pragma once

#include "collector/host/options.h"

// Looks without disturbing the process.
// It also tells whether the process needs the freestanding runtime.
gboolean tt_preflight_check(GPid pid, const TtRecordOptions *options, gboolean *freestanding,
                            GError **error);

// Whether the thread has a seccomp filter that Ticktree has not, or is in strict mode.
gboolean tt_preflight_is_confined(GPid tid);
