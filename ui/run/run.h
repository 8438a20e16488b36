// A recording as the window sees it: never blocking, and feeding snapshots to a tab's state.
//
// Signals: "changed" when anything below may be different, and "snapshot" (TtSession pointer).
#pragma once

#include "ui/state.h"

typedef enum { TT_RUN_STARTING, TT_RUN_RECORDING, TT_RUN_ENDED, TT_RUN_FAILED } TtRunPhase;

typedef struct {
    GVariant *launch;
    TtRunPhase phase;
    gboolean attached, paused;
    guint stops;   // How often the user has asked it to stop.
    GPid pid;      // Once it is recording.
    int status;    // As from waitpid(), or -1.
    char *failure; // In TT_RUN_FAILED.
} TtRunInfo;

#define TT_TYPE_RUN (tt_run_get_type())
G_DECLARE_FINAL_TYPE(TtRun, tt_run, TT, RUN, GObject)

// `terminal` is the device for a launched program's streams.
TtRun *tt_run_new(TtState *state, GVariant *launch, const char *terminal);

const TtRunInfo *tt_run_get_info(TtRun *self);

// No snapshots are taken while nobody looks, but for the last.
void tt_run_set_watched(TtRun *self, gboolean watched);

// These do nothing unless it is recording.
void tt_run_set_paused(TtRun *self, gboolean paused);
void tt_run_reset(TtRun *self);
void tt_run_snapshot(TtRun *self);

// Detaches, or asks the program to end; asking again kills it.
void tt_run_stop(TtRun *self);
