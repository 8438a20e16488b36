// How the freestanding runtime joins a recording, follows a fork, and leaves.
#pragma once

#include <stdbool.h>

#pragma GCC visibility push(hidden)

// Maps the shared memory and introduces the process. No module is patched yet.
bool tt_lifecycle_join(long segment);

// For the only thread of a child that has a copy of its parent's memory.
void tt_lifecycle_follow_fork(void);

// From now on stubs count nothing. No thread may be in the runtime, but the caller.
void tt_lifecycle_leave(void);

#pragma GCC visibility pop
