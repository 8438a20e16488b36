// Finds out whether a process could be traced, without tracing it.
#pragma once

#include <glib.h>

// Sets errno if not: ENOTSUP where Ticktree cannot use ptrace on this processor.
gboolean tt_ptrace_is_allowed(GPid tid);
