// What a collection method implements to stand behind a TtRecording.
#pragma once

#include "collector/host/options.h"
#include "data/model/builder.h"

typedef struct TtRecording TtRecording;

// One lock serialises a recording's calls to its backend.
typedef struct {
    // Whether any process that it follows still runs. Asked often, so it must not block.
    gboolean (*is_running)(TtRecording *recording);
    // Called once. Stops measuring and detaches; snapshots remain possible.
    gboolean (*finish)(TtRecording *recording, GError **error);
    void (*set_paused)(TtRecording *recording, gboolean paused);
    void (*reset)(TtRecording *recording);
    TtSession *(*snapshot)(TtRecording *recording);
    // Frees what the backend added to the struct, not the struct.
    void (*clear)(TtRecording *recording);
    // NULL where the program cannot pause or resume itself.
    gboolean (*is_paused)(TtRecording *recording);
} TtBackend;

// A backend's own struct begins with this one.
struct TtRecording {
    const TtBackend *backend;
    TtRecordOptions options;
    char *title;    // The command, as valid UTF-8; may be NULL.
    gint64 started; // Microseconds since 1970, when measuring began or was last reset.
    GPid pid;
    gboolean launched;  // `pid` is Ticktree's child.
    gboolean own_group; // It leads a process group.
    // As from waitpid(), or -1. The recording reaps a launched program itself, unless the backend
    // sets `backend_reaps` and stores the status here, atomically, as a tracer has to.
    int status;
    gboolean backend_reaps;
    gulong poll_microseconds; // Between two looks at whether it is over.

    // Private.
    GMutex lock;
    gboolean finished, paused;
};

// Allocates `size` zeroed bytes for a backend's struct, and fills in the common part.
gpointer tt_recording_new(gsize size, const TtBackend *backend, const TtRecordOptions *options);

// Gives a snapshot its title, its host and its start.
void tt_recording_describe(const TtRecording *recording, TtBuilder *builder);

// To be asked before waitpid(), which would also take a stop that another thread's ptrace awaits.
gboolean tt_child_has_ended(GPid pid);
