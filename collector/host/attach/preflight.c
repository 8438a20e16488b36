#include "collector/host/attach/preflight.h"

#include "collector/host/dlang/symbols.h"
#include "collector/host/patch/coverage.h"
#include "collector/host/patch/planner.h"
#include "collector/host/process/inspect.h"
#include "collector/host/process/preload.h"
#include "collector/host/process/task.h"
#include "collector/host/ptrace/permission.h"
#include "data/util/error.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define REFUSE(error, ...) (g_set_error(error, TT_ERROR, TT_ERROR_REFUSED, __VA_ARGS__), FALSE)

// The rest of that line of a process's status; "" if there is none.
static char *read_status(GPid pid, const char *label) {
    g_autofree char *path = g_strdup_printf("/proc/%d/status", pid);
    g_autofree char *start = g_strdup_printf("\n%s:", label);
    g_autofree char *text = NULL;
    const char *line = g_file_get_contents(path, &text, NULL, NULL) ? strstr(text, start) : NULL;
    line = line ? line + strlen(start) : "";
    return g_strndup(line, strcspn(line, "\n"));
}

static guint64 read_number(GPid pid, const char *label) {
    g_autofree char *line = read_status(pid, label);
    return g_ascii_strtoull(line, NULL, 10);
}

// Whether `own`, a path of Ticktree's, is the same file as `path` under the process's /proc folder.
static gboolean sees_the_same(GPid pid, const char *path, const char *own) {
    g_autofree char *theirs = g_strdup_printf("/proc/%d/%s", pid, path);
    struct stat one, other;
    return stat(own, &one) != 0 ||
           (stat(theirs, &other) == 0 && one.st_dev == other.st_dev && one.st_ino == other.st_ino);
}

// In a container the library is out of reach, and may not suit its C library.
static gboolean is_contained(GPid pid) {
    g_autofree char *runtime = tt_preload_find_runtime(NULL);
    g_autofree char *inside = g_strconcat("root", runtime, NULL);
    return (runtime && !sees_the_same(pid, inside, runtime)) ||
           !tt_task_shares_namespace(pid, "ipc") || !tt_task_shares_namespace(pid, "pid");
}

// A filter that Ticktree is under too, as in a container, lets the runtime's calls through.
gboolean tt_preflight_is_confined(GPid tid) {
    guint64 mode = read_number(tid, "Seccomp");
    return mode && (mode != read_number(getpid(), "Seccomp") ||
                    read_number(tid, "Seccomp_filters") > read_number(getpid(), "Seccomp_filters"));
}

static gboolean check_protections(GPid pid, GError **error) {
    g_autofree char *features = read_status(pid, "x86_Thread_features");
    if (strstr(features, "shstk"))
        return REFUSE(error, "%s", tt_plan_result_text(TT_PLAN_SHADOW_STACK));
    return TRUE;
}

static gboolean check_program(GPid pid, const TtRecordOptions *options, gboolean *freestanding,
                              GError **error) {
    g_autofree char *source = g_strdup_printf("/proc/%d/exe", pid);
    g_autofree char *path = g_file_read_link(source, NULL);
    g_autoptr(TtElf) program = path ? tt_elf_open_as(source, path, NULL) : NULL;
    if (!program)
        return REFUSE(error, _("Its program’s file cannot be read, or its first thread has ended. "
                               "Start it with “ticktree record” instead."));
    const char *obstacle = tt_inspect_obstacle(program);
    *freestanding = tt_inspect_needs_freestanding(program) || is_contained(pid);
    if (!obstacle && *freestanding)
        obstacle = tt_inspect_freestanding_obstacle(program, options);
    if (!obstacle && tt_dlang_imports_hooks(program))
        obstacle = _("It was built with the D compiler’s -profile, whose hooks Ticktree can take "
                     "over only at the start. Use “ticktree record”, or build it without.");
    if (!obstacle && tt_elf_defines(program, "__tsan_init", NULL))
        obstacle = _("It has ThreadSanitizer linked in, whose own thread cannot load Ticktree’s "
                     "runtime. Start it with “ticktree record” instead.");
    if (!obstacle && options->method != TT_METHOD_HOOKS && !tt_module_has_hooks(program) &&
        tt_patch_obstacle(program))
        obstacle = _(tt_patch_obstacle(program));
    return !obstacle || REFUSE(error, "%s", obstacle);
}

gboolean tt_preflight_check(GPid pid, const TtRecordOptions *options, gboolean *freestanding,
                            GError **error) {
    if (pid == getpid())
        return REFUSE(error, _("It is this very Ticktree. Attach from another one."));
    if (!tt_task_has_ended(pid) && !tt_ptrace_is_allowed(pid))
        return tt_ptrace_explain_error(pid, errno, error);
    return check_program(pid, options, freestanding, error) && check_protections(pid, error);
}
