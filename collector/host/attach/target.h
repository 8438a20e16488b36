// The modules of a process to attach to, and the stacks of its stopped threads.
#pragma once

#include "collector/host/attach/target-stack.h"
#include "collector/host/instrument/instrument.h"
#include "collector/host/ptrace/thread-stopper.h"
#include "collector/protocol/attachment.h"

typedef struct {
    TtInstrument *instrument;
    GPid pid;
    GHashTable *known;       // Every TtTargetModule so far, by its file and place.
    GPtrArray *modules;      // Those that are loaded.
    guint64 attachment_at;   // 0 until the runtime is loaded.
    TtAttachment attachment; // As last read.
    TtElf *freestanding;     // That runtime's file, if the process is to have it; otherwise NULL.
    guint64 freestanding_at; // Its load bias, once it has.
} TtTarget;

TtTarget *tt_target_new(TtInstrument *instrument, GPid pid, TtElf *freestanding);
void tt_target_free(TtTarget *target);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TtTarget, tt_target_free)

// Opens and plans the modules, which is best done while the process runs.
void tt_target_prepare(TtTarget *target);

// Notes where the process has the freestanding runtime; 0 if nowhere.
void tt_target_set_freestanding(TtTarget *target, guint64 bias);

// Stops the process, and catches up with its modules and its runtime.
TtThreadStopper *tt_target_stop(TtTarget *target, GError **error);

// FALSE if there is no runtime of this version at `attachment_at`, as after an exec.
gboolean tt_target_read_attachment(TtTarget *target, const TtThreadStopper *stopper);

const TtTargetModule *tt_target_libc(const TtTarget *target);

// A TtTargetStack for each thread of the stopper.
GArray *tt_target_unwind(TtTarget *target, const TtThreadStopper *stopper);
