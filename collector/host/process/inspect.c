#include "collector/host/process/inspect.h"

#include "collector/host/dlang/symbols.h"
#include "collector/host/patch/coverage.h"
#include "collector/host/patch/facts.h"
#include "collector/host/process/spawn.h"
#include "collector/host/process/task.h"
#include "data/util/error.h"

#include <elf.h>
#include <glib/gi18n.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#if defined(__x86_64__)
enum { NATIVE_MACHINE = EM_X86_64, CAN_PATCH = TRUE };
#elif defined(__aarch64__)
enum { NATIVE_MACHINE = EM_AARCH64, CAN_PATCH = FALSE };
#elif defined(__powerpc64__)
enum { NATIVE_MACHINE = EM_PPC64, CAN_PATCH = FALSE };
#else
enum { NATIVE_MACHINE = EM_NONE, CAN_PATCH = FALSE };
#endif

// The kernel's own limits on scripts.
enum { MAX_INTERPRETERS = 5, MAX_FIRST_LINE = 256 };

static char *interpreter_of(const char *path) {
    char line[MAX_FIRST_LINE] = "";
    FILE *file = fopen(path, "re");
    if (!file)
        return NULL;
    gboolean named = fgets(line, sizeof line, file) && g_str_has_prefix(line, "#!");
    (void)fclose(file);
    if (!named)
        return g_strdup("/bin/sh"); // As execvp() has it.
    const char *start = line + 2 + strspn(line + 2, " \t");
    return g_strndup(start, strcspn(start, " \t\n"));
}

TtElf *tt_inspect_open(const char *path) {
    g_autofree char *current = g_strdup(path);
    for (int depth = 0; current && depth < MAX_INTERPRETERS; depth++) {
        if (!g_file_test(current, G_FILE_TEST_IS_REGULAR))
            break;
        // The name that the process's mappings will show.
        g_autofree char *real = realpath(current, NULL);
        TtElf *elf = tt_elf_open_shared(current, real ? real : current);
        if (elf)
            return elf;
        g_autofree char *script = g_steal_pointer(&current);
        current = interpreter_of(script);
    }
    return NULL;
}

const char *tt_inspect_obstacle(TtElf *program) {
    const TtElfInfo *info = tt_elf_info(program);
    if (info->bits != 64)
        return _("It is a 32-bit program, and Ticktree counts calls only in 64-bit ones. Build it "
                 "without -m32 for exact counts.");
    if (info->machine != NATIVE_MACHINE)
        return _("It is built for another processor. Build it for this one for exact counts.");
    if (info->setuid)
        return _("It is setuid, setgid or has capabilities, so the loader refuses Ticktree’s "
                 "runtime. Profile a copy of it without them.");
    if (!CAN_PATCH && tt_inspect_needs_freestanding(program))
        return _("It is a static, musl or Go program, whose calls Ticktree counts only on x86-64.");
    return NULL;
}

gboolean tt_inspect_needs_freestanding(TtElf *program) {
    const TtElfInfo *info = tt_elf_info(program);
    return info->go || info->is_static ||
           (info->interpreter && strstr(info->interpreter, "ld-musl"));
}

const char *tt_inspect_freestanding_obstacle(TtElf *program, const TtRecordOptions *options) {
    if (options->time_every_call || options->memory || options->method == TT_METHOD_HOOKS)
        return _("--time-every-call, --memory and --method hooks need a dynamic glibc program that "
                 "is not written in Go and not in a container. Leave them out for counts.");
    TtFileFacts facts = tt_file_facts(program);
    return facts.uses_gs        ? _(TT_GS_OBSTACLE)
           : facts.has_obstacle ? _(tt_patch_obstacle(program))
                                : NULL;
}

gboolean tt_inspect_takes_own_log(TtElf *program, TtMethod method) {
    if (method == TT_METHOD_SAMPLE || !tt_dlang_writes_log(program) || tt_elf_info(program)->setuid)
        return FALSE;
    return method == TT_METHOD_HOOKS || tt_inspect_obstacle(program) ||
           tt_inspect_needs_freestanding(program) || tt_patch_obstacle(program) ||
           !tt_dlang_linked_hook(program);
}

const char *tt_inspect_process_obstacle(GPid tid) {
    TtTaskReport task;
    if (geteuid() != 0 && tt_task_report(tid, &task) && task.user != geteuid())
        return _("It belongs to another user. Attach as that user or as root.");
    if (tt_task_is_private(tid))
        return _("It has privileges, or has asked not to be traced. Attach as root.");
    return NULL;
}

static const char *describe_counting(TtElf *program, TtMethod method) {
    if (tt_inspect_needs_freestanding(program))
        return _("Exact counts, by patching its functions in memory, and times by sampling.");
    if (tt_module_has_hooks(program))
        return _("Exact counts and times, through its -finstrument-functions hooks.");
    if (method == TT_METHOD_HOOKS)
        return _("Only libraries and child programs built with -finstrument-functions will be "
                 "measured: the program itself has no hooks.");
    if (tt_dlang_imports_hooks(program))
        return _("Exact counts and times, through the D compiler’s profiling hooks.");
    if (tt_module_calls_mcount(program))
        return _("Exact counts and times, by patching this -pg build in memory.");
    return _("Exact counts and times, by patching its functions in memory.");
}

static const char *advise(TtElf *program, TtMethod method) {
    if (!tt_elf_has_debug_info(program))
        return _("Build it with -g, or install its debug symbols, for all names and source lines.");
    // rustc has no such option.
    gboolean is_rust = tt_elf_defines(program, "rust_eh_personality", NULL) ||
                       tt_elf_imports(program, "rust_eh_personality");
    if (method == TT_METHOD_SAMPLE || tt_module_has_hooks(program) || is_rust ||
        tt_inspect_needs_freestanding(program))
        return NULL;
    return _("Build it with -finstrument-functions to count inlined functions too.");
}

static const char *choose_method(TtElf *program, const TtRecordOptions *options, TtMethod *method) {
    TtMethod asked = options->method;
    gboolean hooks = asked == TT_METHOD_HOOKS || tt_module_has_hooks(program);
    *method = asked == TT_METHOD_SAMPLE ? asked : hooks ? TT_METHOD_HOOKS : TT_METHOD_PATCH;
    if (asked == TT_METHOD_SAMPLE)
        return NULL;
    const char *obstacle = tt_inspect_obstacle(program);
    if (!obstacle && tt_inspect_needs_freestanding(program)) {
        *method = TT_METHOD_PATCH;
        return tt_inspect_freestanding_obstacle(program, options);
    }
    if (!obstacle && !hooks && !CAN_PATCH)
        return _("Ticktree patches only x86-64 code. Build it with -finstrument-functions for "
                 "exact counts.");
    if (obstacle || hooks || tt_dlang_imports_hooks(program))
        return obstacle;
    obstacle = tt_patch_obstacle(program);
    return obstacle ? _(obstacle) : NULL;
}

TtInspection *tt_inspect_program(const TtCommand *command, const TtRecordOptions *options,
                                 GError **error) {
    g_autofree char *path = tt_spawn_resolve(command, error);
    if (!path)
        return NULL;
    g_autofree char *name = g_filename_display_name(command->argv[0]);
    g_autoptr(TtElf) program = tt_inspect_open(path);
    g_autoptr(TtInspection) inspection = g_new0(TtInspection, 1);
    if (!program) {
        // The launch itself will tell whether it can run.
        inspection->method = options->method ? options->method : TT_METHOD_PATCH;
        inspection->summary = g_strdup(_("The program’s file cannot be read."));
        return g_steal_pointer(&inspection);
    }
    if (tt_inspect_takes_own_log(program, options->method)) {
        inspection->method = TT_METHOD_HOOKS;
        inspection->summary =
            g_strdup(_("Counts and times from the log that the D program writes itself."));
        inspection->advice = g_strdup(_("Build it with LDC and without -static for exact counts, "
                                        "real time units and a live view."));
        return g_steal_pointer(&inspection);
    }
    const char *obstacle = choose_method(program, options, &inspection->method);
    if (obstacle && (options->method != TT_METHOD_AUTO || tt_elf_info(program)->setuid)) {
        g_set_error(error, TT_ERROR, TT_ERROR_UNSUPPORTED, _("Cannot count the calls of “%s”. %s"),
                    name, obstacle);
        return NULL;
    }
    if (obstacle) {
        inspection->method = TT_METHOD_SAMPLE;
        inspection->fallback =
            g_strdup_printf(_("“%s” is sampled, so its calls are not counted. %s"), name, obstacle);
    }
    inspection->summary = g_strdup(inspection->method == TT_METHOD_SAMPLE
                                       ? _("Times by sampling, without call counts.")
                                       : describe_counting(program, inspection->method));
    inspection->advice = g_strdup(obstacle ? obstacle : advise(program, inspection->method));
    return g_steal_pointer(&inspection);
}

void tt_inspection_free(TtInspection *inspection) {
    g_free(inspection->summary);
    g_free(inspection->advice);
    g_free(inspection->fallback);
    g_free(inspection);
}
