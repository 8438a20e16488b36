// The processor time of a recorded program, from the kernel and without a snapshot.
//
// Results are in microseconds.
#pragma once

#include "data/model/session.h"

// 0 for a process that has gone.
gint64 tt_cpu_time_of_process(GPid pid);

// The sum over `pid`, the session's processes and their descendants. It falls when one of them
// goes.
gint64 tt_cpu_time_of_program(GPid pid, const TtSession *session);
