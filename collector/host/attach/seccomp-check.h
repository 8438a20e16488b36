// Checks that a process's seccomp filters allow what attaching and detaching make it do.
#pragma once

#include "collector/host/ptrace/thread-stopper.h"
#include "collector/protocol/filter-store.h"

// If they do, it lists them in `store` for the runtime, which checks its own system calls.
gboolean tt_seccomp_check_attach(const TtThreadStopper *stopper, TtFilterStore *store,
                                 GError **error);
