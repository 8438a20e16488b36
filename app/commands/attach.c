// ticktree attach: profiles a running process until a signal, a deadline or its end.

#include "app/cli/command.h"
#include "app/recording/recorder.h"
#include "collector/host/process/task.h"

#include <glib/gi18n.h>
#include <math.h>
#include <stdio.h>

// "name.pid", from which the default output is named.
static char *describe_process(GPid pid) {
    TtTaskStatus status;
    gboolean known = tt_task_status(pid, 0, &status);
    return g_strdup_printf("%s.%d", known ? g_strdelimit(status.name, "/", '_') : "process", pid);
}

// Whether `auto` counts or samples shows only once it has attached.
static TtRecording *attach(TtRecorder *recorder, GPid pid, GError **error) {
    TtMethod method = recorder->options.method;
    if (!tt_recorder_expect(recorder, pid, TT_UNIT_NS, method != TT_METHOD_SAMPLE, error))
        return NULL;
    g_autoptr(TtRecording) recording = tt_recording_attach(pid, &recorder->options, error);
    if (!recording)
        return NULL;
    g_autoptr(TtSession) first = recorder->saving.append ? tt_recording_snapshot(recording) : NULL;
    if (first && !tt_recorder_expect(recorder, pid, TT_UNIT_NS,
                                     g_strcmp0(first->info.method, "sample") != 0, error))
        return NULL;
    return g_steal_pointer(&recording);
}

static int follow(TtRecorder *recorder, GPid pid, double seconds, GError **error) {
    g_autoptr(TtRecording) recording = attach(recorder, pid, error);
    if (!recording)
        return TT_EXIT_ERROR;
    // Translators: scripts wait for the word before this sentence, so that one stays in English.
    fprintf(stderr, "Attached: %d. %s\n", pid, _("Ctrl-C detaches and saves the profile."));
    tt_recorder_name_output(recorder, pid);
    double ends = (double)g_get_monotonic_time() + seconds * G_USEC_PER_SEC;
    gboolean over = FALSE;
    while (!over && !recorder->stops && (double)g_get_monotonic_time() < ends)
        over = tt_recorder_serve(recorder, recording);
    if (over && !recorder->quiet)
        tt_say(_("Process %d has ended."), pid);
    gboolean detached = tt_recording_finish(recording, error);
    g_autoptr(TtSession) session = tt_recording_snapshot(recording);
    return tt_recorder_save(recorder, session) && detached ? 0 : TT_EXIT_ERROR;
}

int tt_command_attach(const TtInvocation *invocation, GError **error) {
    double seconds = INFINITY;
    const GOptionEntry entries[] = {
        {"duration", 'd', 0, G_OPTION_ARG_DOUBLE, &seconds, N_("Detach after this long"),
         N_("SECONDS")},
        G_OPTION_ENTRY_NULL,
    };
    g_auto(TtRecorder) recorder = {0};
    tt_recorder_add_options(&recorder, invocation);
    g_auto(GStrv) operands = tt_command_parse(invocation, entries, 1, 1, error);
    GPid pid = operands ? tt_command_pid(operands[0], error) : 0;
    if (!pid || !tt_command_positive("--duration", seconds, error))
        return TT_EXIT_ERROR;
    g_autofree char *name = describe_process(pid);
    return tt_recorder_prepare(&recorder, name, error) ? follow(&recorder, pid, seconds, error)
                                                       : TT_EXIT_ERROR;
}
