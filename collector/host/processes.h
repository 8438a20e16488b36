// The user's running processes, to choose one to attach to.
#pragma once

#include <glib.h>

typedef struct {
    GPid pid;
    char *name, *command; // Valid UTF-8.
    double cpu_seconds;
} TtProcessEntry;

// TtProcessEntry, newest first, without this process, kernel threads and zombies.
GPtrArray *tt_processes_list(void);

// The command line of a process as valid UTF-8, or NULL if it has none or is gone.
char *tt_processes_command(GPid pid);

typedef struct {
    char name[64];
    char state;
    GPid parent;
    double user, system; // Seconds.
    guint64 started;     // In the kernel's ticks since boot.
} TtTaskStatus;

// Reads the status of thread `tid`, or of the whole process if that is 0.
gboolean tt_processes_status(GPid pid, GPid tid, TtTaskStatus *status);
