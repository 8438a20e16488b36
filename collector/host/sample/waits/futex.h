// Tells a lock from a condition or a join. To the kernel all are futexes, so the path decides.
#pragma once

#include "collector/host/sample/event.h"
#include "collector/host/sample/stacks/address-space.h"

// Completes the kind and flags of `call`, which `path` led to. Returns the name of the variable
// that it waits for, to free, or NULL.
char *tt_futex_classify(TtWaitCall *call, const GArray *path, TtAddressSpace *space);
