// Hands a launch or an attach to the method that suits the program.
#include "collector/host/attach/attach.h"
#include "collector/host/dlang/own-log.h"
#include "collector/host/instrument/instrument.h"
#include "collector/host/process/descriptor-limit.h"
#include "collector/host/process/inspect.h"
#include "collector/host/process/spawn.h"
#include "collector/host/process/task.h"
#include "collector/host/sample/sample.h"
#include "data/util/error.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <unistd.h>

TtRecording *tt_recording_launch(const TtCommand *command, const TtRecordOptions *options,
                                 GError **error) {
    g_return_val_if_fail(command->argv && command->argv[0], NULL);
    tt_descriptor_limit_raise();
    tt_elf_share_anew();
    g_autofree char *path = tt_spawn_resolve(command, NULL);
    g_autoptr(TtElf) program = path ? tt_inspect_open(path) : NULL;
    if (program && tt_dlang_needs_care(program, options)) {
        g_debug("Method: that for D programs, since %s has D's own profiler", path);
        return tt_dlang_launch(command, program, options, error);
    }
    g_autoptr(TtInspection) inspection = tt_inspect_program(command, options, error);
    if (!inspection)
        return NULL;
    g_debug("Method for %s: %s", path,
            inspection->fallback ? inspection->fallback : inspection->summary);
    if (inspection->method == TT_METHOD_SAMPLE)
        return tt_sample_launch(command, options, inspection->fallback, error);
    return tt_instrument_launch(command, options, error);
}

// A thread loses its program as soon as it begins to end. A kernel thread never had one.
static gboolean has_program(GPid pid) {
    g_autoptr(GArray) threads = tt_task_list_threads(pid);
    for (guint i = 0; i < threads->len; i++) {
        g_autofree char *program =
            g_strdup_printf("/proc/%d/task/%d/exe", pid, g_array_index(threads, GPid, i));
        if (access(program, F_OK) == 0 || errno == EACCES)
            return TRUE;
    }
    return FALSE;
}

// Tries counting, and then sampling. If both fail, the error is counting's, which says more.
TtRecording *tt_recording_attach(GPid pid, const TtRecordOptions *options, GError **error) {
    TtTaskReport task;
    tt_descriptor_limit_raise();
    tt_elf_share_anew();
    if (options->method == TT_METHOD_SAMPLE || pid <= 0 || !tt_task_report(pid, &task))
        return tt_sample_attach(pid, options, NULL, error);
    gboolean in_kernel = task.state != 'Z' && !has_program(task.pid);
    g_autoptr(GError) obstacle = NULL;
    // `pid` may be a thread's.
    TtRecording *recording = tt_attach(task.pid, task.user, options, &obstacle);
    g_debug("Method for process %d: %s %s", task.pid,
            recording ? "It is counted." : "It cannot be counted.",
            recording ? "The runtime is loaded into it." : obstacle->message);
    if (recording)
        return recording;
    if (obstacle->code == TT_ERROR_USAGE) {
        g_propagate_error(error, g_steal_pointer(&obstacle));
        return NULL;
    }
    // A process that ends meanwhile fails whichever check comes next.
    if (!in_kernel && !has_program(task.pid)) {
        g_clear_error(&obstacle);
        g_set_error_literal(&obstacle, TT_ERROR, TT_ERROR_NOT_FOUND, _("It has ended."));
    }
    g_autofree char *note = g_strdup_printf(
        _("Process %d is sampled, so its calls are not counted. %s"), pid, obstacle->message);
    if (options->method == TT_METHOD_AUTO && obstacle->code != TT_ERROR_NOT_FOUND)
        recording = tt_sample_attach(pid, options, note, NULL);
    if (!recording)
        g_set_error(error, TT_ERROR, obstacle->code, _("Cannot attach to process %d. %s"), pid,
                    obstacle->message);
    return recording;
}
