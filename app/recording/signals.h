// Takes over the signals of a recording process, and gives a launched program the original ones.
#pragma once

#include "app/recording/signal-sentinel.h"

#include <signal.h>
#include <sys/signalfd.h>

// What `ticktree control` asks, as the value of a queued TT_CONTROL_SIGNAL. The answer is the same
// signal, with 1 for done and 0 for failed.
typedef enum {
    TT_CONTROL_PAUSE,
    TT_CONTROL_RESUME,
    TT_CONTROL_RESET,
    TT_CONTROL_SNAPSHOT
} TtControl;
#define TT_CONTROL_SIGNAL (SIGRTMIN + 7)

typedef struct {
    int reader;
    sigset_t original_mask;
    sigset_t originally_ignored;
    TtSignalSentinel sentinel;
    guint64 of_group; // Signals that the sentinel saw, and that are yet to be read.
} TtSignals;

// Blocks, for the rest of the process's life, the signals that would end it with a recording
// unsaved. Call it before any thread starts, and before anything changes a signal's disposition.
gboolean tt_signals_take(TtSignals *signals, GError **error);

// For TtCommand.child_setup, with the TtSignals as data.
void tt_signals_restore(gpointer signals);

// Reads a signal that has arrived, if there is one.
gboolean tt_signals_next(TtSignals *signals, struct signalfd_siginfo *signal);

// Whether it asks a process to end: an interrupt, a termination or a hang-up.
gboolean tt_signals_is_stop(const TtSignals *signals, const struct signalfd_siginfo *signal);

// Whether a signal just read has yet to reach the launched `program`. It needs a sentinel.
gboolean tt_signals_has_missed(TtSignals *signals, const struct signalfd_siginfo *signal,
                               GPid program);
