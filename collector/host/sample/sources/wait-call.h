// Tells from a blocked thread's system call what it waits for.
#pragma once

#include "collector/host/process/task-files.h"
#include "collector/host/sample/event.h"
#include "collector/host/sample/sources/descriptors.h"

// Sets `call` and `text` of a TT_SOURCE_WAIT.
void tt_wait_call_describe(TtDescriptors *descriptors, GPid pid, GPid tid, const TtTaskPlace *place,
                           TtSourceEvent *event);
