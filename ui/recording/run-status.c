#include "ui/recording/run-status.h"

#include <glib/gi18n.h>
#include <sys/wait.h>

// A shell, or a program that handles the signal, exits with 128 plus its number.
static gboolean ended_on_request(const TtRunInfo *info) {
    int number =
        WIFSIGNALED(info->status) ? WTERMSIG(info->status) : WEXITSTATUS(info->status) - 128;
    return info->status > 0 && number > 0 && sigismember(&info->signals, number) == 1;
}

static char *describe_ending(const TtRunInfo *info) {
    if (info->runs_on)
        return g_strdup(_("Recording stopped: the program runs on"));
    if (info->status < 0)
        return g_strdup(info->stopped ? _("Detached") : _("The program has ended"));
    if (ended_on_request(info))
        return g_strdup(_("Ended at your request"));
    if (WIFSIGNALED(info->status))
        return g_strdup_printf(_("Ended by signal %d (%s)"), WTERMSIG(info->status),
                               g_strsignal(WTERMSIG(info->status)));
    return g_strdup_printf(_("Exited with status %d"), WEXITSTATUS(info->status));
}

char *tt_run_status_text(const TtRunInfo *info) {
    if (info->preparing)
        return g_strdup(info->preparing);
    if (info->phase == TT_RUN_STARTING)
        return g_strdup(_("Starting…"));
    if (tt_run_info_has_program(info) && sigismember(&info->signals, SIGTERM))
        return g_strdup(_("Waiting for the program to end…"));
    if (info->phase == TT_RUN_ENDED)
        return describe_ending(info);
    if (info->stopped)
        return g_strdup(_("Stopping…"));
    if (info->status >= 0)
        return g_strdup(_("The program has ended, and its children run on"));
    if (info->paused)
        return g_strdup(_("Paused: the program runs on unmeasured"));
    return g_strdup_printf(
        info->idle ? _("Recording process %d (idle)") : _("Recording process %d"), info->pid);
}

gboolean tt_run_status_is_failure(const TtRunInfo *info) {
    return info->phase == TT_RUN_ENDED && info->status > 0 && !ended_on_request(info);
}

TtRunIcon tt_run_status_icon(const TtRunInfo *info) {
    if (info->runs_on)
        return (TtRunIcon){"media-playback-stop-symbolic", "dim-label"};
    if (tt_run_status_is_failure(info))
        return (TtRunIcon){"dialog-warning-symbolic", "warning"};
    if (info->phase == TT_RUN_ENDED)
        return (TtRunIcon){"object-select-symbolic", "success"};
    if (info->paused)
        return (TtRunIcon){"media-playback-pause-symbolic", "dim-label"};
    return (TtRunIcon){"media-record-symbolic", "error"};
}
