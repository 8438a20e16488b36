#include "collector/host/process/running-processes.h"

#include "collector/host/process/task.h"

#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    TtRunningProcess entry;
    guint64 started;
} Listed;

static void free_entry(gpointer data) {
    TtRunningProcess *entry = data;
    g_free(entry->name);
    g_free(entry->command);
    g_free(entry);
}

static int newest_first(gconstpointer a, gconstpointer b) {
    const Listed *left = *(Listed *const *)a, *right = *(Listed *const *)b;
    if (left->started != right->started)
        return left->started > right->started ? -1 : 1;
    return right->entry.pid - left->entry.pid;
}

GPtrArray *tt_processes_list(void) {
    GPtrArray *entries = g_ptr_array_new_with_free_func(free_entry);
    g_autoptr(GDir) folder = g_dir_open("/proc", 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *path = g_build_filename("/proc", name, NULL);
        guint64 pid;
        struct stat owner;
        TtTaskStatus status;
        if (!g_ascii_string_to_unsigned(name, 10, 1, G_MAXINT, &pid, NULL) ||
            (GPid)pid == getpid() || stat(path, &owner) != 0 || owner.st_uid != geteuid() ||
            !tt_task_status((GPid)pid, 0, &status))
            continue;
        char *command = tt_task_command((GPid)pid);
        if (!command)
            continue;
        Listed listed = {
            {(GPid)pid, g_utf8_make_valid(status.name, -1), command, status.user + status.system},
            status.started,
        };
        g_ptr_array_add(entries, g_memdup2(&listed, sizeof listed));
    }
    g_ptr_array_sort(entries, newest_first);
    return entries;
}
