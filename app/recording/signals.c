#include "app/recording/signals.h"

#include "data/util/error.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <unistd.h>

// Those that people, shells and batch systems send to a job. Job control keeps its default, so
// Ctrl-Z stops Ticktree with the program.
static const int relayed[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,
                              SIGUSR1, SIGUSR2, SIGALRM, SIGWINCH};

gboolean tt_signals_take(TtSignals *signals, GError **error) {
    sigset_t set;
    sigemptyset(&set);
    for (gsize i = 0; i < G_N_ELEMENTS(relayed); i++)
        sigaddset(&set, relayed[i]);
    sigaddset(&set, TT_CONTROL_SIGNAL);
    signals->reader = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
    if (signals->reader < 0) {
        g_set_error(error, TT_ERROR, TT_ERROR_FAILED, _("Cannot watch for signals: %s"),
                    g_strerror(errno));
        return FALSE;
    }
    // A message to a closed pipe or a full file must fail without ending the process.
    sigaddset(&set, SIGPIPE);
    sigaddset(&set, SIGXFSZ);
    sigprocmask(SIG_BLOCK, &set, &signals->original_mask);

    sigemptyset(&signals->originally_ignored);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
            sigaddset(&signals->originally_ignored, number);
    }
    // While it is ignored, the kernel discards the program's exit status.
    (void)signal(SIGCHLD, SIG_DFL);
    return TRUE;
}

void tt_signals_restore(gpointer signals) {
    const TtSignals *self = signals;
    for (int number = 1; number < NSIG; number++)
        (void)signal(number, sigismember(&self->originally_ignored, number) ? SIG_IGN : SIG_DFL);
    // The group may have had a signal just before this process joined it.
    guint64 seen = tt_signal_sentinel_seen(&self->sentinel);
    for (gsize i = 0; i < G_N_ELEMENTS(relayed); i++)
        if (seen >> (relayed[i] - 1) & 1)
            kill(getpid(), relayed[i]);
    sigprocmask(SIG_SETMASK, &self->original_mask, NULL);
}

gboolean tt_signals_next(TtSignals *signals, struct signalfd_siginfo *signal) {
    return read(signals->reader, signal, sizeof *signal) == sizeof *signal;
}

gboolean tt_signals_is_stop(const TtSignals *signals, const struct signalfd_siginfo *signal) {
    int number = (int)signal->ssi_signo;
    if (number == SIGHUP)
        return !sigismember(&signals->originally_ignored, SIGHUP); // As under nohup.
    return number == SIGINT || number == SIGQUIT || number == SIGTERM;
}

gboolean tt_signals_has_missed(TtSignals *signals, const struct signalfd_siginfo *signal,
                               GPid program) {
    guint64 seen = tt_signal_sentinel_seen(&signals->sentinel),
            bit = 1ULL << (signal->ssi_signo - 1);
    if (seen)
        tt_signal_sentinel_renew(&signals->sentinel);
    gboolean to_group = ((signals->of_group | seen) & bit) != 0;
    signals->of_group = (signals->of_group | seen) & ~bit;
    // Alone, a program that makes a group of its own would have been that job's leader already.
    return (GPid)signal->ssi_pid != program && !(to_group && getpgid(program) == getpgrp());
}
