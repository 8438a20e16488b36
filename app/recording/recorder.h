// What `record` and `attach` share: their options, serving signals, and saving the result.
#pragma once

#include "app/cli/save.h"
#include "app/recording/signals.h"
#include "collector/host/recording.h"

typedef struct {
    TtRecordOptions options;
    char *output; // A pattern.
    TtSaveOptions saving;
    gboolean quiet;
    TtSignals signals;
    gboolean launches; // The program is Ticktree's child, and gets the signals meant for it.
    guint stops;       // How many signals have asked Ticktree to end.
    char *path;        // Of the output, once the program's pid is known.

    // As given, before they are checked.
    char *method;
    int max_paths, rate;
} TtRecorder;

void tt_recorder_clear(TtRecorder *recorder);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TtRecorder, tt_recorder_clear)

// Binds a zeroed recorder to the command line.
void tt_recorder_add_options(TtRecorder *recorder, const TtInvocation *invocation);

// Checks the options and the output, and takes over the signals. `program` names a default output.
gboolean tt_recorder_prepare(TtRecorder *recorder, const char *program, GError **error);

// Checks that the output can take a recording in `unit`, which is NULL if it is not known yet.
// A trace.log needs one that `has_counts`.
gboolean tt_recorder_expect(TtRecorder *recorder, GPid pid, const char *unit, gboolean has_counts,
                            GError **error);

// Settles the output's name, the first time that it is called.
void tt_recorder_name_output(TtRecorder *recorder, GPid pid);

// Waits briefly, then serves the signals that have arrived. Returns TRUE once it is over.
gboolean tt_recorder_serve(TtRecorder *recorder, TtRecording *recording);

// Saves the session and says so. On a failure it says why, and rescues the session elsewhere.
gboolean tt_recorder_save(TtRecorder *recorder, const TtSession *session);
