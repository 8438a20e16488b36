#include "collector/host/ptrace/permission.h"

#include "collector/host/process/task.h"
#include "collector/host/ptrace/stopped.h"

#include <errno.h>
#include <sys/ptrace.h>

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
