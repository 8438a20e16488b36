// Finds out whether a process could be traced, without tracing it, and says why not.
#pragma once

#include <glib.h>

// Sets errno if not: ENOTSUP where Ticktree cannot use ptrace on this processor.
gboolean tt_ptrace_is_allowed(GPid tid);

// Says why ptrace failed with that error number for this thread, and returns FALSE.
gboolean tt_ptrace_explain_error(GPid tid, int number, GError **error);

// The same for Yama's setting alone, given as the text of its file; NULL if that allows it.
const char *tt_ptrace_explain_yama(const char *scope);
