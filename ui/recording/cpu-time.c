#include "ui/recording/cpu-time.h"

#include <time.h>

typedef struct {
    GHashTable *seen;
    GQueue waiting;
} Walk;

gint64 tt_cpu_time_of_process(GPid pid) {
    clockid_t clock;
    struct timespec used;
    if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &used) != 0)
        return 0;
    return used.tv_sec * G_USEC_PER_SEC + used.tv_nsec / 1000;
}

static void add(Walk *walk, GPid pid) {
    if (pid > 0 && g_hash_table_add(walk->seen, GINT_TO_POINTER(pid)))
        g_queue_push_tail(&walk->waiting, GINT_TO_POINTER(pid));
}

// The kernel lists a child under the thread that started it.
static void add_children(Walk *walk, GPid pid) {
    g_autofree char *folder = g_strdup_printf("/proc/%d/task", pid);
    g_autoptr(GDir) threads = g_dir_open(folder, 0, NULL);
    for (const char *thread; threads && (thread = g_dir_read_name(threads));) {
        g_autofree char *path = g_build_filename(folder, thread, "children", NULL);
        g_autofree char *list = NULL;
        g_file_get_contents(path, &list, NULL, NULL);
        GPid child;
        for (char *rest = list; rest && (child = (GPid)g_ascii_strtoll(rest, &rest, 10));)
            add(walk, child);
    }
}

gint64 tt_cpu_time_of_program(GPid pid, const TtSession *session) {
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    Walk walk = {seen, G_QUEUE_INIT};
    add(&walk, pid);
    for (guint i = 0; i < session->processes->len; i++) {
        const TtProcess *process = &g_array_index(session->processes, TtProcess, i);
        if (process->status < 0) // The id of one that has ended may be another's by now.
            add(&walk, process->pid);
    }
    gint64 sum = 0;
    for (GPid next; (next = GPOINTER_TO_INT(g_queue_pop_head(&walk.waiting)));) {
        sum += tt_cpu_time_of_process(next);
        add_children(&walk, next);
    }
    return sum;
}
