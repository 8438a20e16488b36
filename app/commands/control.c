// ticktree control: pauses, resumes, resets or snapshots another process's recording.

#include "app/cli/command.h"
#include "app/recording/signals.h"
#include "collector/host/process/task.h"
#include "data/util/error.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <unistd.h>

// The signal would end any process but a Ticktree that has blocked it in order to read it.
static gboolean is_recording(GPid pid) {
    TtTaskReport task, own;
    return tt_task_report(pid, &task) && tt_task_report(getpid(), &own) &&
           g_str_equal(task.name, own.name) && task.state != 'Z' &&
           (task.blocked >> (TT_CONTROL_SIGNAL - 1) & 1);
}

static gboolean request(GPid pid, TtControl action, GError **error) {
    // A script may ask the moment that it has started the recording in the background.
    for (int tries = 0; tries < 50 && !is_recording(pid) && kill(pid, 0) == 0; tries++)
        g_usleep(G_USEC_PER_SEC / 50);
    if (!is_recording(pid))
        return tt_command_misuse(error,
                                 _("Process %d is no “ticktree record” or “ticktree attach”. Give "
                                   "Ticktree’s own process id, not the program’s."),
                                 pid);
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, TT_CONTROL_SIGNAL);
    sigprocmask(SIG_BLOCK, &set, NULL);
    if (sigqueue(pid, TT_CONTROL_SIGNAL, (union sigval){.sival_int = (int)action}) != 0) {
        g_set_error(error, TT_ERROR, TT_ERROR_REFUSED, _("Cannot signal process %d: %s"), pid,
                    g_strerror(errno));
        return FALSE;
    }
    siginfo_t answer = {0};
    for (gboolean alive = TRUE; alive && answer.si_pid != pid;) {
        alive = is_recording(pid);
        sigtimedwait(&set, &answer, &(struct timespec){.tv_nsec = 100000000});
    }
    if (answer.si_pid == pid && answer.si_value.sival_int)
        return TRUE;
    g_set_error(error, TT_ERROR, TT_ERROR_FAILED,
                answer.si_pid == pid ? _("Process %d could not do that; its own messages say why.")
                                     : _("Process %d ended before it could do that."),
                pid);
    return FALSE;
}

int tt_command_control(const TtInvocation *invocation, GError **error) {
    static const char *const actions[] = {[TT_CONTROL_PAUSE] = "pause",
                                          [TT_CONTROL_RESUME] = "resume",
                                          [TT_CONTROL_RESET] = "reset",
                                          [TT_CONTROL_SNAPSHOT] = "snapshot",
                                          NULL};
    g_auto(GStrv) operands = tt_command_parse(invocation, NULL, 2, 2, error);
    int action = operands ? tt_command_choose("control", operands[0], actions, error) : -1;
    GPid pid = action >= 0 ? tt_command_pid(operands[1], error) : 0;
    return pid && request(pid, (TtControl)action, error) ? 0 : TT_EXIT_ERROR;
}
