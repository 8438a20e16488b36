// The return stubs that an earlier attach left on the stacks of a process.
#pragma once

#include "collector/host/process/mappings.h"

typedef struct TtStubs TtStubs;

// NULL unless the mapping is the code of Ticktree's runtime, and the process can be read. The
// result is reference-counted with g_rc_box_acquire() and g_rc_box_release().
TtStubs *tt_stubs_read(GPid pid, const TtMapping *mapping);

// The return address that `address` stands in for, or else `address`, as for a stub that was made
// after they were read. `stubs` may be NULL.
guint64 tt_stubs_look_through(const TtStubs *stubs, guint64 address);
