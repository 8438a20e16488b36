// Maps the shared memory, and introduces a process to the host.
#pragma once

#include "collector/runtime/base/state.h"

// The recording in that segment, or NULL. `filters` is for tt_sandbox_inherit().
TtHeader *tt_introduction_map(long segment, long filters);

// Makes this process's record, has `prepare` fill it in, and tells the host of it.
bool tt_introduction_make(void (*prepare)(bool is_forked));
