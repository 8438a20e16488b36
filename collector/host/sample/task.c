#include "collector/host/sample/task.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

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
    *report = (TtTaskReport){
        .state = *field(text, "\nState:\t"),
        .pid = (GPid)number(text, "\nTgid:\t", 10),
        .parent = (GPid)number(text, "\nPPid:\t", 10),
        .has_signals = (pending & ~blocked) != 0,
        .blocked = blocked,
    };
    const char *name = field(text, "Name:\t");
    g_strlcpy(report->name, name, MIN(sizeof report->name, strcspn(name, "\n") + 1));
    return TRUE;
}

gboolean tt_task_usage(GPid tid, TtTaskUsage *usage) {
    char text[96], *at = text;
    if (!read_task_file(tid, "schedstat", text, sizeof text))
        return FALSE;
    usage->cpu_time = g_ascii_strtoull(at, &at, 10);
    g_ascii_strtoull(at, &at, 10); // The time spent waiting for a processor.
    usage->turns = g_ascii_strtoull(at, &at, 10);
    return TRUE;
}

GPid tt_task_newest(void) {
    char text[128];
    const char *last =
        read_small_file("/proc/loadavg", text, sizeof text) ? strrchr(text, ' ') : NULL;
    return last ? (GPid)g_ascii_strtoll(last, NULL, 10) : 0;
}

GPid tt_task_id_limit(void) {
    char text[32];
    return read_small_file("/proc/sys/kernel/pid_max", text, sizeof text)
               ? (GPid)g_ascii_strtoll(text, NULL, 10)
               : 1 << 22;
}
