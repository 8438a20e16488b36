// The state of the runtime in one process, and how it starts, forks and stops.
#pragma once

#include "collector/protocol/layout.h"
#include "collector/runtime/base/system.h"

#include <time.h>

// Lets the compiler reach these without the global offset table.
#pragma GCC visibility push(hidden)

typedef struct TtRuntimeThread TtRuntimeThread;

typedef struct {
    TtHeader *header; // NULL while there is no recording.
    TtSharedProcess *process;
    TtRuntimeThread *threads;
    uint32_t serial;
    int32_t pid;
    int32_t outer_pid; // If foreign: its pid as the host sees it, or -1.
    bool foreign;      // In another pid namespace than the host.
    bool attached;     // Remote calls may have taken its threads out of system calls; see tt_nap().
    bool may_write_gs; // The kernel lets a thread set its GS base without a system call.
    bool skips_timers; // Earlier processes of this program have been timed enough.
    bool calibrating;  // Calls go to a scratch tree, and their places do not matter.
    int (*vdso_clock)(clockid_t, struct timespec *);
} TtRuntime;

extern TtRuntime tt_runtime;

// The largest page of any supported system.
#ifdef __x86_64__
enum { TT_PAGE_SIZE = 4096 };
#else
enum { TT_PAGE_SIZE = 65536 };
#endif

enum { TT_GATE_OPEN = 1, TT_GATE_BRIEF = 2 };

// TT_GATE_OPEN while the hooks may run, plus TT_GATE_BRIEF if they time brief calls. The kernel
// zeroes its page in a forked child, however the child was made, which keeps the child out of its
// parent's records.
typedef struct {
    // Cache lines at one offset in their pages can evict each other at every access, by the luck of
    // their addresses. So this, a TtRuntimeThread and a TtSharedThread each have an offset of their
    // own.
    _Alignas(TT_PAGE_SIZE) int32_t seccomp_holds; // See seccomp.h.
    char before[4028];
    uintptr_t open;
    uint32_t recovering;
} TtGate;

extern TtGate tt_gate;

// Joins the recording in the given segment. It takes the loader's lock, and allocates nothing.
bool tt_runtime_start(long segment);

// Called when the gate is shut. In a forked child it begins the child's records and opens it.
bool tt_runtime_reopen(void);

// Whether there is a recording. In a forked child, asking begins the child's records.
TT_INLINE bool tt_runtime_is_recording(void) {
    return TT_READ(tt_gate.open) || tt_runtime_reopen();
}

// Shuts the gate and leaves the recording. No thread may be inside a hook.
void tt_runtime_stop(void);

#pragma GCC visibility pop
