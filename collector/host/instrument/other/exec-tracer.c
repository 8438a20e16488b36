// Only x86-64 has a freestanding runtime, so elsewhere no program is one to follow.
#include "collector/host/instrument/exec-tracer.h"

TtExecTracer *tt_exec_tracer_new(int segment, TtExecFailure on_failure, gpointer data) {
    return NULL;
}

void tt_exec_tracer_free(TtExecTracer *tracer) {}

gboolean tt_exec_tracer_follow(TtExecTracer *tracer, GPid tid, const char *name, GError **error) {
    g_return_val_if_reached(FALSE);
}
