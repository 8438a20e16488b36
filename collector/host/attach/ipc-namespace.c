#include "collector/host/attach/ipc-namespace.h"

#include "collector/host/process/task.h"
#include "data/util/error.h"

#include <fcntl.h>
#include <glib/gi18n.h>
#include <sched.h>
#include <unistd.h>

gboolean tt_ipc_namespace_init(TtIpcNamespace *space, GPid pid, GError **error) {
    *space = (TtIpcNamespace){0};
    if (tt_task_shares_namespace(pid, "ipc"))
        return TRUE;
    g_autofree char *path = g_strdup_printf("/proc/%d/ns/ipc", pid);
    *space = (TtIpcNamespace){TRUE, open("/proc/thread-self/ns/ipc", O_RDONLY | O_CLOEXEC),
                              open(path, O_RDONLY | O_CLOEXEC)};
    // The way back is tried first.
    if (setns(space->own, CLONE_NEWIPC) == 0 && setns(space->theirs, CLONE_NEWIPC) == 0) {
        tt_ipc_namespace_leave(space);
        return TRUE;
    }
    tt_ipc_namespace_clear(space);
    g_set_error(error, TT_ERROR, TT_ERROR_REFUSED,
                _("It is in another IPC namespace, which only root can enter to share memory with "
                  "it. Attach as root, or run Ticktree under “nsenter --user --ipc --target %d”."),
                pid);
    return FALSE;
}

void tt_ipc_namespace_clear(TtIpcNamespace *space) {
    if (space->is_other) {
        close(space->own);
        close(space->theirs);
    }
    *space = (TtIpcNamespace){0};
}

void tt_ipc_namespace_enter(const TtIpcNamespace *space) {
    if (space->is_other)
        setns(space->theirs, CLONE_NEWIPC);
}

void tt_ipc_namespace_leave(const TtIpcNamespace *space) {
    if (space->is_other)
        setns(space->own, CLONE_NEWIPC);
}
