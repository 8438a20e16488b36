#include "collector/host/ptrace/permission.h"

#include "collector/host/process/inspect.h"
#include "collector/host/process/task.h"
#include "collector/host/ptrace/stopped.h"
#include "data/util/error.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <sys/ptrace.h>

#define REFUSE(error, ...) (g_set_error(error, TT_ERROR, TT_ERROR_REFUSED, __VA_ARGS__), FALSE)

gboolean tt_ptrace_is_allowed(GPid tid) {
    TtTaskReport report;
    char byte;
    errno = ENOTSUP;
    if (!TT_STOPPED_SUPPORTED)
        return FALSE;
    // Unless a seccomp filter refuses all of ptrace, this says that there is no such tracee.
    if (ptrace(PTRACE_INTERRUPT, tid, NULL, NULL) != 0 && errno != ESRCH)
        return FALSE;
    // Reading memory takes the same permission as attaching, which is checked before the address.
    if (tt_task_read_memory(tid, 0, &byte, 1) < 0 && errno != EFAULT)
        return FALSE;
    gboolean untraced = tt_task_report(tid, &report) && !report.tracer;
    errno = EPERM;
    return untraced;
}

const char *tt_ptrace_explain_yama(const char *scope) {
    if (*scope == '3')
        return _(
            "The system forbids all tracing until it is restarted, as "
            "kernel.yama.ptrace_scope is 3. Start the program with “ticktree record” instead.");
    if (*scope == '1' || *scope == '2')
        return _("Yama keeps ordinary users from attaching. Run “sudo sysctl "
                 "kernel.yama.ptrace_scope=0”, attach as root, or start the program with “ticktree "
                 "record”.");
    return NULL;
}

gboolean tt_ptrace_explain_error(GPid tid, int number, GError **error) {
    TtTaskReport report;
    GPid tracer = tt_task_report(tid, &report) ? report.tracer : 0;
    TtTaskStatus status;
    if (tracer && tt_task_status(tracer, 0, &status)) {
        g_autofree char *name = g_utf8_make_valid(status.name, -1);
        return REFUSE(error, _("It is already traced by “%s” (process %d). Detach that first."),
                      name, tracer);
    }
    const char *obstacle = tt_inspect_process_obstacle(tid);
    if (obstacle)
        return REFUSE(error, "%s", obstacle);
    g_autofree char *scope = NULL;
    if (g_file_get_contents("/proc/sys/kernel/yama/ptrace_scope", &scope, NULL, NULL) &&
        tt_ptrace_explain_yama(scope))
        return REFUSE(error, "%s", tt_ptrace_explain_yama(scope));
    return REFUSE(error,
                  _("The system does not allow tracing it (%s). In a container, add the capability "
                    "SYS_PTRACE; or start the program with “ticktree record”."),
                  g_strerror(number));
}
