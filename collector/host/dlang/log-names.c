#include "collector/host/dlang/log-names.h"

#include "collector/host/process/spawn.h"
#include "data/symbols/elf-contents.h"
#include "data/util/error.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

// A new name has to be as long as the old, which leaves no room for $TMPDIR.
typedef char Name[sizeof "trace.log"];

enum { NAME_ATTEMPTS = 1000 };

static gboolean make_private_file(Name path) {
    for (int attempt = 0; attempt < NAME_ATTEMPTS; attempt++) {
        g_snprintf(path, sizeof(Name), "/tmp/%04x", g_random_int_range(0, 0x10000));
        int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
        if (file >= 0 || errno != EEXIST)
            return file >= 0 && close(file) == 0;
    }
    return FALSE;
}

static void stop_at_exec(gpointer data) {
    const TtCommand *command = data;
    if (command->child_setup)
        command->child_setup(command->child_data);
    if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) != 0)
        _exit(125);
}

static guint64 find_bias(GPid pid, TtElf *program) {
    g_autofree char *path = g_strdup_printf("/proc/%d/auxv", pid);
    g_autofree Elf64_auxv_t *entries = NULL;
    gsize size = 0;
    g_file_get_contents(path, (char **)&entries, &size, NULL);
    for (gsize i = 0; tt_elf_info(program)->position_independent && i < size / sizeof *entries; i++)
        if (entries[i].a_type == AT_ENTRY)
            return entries[i].a_un.a_val - tt_elf_info(program)->entry;
    return 0;
}

// A linker may have merged the string into the end of a longer one, which has to stay as it is.
static gboolean replace(int memory, TtElf *program, guint64 bias, const Name old, const Name new) {
    const TtElfSection *constants = tt_elf_section_named(program, ".rodata");
    const guint8 *start = constants ? constants->bytes : NULL;
    gboolean replaced = FALSE;
    for (const guint8 *at = start;
         at && (at = memmem(at, constants->size - (at - start), old, sizeof(Name))); at++)
        if (at == start || !g_ascii_isgraph(at[-1]))
            replaced = pwrite(memory, new, sizeof(Name),
                              (off_t)(bias + constants->address + (at - start))) == sizeof(Name);
    return replaced;
}

static gboolean rename_files(GPid pid, TtElf *program, const Name log) {
    g_autofree char *path = g_strdup_printf("/proc/%d/mem", pid);
    int memory = open(path, O_WRONLY | O_CLOEXEC);
    if (memory < 0)
        return FALSE;
    guint64 bias = find_bias(pid, program);
    gboolean renamed = replace(memory, program, bias, "trace.log", log) &&
                       replace(memory, program, bias, "trace.def", "/dev/null");
    close(memory);
    return renamed;
}

static gboolean redirect(TtRecording *recording, TtElf *program, const Name log, GError **error) {
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(recording->pid, &status, 0));
    if (WIFSTOPPED(status) && rename_files(recording->pid, program, log) &&
        ptrace(PTRACE_DETACH, recording->pid, NULL, NULL) == 0)
        return TRUE;
    if (WIFSTOPPED(status)) {
        kill(recording->pid, SIGKILL);
        TEMP_FAILURE_RETRY(waitpid(recording->pid, NULL, 0));
    }
    recording->launched = FALSE;
    g_set_error_literal(
        error, TT_ERROR, TT_ERROR_UNSUPPORTED,
        _("Cannot keep this static D program away from the trace.log in its folder. "
          "Link it without -static, or run it by itself and open that log."));
    return FALSE;
}

char *tt_dlang_spawn_renamed(TtRecording *recording, const TtCommand *command, TtElf *program,
                             GError **error) {
    Name log;
    if (!make_private_file(log)) {
        g_set_error(error, TT_ERROR, TT_ERROR_FAILED,
                    _("Cannot make a file in /tmp for the D program’s log: %s"), g_strerror(errno));
        return NULL;
    }
    TtCommand traced = *command;
    traced.child_setup = stop_at_exec;
    traced.child_data = (gpointer)command;
    if (tt_spawn(recording, &traced, NULL, error) && redirect(recording, program, log, error))
        return g_strdup(log);
    unlink(log);
    return NULL;
}
