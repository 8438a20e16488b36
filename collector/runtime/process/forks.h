// Keeps a child that shares its parent's records from harming them.
#pragma once

#include "collector/runtime/timing/threads.h"

// For the thread that forked, before it has new records. If it is in a signal handler, it may yet
// return into a hook that holds pointers into its parent's. They are made to point into a private
// copy, and the segment moves elsewhere.
void tt_forks_shelter_hook(void);
