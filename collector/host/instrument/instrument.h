// A recording that counts and times calls with the runtime, through hooks and patches alike, and
// samples the program beside that.
#pragma once

#include "collector/host/backend.h"
#include "collector/host/instrument/crash-reader.h"
#include "collector/host/instrument/exec-tracer.h"
#include "collector/host/ipc/ticker.h"
#include "collector/host/process/preload.h"
#include "collector/host/recording.h"
#include "collector/host/snapshot/snapshot-reader.h"

typedef struct TtHousekeeper TtHousekeeper;
typedef struct TtRpcServer TtRpcServer;

typedef struct {
    TtRecording base;
    uid_t user;     // The program's.
    gint64 stopped; // When detaching began, in the segment's time; otherwise 0.
    TtSegment segment;
    TtPreload preload;
    TtTicker *ticker;
    TtRpcServer *service;
    TtHousekeeper *housekeeper;
    TtExecTracer *execs;
    TtSampler *idle_sampler; // Until it is started, and becomes `sampler`.

    GMutex lock; // Guards the rest, which the service and the housekeeper share.
    TtModuleRegistry *registry;
    TtSnapshotReader reader;
    TtCrashReader *crashes;
    TtSampler *sampler; // NULL until it runs, and where every call is timed.
    GPtrArray *warnings;
    // What to preload, by a program's identity: "" for one that gets the freestanding runtime, and
    // NULL if it gets neither.
    GHashTable *programs;
    TtElf *inspected; // The latest of them, or NULL. It stays open for when its process starts.
    gboolean missed_program; // A warning says that a program got no runtime after all.
    TtSession *result;       // Once it is finished.
} TtInstrument;

extern const TtBackend tt_instrument_backend;

// A recording that is ready for runtimes to join through `segment.id`. `size` is that of
// TtInstrument, or of a struct that begins with one.
TtInstrument *tt_instrument_new(gsize size, const TtRecordOptions *options, uid_t user,
                                GError **error);

TtRecording *tt_instrument_launch(const TtCommand *command, const TtRecordOptions *options,
                                  GError **error);

// Has the program that a thread is about to execute get the freestanding runtime, or warns that it
// cannot. The caller holds the lock.
void tt_instrument_follow_exec(TtInstrument *self, GPid tid, const char *name);

// Begins to sample a process that was attached to. A failure becomes a warning.
void tt_instrument_start_sampling(TtInstrument *self);

// Lets go of the program's threads, so that they can be traced.
void tt_instrument_stop_sampling(TtInstrument *self);

// Adds a warning to every snapshot from now on. The caller holds the lock.
void tt_instrument_warn(TtInstrument *self, const char *format, ...) G_GNUC_PRINTF(2, 3);
