// Has a stopped thread call a function, and then be exactly as it was.
//
// An errand brings its own way back, so it ends well even if Ticktree is killed in the middle.
#pragma once

#include "collector/host/attach/halt.h"

typedef struct {
    guint64 function, arguments[2];
    guint64 stack;          // The top of the memory that it may use.
    guint64 errno_location; // That function of the C library, if errno has to be kept; or 0.
} TtErrand;

// Reads the registers and the signal mask that the thread has to get back.
gboolean tt_errand_save(TtHeld *thread);

// Once this is done, the thread runs the errand whenever it is let go, by whatever cause.
gboolean tt_errand_give(TtHalt *halt, TtHeld *thread, const TtErrand *errand);

// Lets the threads run side by side, until each has its result or is lost.
void tt_errand_run(TtHalt *halt, TtHeld *const *threads, guint count);

// Puts the thread back, whether its errand has run or not.
void tt_errand_take_back(TtHalt *halt, TtHeld *thread);

// All three in turn.
gboolean tt_errand_call(TtHalt *halt, TtHeld *thread, const TtErrand *errand, guint64 *result);

// Removes the errands' code from the process, unless a thread may still need it.
void tt_errand_clear_away(TtHalt *halt);

// Whether `pc` is in the errands' code, as when a host has died and left a thread there.
gboolean tt_errand_is_at(const TtHalt *halt, guint64 pc);

// The word that holds where a thread will go on from, given its errand's stack. It may be changed.
guint64 tt_errand_pc_word(guint64 stack);

// The same for the code that a signal interrupted, given the stack pointer as its handler returns.
guint64 tt_errand_signal_pc_word(guint64 sp);

// Where the thread will go on from: an interrupted system call is made again.
guint64 tt_errand_next_pc(const TtHeld *thread);

// 0 unless the C library has set the thread up.
guint64 tt_errand_thread_pointer(const TtHalt *halt, const TtHeld *thread);

// The top of the part of the thread's own stack that it does not use.
guint64 tt_errand_free_stack(const TtHeld *thread);

// Whether the thread was waiting in a system call, for anything but a lock.
gboolean tt_errand_is_waiting(const TtHeld *thread);

// Whether the system call that the thread is in has returned something other than 0 or an error.
gboolean tt_errand_call_has_result(const TtMachineRegisters *registers);
