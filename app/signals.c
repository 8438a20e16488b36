#include "app/signals.h"

#include "data/error.h"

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

gboolean tt_signals_is_for(const struct signalfd_siginfo *signal, GPid program) {
    if (signal->ssi_code != SI_KERNEL)
        return (GPid)signal->ssi_pid != program;
    // A terminal signals its whole foreground group, but tells only the session's leader of a
    // hang-up. An alarm was set before Ticktree started, for what it runs.
    return signal->ssi_signo == SIGALRM || (signal->ssi_signo == SIGHUP && getsid(0) == getpid());
}
