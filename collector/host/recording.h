// A recording in progress, of a launched or an attached program, by any method.
//
// Every function may be called from any thread. Those that block belong on a worker.
#pragma once

#include "collector/host/options.h"
#include "data/model/session.h"

typedef struct TtRecording TtRecording;

// Blocks until the program has started. Fails with TT_ERROR_NOT_FOUND or TT_ERROR_NOT_EXECUTABLE
// where a shell would give 127 or 126.
TtRecording *tt_recording_launch(const TtCommand *command, const TtRecordOptions *options,
                                 GError **error);

// Blocks until counting has begun.
TtRecording *tt_recording_attach(GPid pid, const TtRecordOptions *options, GError **error);

// Detaches if need be. A launched program runs on.
void tt_recording_unref(TtRecording *recording);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TtRecording, tt_recording_unref)

GPid tt_recording_get_pid(TtRecording *recording);

// Blocks for at most `timeout` microseconds, or without limit if it is negative. Returns TRUE once
// the recording is over: the program and its children have ended, or it was finished.
gboolean tt_recording_wait(TtRecording *recording, gint64 timeout);

// The launched program's status as from waitpid(); -1 while it runs, and for an attached one.
int tt_recording_get_status(TtRecording *recording);

// Sends a signal to the launched program, and to its process group if it has its own terminal.
void tt_recording_signal(TtRecording *recording, int number);

// Blocks while it ends the recording and detaches. Whatever still runs is left running.
gboolean tt_recording_finish(TtRecording *recording, GError **error);

void tt_recording_set_paused(TtRecording *recording, gboolean paused);

// The program itself may have paused or resumed it.
gboolean tt_recording_get_paused(TtRecording *recording);

// Blocks while it forgets what was measured so far.
void tt_recording_reset(TtRecording *recording);

// Blocks while it builds a session of what was measured so far, or in all once it is over.
TtSession *tt_recording_snapshot(TtRecording *recording);
