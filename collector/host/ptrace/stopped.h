// Reads a thread that ptrace has stopped, and undoes what the stop did to its system call.
#pragma once

#include "collector/host/sample/event.h"

#include <sys/user.h>

// AArch64 has lost an interrupted call's first argument by the time that it stops, so the call
// could not be restarted there.
#if defined(__x86_64__)
#define TT_STOPPED_SUPPORTED TRUE
typedef struct user_regs_struct TtMachineRegisters;
#else
#define TT_STOPPED_SUPPORTED FALSE
typedef int TtMachineRegisters;
#endif

typedef struct {
    GPid tid;
    TtMachineRegisters registers;
    gboolean signalled; // A signal of the program's own may be what ended the call.
} TtStopped;

// Fills in `state`, apart from the stack.
gboolean tt_stopped_read(TtStopped *stopped, GPid tid, TtThreadState *state);

// The kernel restarts most calls after a stop, but fails epoll_wait(), sigtimedwait(), semop() and
// those on sockets with timeouts. This restarts them too, unless a signal handler is to run.
void tt_stopped_restart_call(TtStopped *stopped);

// A stop also cuts short a large read or write. This has the thread transfer the rest, and makes
// `state` that of the program's own call if the thread was already doing so.
void tt_stopped_continue_transfer(TtStopped *stopped, const GArray *mappings, TtThreadState *state);
