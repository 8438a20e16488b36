// Where TT_STOPPED_SUPPORTED is false, no thread is ever stopped.
#include "collector/host/ptrace/stopped.h"

gboolean tt_stopped_read(TtStopped *stopped, GPid tid, TtThreadState *state) {
    return FALSE;
}

void tt_stopped_repair_call(TtStopped *stopped, TtThreadState *state) {}

void tt_stopped_find_own_call(GPid tid, TtThreadState *state) {}
