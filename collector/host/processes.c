#include "collector/host/processes.h"

#include <sys/stat.h>
#include <unistd.h>

// Fields of /proc/PID/stat, counted from the one after the name.
enum { STATE = 0, PARENT = 1, USER_TIME = 11, SYSTEM_TIME = 12, START_TIME = 19 };

typedef struct {
    TtProcessEntry entry;
    guint64 started;
} Listed;

char *tt_processes_command(GPid pid) {
    g_autofree char *path = g_strdup_printf("/proc/%d/cmdline", pid);
    g_autofree char *words = NULL;
    gsize size = 0;
    if (!g_file_get_contents(path, &words, &size, NULL) || size == 0)
        return NULL;
    for (gsize i = 0; i < size; i++)
        if (!words[i])
            words[i] = ' ';
    return g_utf8_make_valid(g_strchomp(words), -1);
}

gboolean tt_processes_status(GPid pid, GPid tid, TtTaskStatus *status) {
    g_autofree char *path = tid ? g_strdup_printf("/proc/%d/task/%d/stat", pid, tid)
                                : g_strdup_printf("/proc/%d/stat", pid);
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        return FALSE;
    // The name may itself hold spaces and parentheses.
    char *open = strchr(text, '('), *close = strrchr(text, ')');
    if (!open || !close || !close[1])
        return FALSE;
    *close = '\0';
    g_auto(GStrv) fields = g_strsplit(close + 2, " ", START_TIME + 2);
    if (g_strv_length(fields) <= START_TIME)
        return FALSE;
    double rate = (double)sysconf(_SC_CLK_TCK);
    *status = (TtTaskStatus){
        .state = fields[STATE][0],
        .parent = (GPid)g_ascii_strtoll(fields[PARENT], NULL, 10),
        .user = g_ascii_strtod(fields[USER_TIME], NULL) / rate,
        .system = g_ascii_strtod(fields[SYSTEM_TIME], NULL) / rate,
        .started = g_ascii_strtoull(fields[START_TIME], NULL, 10),
    };
    g_strlcpy(status->name, open + 1, sizeof status->name);
    return TRUE;
}

static void free_entry(gpointer data) {
    TtProcessEntry *entry = data;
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
            !tt_processes_status((GPid)pid, 0, &status))
            continue;
        char *command = tt_processes_command((GPid)pid);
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
