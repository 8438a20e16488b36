// Finds what stands in the way of counting a running process's calls, and names the remedy.
//
// The messages are sentences about "it", the process.
#pragma once

#include "collector/host/options.h"

// Looks without disturbing the process.
gboolean tt_preflight_check(GPid pid, TtMethod method, GError **error);

// Says why ptrace failed with that error number for this thread, and returns FALSE.
gboolean tt_preflight_explain_ptrace(GPid tid, int number, GError **error);

// The same for Yama's setting alone, given as the text of its file; NULL if that allows it.
const char *tt_preflight_explain_yama(const char *scope);

// Whether the thread has a seccomp filter that Ticktree has not, or is in strict mode.
gboolean tt_preflight_is_confined(GPid tid);
