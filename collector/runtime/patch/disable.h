// Makes a function return at once. Only x86-64 can.
#pragma once

#include <stdint.h>

#ifdef __x86_64__

// For the entry hook of a D profiler that is linked in. Without it that profiler neither slows the
// program nor touches a trace.log.
void tt_disable_function(uintptr_t entry);

#else

static inline void tt_disable_function(uintptr_t entry) {}

#endif
