#include "collector/host/recording.h"

#include "collector/host/backend.h"

#include <signal.h>
#include <sys/wait.h>

static void clear_recording(gpointer data) {
    TtRecording *recording = data;
    tt_recording_finish(recording, NULL);
    recording->backend->clear(recording);
    tt_record_options_clear(&recording->options);
    g_free(recording->title);
    g_mutex_clear(&recording->lock);
}

void tt_recording_unref(TtRecording *recording) {
    g_atomic_rc_box_release_full(recording, clear_recording);
}

GPid tt_recording_get_pid(TtRecording *recording) {
    return recording->pid;
}

gboolean tt_child_has_ended(GPid pid) {
    siginfo_t info = {0};
    return waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT) == 0 && info.si_pid &&
           info.si_code != CLD_TRAPPED;
}

int tt_recording_get_status(TtRecording *recording) {
    int status;
    if (recording->launched && !recording->backend_reaps &&
        g_atomic_int_get(&recording->status) == -1 && tt_child_has_ended(recording->pid) &&
        waitpid(recording->pid, &status, WNOHANG) == recording->pid)
        g_atomic_int_set(&recording->status, status);
    return g_atomic_int_get(&recording->status);
}

static gboolean is_over(TtRecording *recording) {
    gboolean program_runs = recording->launched && tt_recording_get_status(recording) == -1;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&recording->lock);
    return recording->finished || (!program_runs && !recording->backend->is_running(recording));
}

gboolean tt_recording_wait(TtRecording *recording, gint64 timeout) {
    gint64 start = g_get_monotonic_time();
    while (!is_over(recording)) {
        gint64 waited = g_get_monotonic_time() - start;
        if (timeout >= 0 && waited >= timeout)
            return FALSE;
        g_usleep(recording->poll_microseconds);
    }
    tt_recording_finish(recording, NULL);
    return TRUE;
}

void tt_recording_signal(TtRecording *recording, int number) {
    g_return_if_fail(!recording->launched ||
                     recording->pid > 0); // kill() takes 0 for the whole group.
    if (recording->launched && tt_recording_get_status(recording) == -1)
        kill(recording->own_group ? -recording->pid : recording->pid, number);
}

gboolean tt_recording_finish(TtRecording *recording, GError **error) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&recording->lock);
    if (recording->finished)
        return TRUE;
    recording->finished = TRUE;
    return recording->backend->finish(recording, error);
}

void tt_recording_set_paused(TtRecording *recording, gboolean paused) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&recording->lock);
    if (!recording->finished)
        recording->backend->set_paused(recording, paused);
    recording->paused = paused;
}

gboolean tt_recording_get_paused(TtRecording *recording) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&recording->lock);
    if (!recording->finished && recording->backend->is_paused)
        recording->paused = recording->backend->is_paused(recording);
    return recording->paused;
}

void tt_recording_reset(TtRecording *recording) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&recording->lock);
    if (!recording->finished)
        recording->backend->reset(recording);
}

TtSession *tt_recording_snapshot(TtRecording *recording) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&recording->lock);
    return recording->backend->snapshot(recording);
}
