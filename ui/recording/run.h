// A recording as the window sees it: never blocking, and feeding snapshots to a tab's state.
//
// Signals: "changed" when anything below may be different, and "snapshot" (TtSession pointer).
#pragma once

#include "ui/state/state.h"

#include <signal.h>

// A launch of several runs shows the first one live, and then the sum of those that are complete.

typedef enum { TT_RUN_STARTING, TT_RUN_RECORDING, TT_RUN_ENDED, TT_RUN_FAILED } TtRunPhase;

typedef struct {
    GVariant *launch;
    TtRunPhase phase;
    gboolean attached, paused;
    gboolean idle;         // The program hardly runs, so updates are rare.
    gboolean stopped;      // The user has asked to stop recording.
    gboolean runs_on;      // In TT_RUN_ENDED: the launched program has yet to end.
    sigset_t signals;      // Those that the user has had sent to the program.
    GPid pid;              // Once it is recording.
    int status;            // As from waitpid(), or -1.
    guint run, runs;       // Which run of how many this is, from 1.
    const char *preparing; // Says what the program is waiting for, or is NULL.
    double prepared;       // How far that is, from 0 to 1.
    char *failure;         // In TT_RUN_FAILED.
} TtRunInfo;

// Whether a launched program runs, recorded or not.
static inline gboolean tt_run_info_has_program(const TtRunInfo *info) {
    return info->runs_on ||
           (info->phase == TT_RUN_RECORDING && !info->attached && info->status < 0);
}

#define TT_TYPE_RUN (tt_run_get_type())
G_DECLARE_FINAL_TYPE(TtRun, tt_run, TT, RUN, GObject)

// `terminal` is the device for a launched program's streams.
TtRun *tt_run_new(TtState *state, GVariant *launch, const char *terminal);

const TtRunInfo *tt_run_get_info(TtRun *self);

// No snapshots are taken while nobody looks, but for the last.
void tt_run_set_watched(TtRun *self, gboolean watched);

// Tells what the user has typed for the program.
void tt_run_note_input(TtRun *self, const char *bytes, guint size);

// These do nothing unless it is recording.
void tt_run_set_paused(TtRun *self, gboolean paused);
void tt_run_reset(TtRun *self);
void tt_run_snapshot(TtRun *self);

// Stops recording. The program runs on.
void tt_run_stop(TtRun *self);

// Asks a launched program to end, with SIGTERM; asking again kills it.
void tt_run_end_program(TtRun *self);
