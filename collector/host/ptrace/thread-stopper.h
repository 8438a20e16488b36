// Stops all the threads of a process through ptrace, and lets them go as if nothing had happened.
//
// Call all of it on one thread made for the purpose. A tracee that does not stop in time can be
// released only by that thread's end.
#pragma once

#include "collector/host/process/mappings.h"
#include "collector/host/ptrace/stopped.h"

typedef struct {
    GPid tid;
    TtMachineRegisters registers; // What it will go on with.
    TtThreadState state;          // The program's own, without the stack.
    guint64 signal_mask;
    guint64 call_stack; // The stack of its remote call; 0 if it has none.
    guint64 result;     // Of its last remote call.
    gboolean lost;      // It has ended, or was left to finish its remote call by itself.
} TtStoppedThread;

typedef struct {
    GPid pid;
    int memory;       // /proc/PID/mem, which also writes to read-only pages.
    GArray *mappings; // As of the stop.
    GArray *threads;  // TtStoppedThread, oldest first; never empty.
    guint64 stub;     // Where the code of remote calls is placed; 0 if nowhere yet.
} TtThreadStopper;

// Fails with TT_ERROR_NOT_FOUND if the process has ended.
TtThreadStopper *tt_stopper_new(GPid pid, GError **error);
void tt_stopper_free(TtThreadStopper *stopper);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TtThreadStopper, tt_stopper_free)

// These three stop a thread as it begins another program. It has to be on its way to exec.
gboolean tt_stopper_seize_for_exec(GPid tid, GError **error);

// Returns the id that it has afterwards; or 0 if its exec has failed, or it was killed or stopped.
GPid tt_stopper_await_exec(void);

// NULL if it has ended.
TtThreadStopper *tt_stopper_new_after_exec(GPid pid);

// Lets it go instead.
void tt_stopper_release(GPid tid);

static inline TtStoppedThread *tt_stopper_thread(const TtThreadStopper *stopper, guint index) {
    return &g_array_index(stopper->threads, TtStoppedThread, index);
}

// Lets all threads go but one, which becomes the first.
void tt_stopper_keep_only(TtThreadStopper *stopper, guint index);

gboolean tt_stopper_read(const TtThreadStopper *stopper, guint64 address, void *to, gsize size);
gboolean tt_stopper_write(const TtThreadStopper *stopper, guint64 address, const void *from,
                          gsize size);

// Waits for a resumed thread's next stop, and returns its signal, with the ptrace event above the
// low byte. If it ends or `deadline` passes, it is lost and the result is -1.
int tt_stopper_await(TtStoppedThread *thread, gint64 deadline);

// Makes a thread that is in a system call's stop go on to the kind of stop that it was first in.
gboolean tt_stopper_again(TtStoppedThread *thread);
