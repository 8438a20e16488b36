#include "collector/host/sample/sources/debuggers.h"

#include "data/util/hash.h"

#include <fcntl.h>
#include <gelf.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_PROGRAMS = 4096 };

struct TtDebuggers {
    GHashTable *programs; // A file's identity → its TtTracingHabit.
};

TtDebuggers *tt_debuggers_new(void) {
    TtDebuggers *debuggers = g_new(TtDebuggers, 1);
    debuggers->programs = g_hash_table_new_full(tt_hash_text, g_str_equal, g_free, NULL);
    return debuggers;
}

void tt_debuggers_free(TtDebuggers *debuggers) {
    g_hash_table_unref(debuggers->programs);
    g_free(debuggers);
}

static gboolean has_import(Elf *elf, Elf_Scn *table, const GElf_Shdr *header, const char *wanted) {
    Elf_Data *data = elf_getdata(table, NULL);
    GElf_Sym symbol;
    for (int i = 1; gelf_getsym(data, i, &symbol); i++)
        if (symbol.st_shndx == SHN_UNDEF &&
            g_strcmp0(elf_strptr(elf, header->sh_link, symbol.st_name), wanted) == 0)
            return TRUE;
    return FALSE;
}

// A TtElf would read the whole file, and no sample is taken meanwhile.
static gboolean imports_ptrace(const char *path) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return FALSE;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(file, ELF_C_READ, NULL);
    gboolean found = FALSE;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; !found && (section = elf_nextscn(elf, section));)
        found = gelf_getshdr(section, &header) && header.sh_type == SHT_DYNSYM &&
                has_import(elf, section, &header, "ptrace");
    elf_end(elf);
    close(file);
    return found;
}

static TtTracingHabit find_habit(TtDebuggers *debuggers, GPid pid) {
    g_autofree char *path = g_strdup_printf("/proc/%d/exe", pid);
    TtTaskStatus status;
    struct stat file;
    // Leak checkers and crash reporters work from a clone that their program does not hear of.
    if (tt_task_status(pid, pid, &status) && status.exit_signal != SIGCHLD)
        return TT_TRACING_PARENT;
    if (stat(path, &file) != 0)
        return TT_TRACING_NONE;
    g_autofree char *key =
        g_strdup_printf("%ju %ju %jd.%ld", (uintmax_t)file.st_dev, (uintmax_t)file.st_ino,
                        (intmax_t)file.st_mtim.tv_sec, file.st_mtim.tv_nsec);
    TtTracingHabit habit = GPOINTER_TO_INT(g_hash_table_lookup(debuggers->programs, key));
    if (habit != TT_TRACING_UNKNOWN)
        return habit;
    habit = imports_ptrace(path) ? TT_TRACING_ANY : TT_TRACING_NONE;
    if (g_hash_table_size(debuggers->programs) == MOST_PROGRAMS)
        g_hash_table_remove_all(debuggers->programs);
    g_hash_table_insert(debuggers->programs, g_steal_pointer(&key), GINT_TO_POINTER(habit));
    return habit;
}

gboolean tt_debuggers_may_trace(TtDebuggers *debuggers, TtThreadList *list,
                                TtFollowedProcess *process) {
    if (process->spared_generation == list->generation)
        return process->is_spared;
    process->spared_generation = list->generation;
    process->is_spared = FALSE;
    GHashTableIter others;
    g_hash_table_iter_init(&others, list->processes);
    for (TtFollowedProcess *other;
         !process->is_spared && g_hash_table_iter_next(&others, NULL, (gpointer *)&other);) {
        if (other == process)
            continue;
        if (other->habit == TT_TRACING_UNKNOWN)
            other->habit = find_habit(debuggers, other->pid);
        process->is_spared = other->habit == TT_TRACING_ANY ||
                             (other->habit == TT_TRACING_PARENT && other->parent == process->pid);
        if (process->is_spared)
            g_debug("Process %d is not stopped for now, since %d may trace it", process->pid,
                    other->pid);
    }
    return process->is_spared;
}
