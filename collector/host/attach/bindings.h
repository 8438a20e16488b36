// Binds a process's modules to the runtime's hooks and stand-ins, as preloading would have.
//
// Each word that it writes is valid by itself, and it finds them again by their values, so it
// keeps no record and needs no care for a host that dies.
#pragma once

#include "collector/host/attach/target.h"

// With `bound` FALSE, binds them to the C library again.
void tt_bindings_set(const TtTarget *target, const TtThreadStopper *stopper, gboolean bound);
