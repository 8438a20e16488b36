// The user's running processes, to choose one to attach to.
#pragma once

#include <glib.h>

typedef struct {
    GPid pid;
    char *name, *command; // Valid UTF-8.
    double cpu_seconds;
} TtRunningProcess;

// TtRunningProcess, newest first, without this process, kernel threads and zombies.
GPtrArray *tt_processes_list(void);
