// Takes the calling thread into a container's IPC namespace, where shared memory has to be made for
// the container's processes to see it.
#pragma once

#include <glib.h>

// All zero for a process in Ticktree's own namespace, and then nothing is done.
typedef struct {
    gboolean is_other;
    int own, theirs;
} TtIpcNamespace;

// Fails if this user may not enter it.
gboolean tt_ipc_namespace_init(TtIpcNamespace *space, GPid pid, GError **error);
void tt_ipc_namespace_clear(TtIpcNamespace *space);

void tt_ipc_namespace_enter(const TtIpcNamespace *space);
void tt_ipc_namespace_leave(const TtIpcNamespace *space);
