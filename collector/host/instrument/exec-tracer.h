// Catches a thread as it starts a program that cannot load the runtime, and places the freestanding
// one there. The program is traced only until its first instruction.
#pragma once

#include <glib.h>

typedef struct TtExecTracer TtExecTracer;

// Told, on any thread, why the program of that name could not be entered after all.
typedef void (*TtExecFailure)(const char *name, const char *cause, gpointer data);

TtExecTracer *tt_exec_tracer_new(int segment, TtExecFailure on_failure, gpointer data);

// Waits for the programs that are being started.
void tt_exec_tracer_free(TtExecTracer *tracer);

// For a thread that is about to call exec, and waits meanwhile. It may be told twice.
gboolean tt_exec_tracer_follow(TtExecTracer *tracer, GPid tid, const char *name, GError **error);
