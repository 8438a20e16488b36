// Accounts for calls beyond the cap on paths that have not returned.
#pragma once

#include "collector/host/snapshot/thread-copy.h"

// Completes the contexts' `overflow_time`, and sets `open` in the flat ones. `end` is in
// nanoseconds.
void tt_path_overflow_settle(TtThreadCopy *thread, double end);
