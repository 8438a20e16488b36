// Chooses the thread that loads the runtime: one that holds no lock which dlopen needs.
#pragma once

#include "collector/host/attach/target.h"

// Its index, or -1 if there is none just now. `stacks` are those of tt_target_unwind().
int tt_safepoint_choose_thread(const TtThreadStopper *stopper, const GArray *stacks);
