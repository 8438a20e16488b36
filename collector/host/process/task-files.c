#include "collector/host/process/task-files.h"

#include "collector/host/process/descriptor-limit.h"

#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

void tt_task_files_init(TtTaskFiles *files, GPid tid) {
    *files = (TtTaskFiles){tid, -1, -1, -1};
}

void tt_task_files_clear(TtTaskFiles *files) {
    const int kept[] = {files->schedstat, files->syscall, files->stat};
    for (gsize i = 0; i < G_N_ELEMENTS(kept); i++)
        if (kept[i] >= 0)
            close(kept[i]);
    tt_task_files_init(files, files->tid);
}

// A file that fails is opened anew: a thread that executes a program takes over the first one's id.
static gboolean read_file(GPid tid, int *kept, const char *name, char *text, gsize size) {
    gssize length = *kept < 0 ? -1 : pread(*kept, text, size - 1, 0);
    if (length <= 0) {
        char path[64];
        g_snprintf(path, sizeof path, "/proc/%d/task/%d/%s", tid, tid, name);
        if (*kept >= 0)
            close(*kept);
        int file = open(path, O_RDONLY | O_CLOEXEC);
        length = file < 0 ? -1 : read(file, text, size - 1);
        *kept = length > 0 && tt_descriptor_is_spare(file) ? file : -1;
        if (file >= 0 && *kept < 0)
            close(file);
    }
    text[MAX(length, 0)] = '\0';
    return length > 0;
}

gboolean tt_task_files_usage(TtTaskFiles *files, TtTaskUsage *usage) {
    char text[96], *at = text;
    if (!read_file(files->tid, &files->schedstat, "schedstat", text, sizeof text))
        return FALSE;
    usage->cpu_time = g_ascii_strtoull(at, &at, 10);
    usage->delay = g_ascii_strtoull(at, &at, 10);
    usage->turns = g_ascii_strtoull(at, &at, 10);
    return TRUE;
}

// The line is "running", or "NUMBER [SIX ARGUMENTS] SP PC".
TtTaskActivity tt_task_files_activity(TtTaskFiles *files, TtTaskPlace *place) {
    char text[256];
    *place = (TtTaskPlace){0};
    if (read_file(files->tid, &files->syscall, "syscall", text, sizeof text)) {
        guint64 numbers[G_N_ELEMENTS(place->arguments) + 2];
        gsize count = 0;
        for (char *at = strchr(text, ' '); at && *at == ' ' && count < G_N_ELEMENTS(numbers);)
            numbers[count++] = g_ascii_strtoull(at, &at, 16);
        if (count < 2)
            return TT_TASK_RUNNABLE;
        *place = (TtTaskPlace){numbers[count - 1], numbers[count - 2],
                               .in_call = count == G_N_ELEMENTS(numbers),
                               .number = g_ascii_strtoll(text, NULL, 10)};
        if (place->in_call)
            memcpy(place->arguments, numbers, sizeof place->arguments);
        if (place->pc)
            return TT_TASK_BLOCKED;
    }
    TtTaskReport report;
    if (!tt_task_report(files->tid, &report) || report.state == 'Z' || report.state == 'X')
        return TT_TASK_ENDED;
    return report.state == 'R' ? TT_TASK_RUNNABLE : TT_TASK_BLOCKED;
}

gboolean tt_task_files_scheduling(TtTaskFiles *files, TtTaskScheduling *scheduling) {
    enum { NAME_FIELD = 2, PROCESSOR_FIELD = 39 }; // Then the real-time priority, and the policy.
    char text[1024];
    char *at =
        read_file(files->tid, &files->stat, "stat", text, sizeof text) ? strrchr(text, ')') : NULL;
    for (int field = NAME_FIELD; at && field < PROCESSOR_FIELD; field++)
        at = strchr(at + 1, ' ');
    if (!at)
        return FALSE;
    scheduling->processor = (int)g_ascii_strtoll(at, &at, 10);
    scheduling->is_real_time = g_ascii_strtoll(at, &at, 10) != 0;
    scheduling->is_real_time |= g_ascii_strtoll(at, NULL, 10) == SCHED_DEADLINE;
    return TRUE;
}

gboolean tt_task_usage(GPid tid, TtTaskUsage *usage) {
    TtTaskFiles files;
    tt_task_files_init(&files, tid);
    gboolean found = tt_task_files_usage(&files, usage);
    tt_task_files_clear(&files);
    return found;
}
