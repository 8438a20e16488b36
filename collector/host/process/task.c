#include "collector/host/process/task.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

// Fields of /proc/PID/stat, counted from the one after the name.
enum { STATE = 0, PARENT = 1, USER_TIME = 11, SYSTEM_TIME = 12, START_TIME = 19, EXIT_SIGNAL = 35 };

enum { AUXILIARY_WORDS = 128 };

static gboolean read_small_file(const char *path, char *text, gsize size) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return FALSE;
    gssize length = read(file, text, size - 1);
    close(file);
    text[MAX(length, 0)] = '\0';
    return length > 0;
}

static gboolean read_task_file(GPid tid, const char *name, char *text, gsize size) {
    char path[64];
    g_snprintf(path, sizeof path, "/proc/%d/task/%d/%s", tid, tid, name);
    return read_small_file(path, text, size);
}

static const char *field(const char *text, const char *label) {
    const char *line = strstr(text, label);
    return line ? line + strlen(label) : "";
}

static guint64 number(const char *text, const char *label, guint base) {
    return g_ascii_strtoull(field(text, label), NULL, base);
}

gboolean tt_task_report(GPid tid, TtTaskReport *report) {
    char text[16384];
    if (!read_task_file(tid, "status", text, sizeof text))
        return FALSE;
    guint64 pending = number(text, "\nSigPnd:\t", 16) | number(text, "\nShdPnd:\t", 16);
    guint64 blocked = number(text, "\nSigBlk:\t", 16);
    const char *real_user = field(text, "\nUid:\t");
    *report = (TtTaskReport){
        .state = *field(text, "\nState:\t"),
        .pid = (GPid)number(text, "\nTgid:\t", 10),
        .parent = (GPid)number(text, "\nPPid:\t", 10),
        .tracer = (GPid)number(text, "\nTracerPid:\t", 10),
        .filters = (guint)MAX(number(text, "\nSeccomp_filters:\t", 10),
                              number(text, "\nSeccomp:\t", 10) > 0),
        .user = (uid_t)g_ascii_strtoull(real_user + strcspn(real_user, "\t"), NULL, 10),
        .has_signals = (pending & ~blocked) != 0,
        .blocked = blocked,
        .code_size = number(text, "\nVmExe:", 10) + number(text, "\nVmLib:", 10),
        .preemptions = number(text, "\nnonvoluntary_ctxt_switches:", 10),
    };
    for (char *at = (char *)field(text, "\nNSpid:"); *at == '\t';)
        report->inner_id = (GPid)g_ascii_strtoull(at + 1, &at, 10);
    const char *name = field(text, "Name:\t");
    g_strlcpy(report->name, name, MIN(sizeof report->name, strcspn(name, "\n") + 1));
    return TRUE;
}

gboolean tt_task_has_ended(GPid tid) {
    TtTaskReport report;
    if (!tt_task_report(tid, &report))
        return kill(tid, 0) != 0 && errno == ESRCH;
    return report.state == 'Z' || report.state == 'X';
}

// It also looks like a zombie while only its first thread has ended.
gboolean tt_process_has_ended(GPid pid) {
    if (!tt_task_has_ended(pid))
        return FALSE;
    g_autoptr(GArray) threads = tt_task_list_threads(pid);
    return threads->len == 1 || (kill(pid, 0) != 0 && errno == ESRCH);
}

gboolean tt_task_is_private(GPid tid) {
    g_autofree char *path = g_strdup_printf("/proc/%d/exe", tid);
    return access(path, F_OK) != 0 && errno == EACCES;
}

char *tt_task_path(GPid pid, const char *path) {
    if (pid <= 0)
        return g_strdup(path);
    if (g_str_has_prefix(path, "/proc/self/"))
        return g_strdup_printf("/proc/%d/%s", pid, path + strlen("/proc/self/"));
    return g_strdup_printf("/proc/%d/%s/%s", pid, path[0] == '/' ? "root" : "cwd", path);
}

// FALSE for a title that a server has given itself, such as "nginx: worker process".
static gboolean names_a_file(GPid pid, const char *word) {
    g_autofree char *path = tt_task_path(pid, word);
    return g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

char *tt_task_command(GPid pid) {
    g_autofree char *path = g_strdup_printf("/proc/%d/cmdline", pid);
    g_autofree char *words = NULL;
    gsize size = 0;
    if (!g_file_get_contents(path, &words, &size, NULL) || size == 0)
        return NULL;
    gsize first = strlen(words);
    g_autofree char *program =
        strchr(words, ' ') && names_a_file(pid, words) ? g_shell_quote(words) : g_strdup(words);
    for (gsize i = first; i < size; i++)
        if (!words[i])
            words[i] = ' ';
    g_autofree char *command = g_strconcat(program, words + first, NULL);
    return g_utf8_make_valid(g_strchomp(command), -1);
}

gboolean tt_task_status(GPid pid, GPid tid, TtTaskStatus *status) {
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
    g_auto(GStrv) fields = g_strsplit(close + 2, " ", EXIT_SIGNAL + 2);
    if (g_strv_length(fields) <= EXIT_SIGNAL)
        return FALSE;
    double rate = (double)sysconf(_SC_CLK_TCK);
    *status = (TtTaskStatus){
        .state = fields[STATE][0],
        .parent = (GPid)g_ascii_strtoll(fields[PARENT], NULL, 10),
        .user = g_ascii_strtod(fields[USER_TIME], NULL) / rate,
        .system = g_ascii_strtod(fields[SYSTEM_TIME], NULL) / rate,
        .started = g_ascii_strtoull(fields[START_TIME], NULL, 10),
        .exit_signal = (int)g_ascii_strtoll(fields[EXIT_SIGNAL], NULL, 10),
    };
    g_strlcpy(status->name, open + 1, sizeof status->name);
    return TRUE;
}

GArray *tt_task_list_threads(GPid pid) {
    GArray *threads = g_array_new(FALSE, FALSE, sizeof(GPid));
    g_autofree char *path = g_strdup_printf("/proc/%d/task", pid);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        GPid tid = (GPid)g_ascii_strtoll(name, NULL, 10);
        g_array_append_val(threads, tid);
    }
    return threads;
}

gssize tt_task_read_memory(GPid tid, guint64 address, void *to, gsize size) {
    return process_vm_readv(tid, &(struct iovec){to, size}, 1,
                            &(struct iovec){(void *)(guintptr)address, size}, 1, 0);
}

gboolean tt_task_peek(GPid tid, guint64 address, void *to, gsize size) {
    return tt_task_read_memory(tid, address, to, size) == (gssize)size;
}

guint64 tt_task_auxiliary_value(GPid tid, guint64 type) {
    guint64 vector[AUXILIARY_WORDS] = {0};
    read_task_file(tid, "auxv", (char *)vector, sizeof vector);
    for (gsize i = 0; i < G_N_ELEMENTS(vector) && vector[i]; i += 2)
        if (vector[i] == type)
            return vector[i + 1];
    return 0;
}

guint tt_task_image_hash(GPid tid) {
    guint64 vector[AUXILIARY_WORDS] = {0}, hash = 0;
    read_task_file(tid, "auxv", (char *)vector, sizeof vector);
    for (gsize i = 0; i < G_N_ELEMENTS(vector); i++)
        hash = hash * 31 + vector[i];
    return (guint)(hash ^ hash >> 32);
}

GPid tt_task_id_limit(void) {
    char text[32];
    return read_small_file("/proc/sys/kernel/pid_max", text, sizeof text)
               ? (GPid)g_ascii_strtoll(text, NULL, 10)
               : 1 << 22;
}

gboolean tt_task_shares_namespace(GPid tid, const char *kind) {
    g_autofree char *own = g_strconcat("/proc/thread-self/ns/", kind, NULL);
    g_autofree char *theirs = g_strdup_printf("/proc/%d/ns/%s", tid, kind);
    struct stat one, other;
    return stat(own, &one) != 0 || (stat(theirs, &other) == 0 && one.st_ino == other.st_ino);
}

// It is mostly the newest.
GPid tt_task_find_thread(GPid pid, GPid inner_id) {
    g_autoptr(GArray) threads = tt_task_list_threads(pid);
    TtTaskReport report;
    for (guint i = threads->len; i-- > 0;)
        if (tt_task_report(g_array_index(threads, GPid, i), &report) && report.inner_id == inner_id)
            return g_array_index(threads, GPid, i);
    return 0;
}

gboolean tt_task_is_traced_here(GPid tid) {
    TtTaskReport report;
    return tt_task_report(tid, &report) && report.tracer &&
           tt_task_report(report.tracer, &report) && report.pid == getpid();
}
