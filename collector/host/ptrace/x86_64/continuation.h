// Has a stopped thread make one more system call, whose result adds to that of the one it is in.
//
// The thread does so by itself, through a few instructions placed in the unused end of its vDSO.
// It is traced no longer than for any other sample, so Ticktree may die at any moment, and a
// signal ends the second call as it would have ended the first.
//
//   stack pointer at the call ->  red zone, 128 bytes
//                                 what tt_continuation_push() adds
//                                 the registers to go on with
//   stack pointer in the stub ->
#pragma once

#include "collector/host/ptrace/stopped.h"

typedef struct {
    GPid tid;
    struct user_regs_struct first; // As the program's own call returns.
    struct user_regs_struct next;  // Its arguments are to be changed to those of the second call.
} TtContinuation;

// If the thread is in a second call already, `first` becomes the sum of the two so far. Starting
// over from there keeps the stack from growing with each stop.
void tt_continuation_init(TtContinuation *continuation, GPid tid,
                          const struct user_regs_struct *registers);

// Copies `data` to the thread's stack. Returns its address there, or 0.
guint64 tt_continuation_push(TtContinuation *continuation, const void *data, gsize size);

// The thread makes the second call once it is let go. Nothing changes if the vDSO has no room.
void tt_continuation_commit(TtContinuation *continuation);
