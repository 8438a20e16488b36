// Where TT_STOPPED_SUPPORTED is false, no thread is ever stopped.
#include "collector/host/ptrace/stopped.h"

gboolean tt_stopped_read(TtStopped *stopped, GPid tid, TtThreadState *state) {
    return FALSE;
}

void tt_stopped_restart_call(TtStopped *stopped) {}

void tt_stopped_continue_transfer(TtStopped *stopped, const GArray *mappings,
                                  TtThreadState *state) {}
