// Has a stopped thread call a function, and then be exactly as it was.
//
// A remote call brings its own way back, so it ends well even if Ticktree is killed in the middle.
//
// The thread gets back its registers, vector state, errno, signal mask and red zone. Its system
// call goes on without EINTR, and signals wait until it is back.
#pragma once

#include "collector/host/ptrace/thread-stopper.h"

typedef struct {
    guint64 function, arguments[2];
    guint64 stack;          // The top of the memory that it may use.
    guint64 errno_location; // That function of the C library, if errno has to be kept; or 0.
} TtRemoteCall;

// Reads the registers and the signal mask that the thread has to get back.
gboolean tt_remote_call_save(TtStoppedThread *thread);

// Once this is done, the thread runs the remote call whenever it is let go, by whatever cause.
gboolean tt_remote_call_give(TtThreadStopper *stopper, TtStoppedThread *thread,
                             const TtRemoteCall *call);

// Lets the threads run side by side, until each has its result or is lost.
void tt_remote_call_run(TtThreadStopper *stopper, TtStoppedThread *const *threads, guint count);

// Puts the thread back, whether its remote call has run or not.
void tt_remote_call_take_back(TtThreadStopper *stopper, TtStoppedThread *thread);

// All three in turn.
gboolean tt_remote_call(TtThreadStopper *stopper, TtStoppedThread *thread, const TtRemoteCall *call,
                        guint64 *result);

enum { TT_SYSTEM_CALL_WORDS = 7 }; // Its number and its arguments.

// The same for a system call, whose result is the kernel's.
gboolean tt_remote_system_call(TtThreadStopper *stopper, TtStoppedThread *thread, guint64 stack,
                               const guint64 words[TT_SYSTEM_CALL_WORDS], guint64 *result);

// Removes the remote calls' code from the process, unless a thread may still need it.
void tt_remote_call_clear_away(TtThreadStopper *stopper);

// Whether `pc` is in the remote calls' code, as when a host has died and left a thread there.
gboolean tt_remote_call_is_at(const TtThreadStopper *stopper, guint64 pc);

// The word that holds where a thread will go on from, given its remote call's stack. It may be
// changed.
guint64 tt_remote_call_pc_word(guint64 stack);

// The same for the code that a signal interrupted, given the stack pointer as its handler returns.
guint64 tt_remote_call_signal_pc_word(guint64 sp);

// Where the thread will go on from: an interrupted system call is made again.
guint64 tt_remote_call_next_pc(const TtStoppedThread *thread);

// 0 unless the C library has set the thread up.
guint64 tt_remote_call_thread_pointer(const TtThreadStopper *stopper,
                                      const TtStoppedThread *thread);

// The top of the part of the thread's own stack that it does not use.
guint64 tt_remote_call_free_stack(const TtStoppedThread *thread);

// Whether the thread was waiting in a system call, for anything but a lock.
gboolean tt_remote_call_is_waiting(const TtStoppedThread *thread);
