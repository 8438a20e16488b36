// Reads a thread that ptrace has stopped, and undoes what the stop did to its system call.
//
// Linux does not tell whether a running thread is in a system call, so a stop can fall into one.
//
//     the stop would                                  the repair
//     fail a wait with EINTR, or PTRACE_TRACEME       restart the call; a timeout starts over
//     resume a sleep through restart_syscall()        under a seccomp filter, make the call again
//     cut a transfer short (x86_64/transfer.h)        have the thread do the rest
//     keep a setuid program from its privileges       execute it again before its first instruction
//
// If Ticktree is killed during a stop, a wait that needed a restart returns early. These are not
// repaired, and end as a signal would end them: a transfer in a 32-bit program, a recvmsg with
// control data on a local socket, sendmmsg on a stream, io_getevents or io_uring_enter with a
// timeout, and a read that waits for SO_RCVLOWAT or a terminal's VMIN.
#pragma once

#include "collector/host/unwind/thread-state.h"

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
    gboolean signalled;   // It stopped for a signal of the program's own.
    gboolean was_running; // Until the stop, so that a wait which it is in has only just begun.
    gboolean has_faulted; // It came from a page fault, or is in a string instruction.
} TtStopped;

// Fills in `state`, apart from the stack.
gboolean tt_stopped_read(TtStopped *stopped, GPid tid, TtThreadState *state);

// Has the system call that the thread is in end as it would have without the stop. `state` becomes
// that of the program's own call if the thread was finishing one that an earlier stop cut short.
void tt_stopped_repair_call(TtStopped *stopped, TtThreadState *state);

// Does the latter for a thread that waits in the kernel, and need not be stopped.
void tt_stopped_find_own_call(GPid tid, TtThreadState *state);
