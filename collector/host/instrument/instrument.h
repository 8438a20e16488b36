// A recording that counts calls with the runtime, through hooks and patches alike.
#pragma once

#include "collector/host/backend.h"
#include "collector/host/ipc/ticker.h"
#include "collector/host/process/preload.h"
#include "collector/host/snapshot/snapshot-reader.h"

typedef struct TtRpcServer TtRpcServer;

typedef struct {
    TtRecording base;
    uid_t user;     // The program's.
    gint64 stopped; // When detaching began, in the segment's time; otherwise 0.
    TtSegment segment;
    TtPreload preload;
    TtTicker *ticker;
    TtRpcServer *service;

    GMutex lock; // Guards the rest, which the service's thread shares.
    TtModuleRegistry *registry;
    TtSnapshotReader reader;
    GPtrArray *warnings;
    GHashTable *programs; // What to preload, by a program's identity; NULL if nothing can be.
    TtSession *result;    // Once it is finished.
} TtInstrument;

extern const TtBackend tt_instrument_backend;

// A recording that is ready for runtimes to join through `segment.id`. `size` is that of
// TtInstrument, or of a struct that begins with one.
TtInstrument *tt_instrument_new(gsize size, const TtRecordOptions *options, uid_t user,
                                GError **error);

TtRecording *tt_instrument_launch(const TtCommand *command, const TtRecordOptions *options,
                                  GError **error);

// Adds a warning to every snapshot from now on. The caller holds the lock.
void tt_instrument_warn(TtInstrument *self, const char *format, ...) G_GNUC_PRINTF(2, 3);
